#include "values/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "values/set.h"

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "usage: berthd value [NAME]\n"
    "In a hook: prints one of the job's stored values. With no name it lists them, as NAME=TEXT\n"
    "for a short one and NAME for a long one, each ending in a NUL.\n";

static void list(const struct value_set *set, struct buf *out)
{
    VEC_EACH (entry, &set->entries) {
        buf_add_text(out, entry->name);
        if (!entry->hash)
            buf_printf(out, "=%s", entry->text);
        buf_add_char(out, '\0');
    }
}

static bool answer(const char *folder, const char *name, struct buf *out, struct error *err)
{
    struct value_set set = {0};
    bool ok = !*folder || value_set_await(folder, &set, err);
    const struct value_entry *entry = ok && name ? value_set_find(&set, name) : NULL;
    if (entry)
        ok = value_read(folder, entry, out, err);
    else if (ok && name)
        ok = FAIL(err, ERR_UNKNOWN_RESOURCE,
                  "the job has no stored value of %.80s here: a short one is in the event, and a "
                  "node gets only those with flag m",
                  name);
    else if (ok)
        list(&set, out);
    object_free(&value_set_schema, &set);
    return ok;
}

int value_main(int argc, char **argv)
{
    struct buf out = {0};
    struct error err;
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        bool asked = text_equal(argv[1], "--help");
        fputs(usage, asked ? stdout : stderr);
        return asked ? EXIT_SUCCESS : EXIT_USAGE;
    }
    bool ok = answer(text_or(getenv(VALUES_VARIABLE), ""), argv[1], &out, &err) &&
              (fd_write_all(STDOUT_FILENO, out.data, out.size) || FAIL_ERRNO(&err, "cannot print"));
    if (!ok)
        fprintf(stderr, "berthd value: %s\n", err.text);
    buf_free(&out);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
