#include "cli/slurm/names.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/ranges.h"
#include "base/units.h"

#define SEPARATORS ", \t\n"

/* `text` is after the underscore. A limit, as in the 12_[1-9%2] that squeue prints, is skipped. */
static bool scan_tasks(const char **text, char **tasks)
{
    bool bracket = **text == '[';
    const char *start = *text + bracket;
    const char *end = start + strspn(start, bracket ? "0123456789,-:" : "0123456789");
    struct ints indices = {0};
    struct error ignored;
    *tasks = mem_copy(start, (size_t)(end - start));
    bool ok = ranges_parse(*tasks, MOST_ARRAY_INDICES, &indices, &ignored);
    VEC_FREE(&indices);
    if (bracket && *end == '%')
        end += 1 + strspn(end + 1, "0123456789");
    ok = ok && (!bracket || *end++ == ']');
    *text = end;
    return ok;
}

static bool scan_name(const char **text, struct job_name *name)
{
    if (!number_scan(text, &name->ref.id) || name->ref.id == 0)
        return false;
    if (**text == '_') {
        ++*text;
        if (!scan_tasks(text, &name->ref.tasks))
            return false;
    }
    if (**text == '.') {
        size_t size = strcspn(++*text, SEPARATORS);
        name->step = mem_copy(*text, size);
        *text += size;
    }
    return !**text || strchr(SEPARATORS, **text);
}

bool job_names_parse(const char *text, struct job_names *names, struct error *err)
{
    while (*(text += strspn(text, SEPARATORS))) {
        const char *word = text;
        if (!scan_name(&text, VEC_ADD(names)))
            return FAIL(err, ERR_BAD_VALUE, "%.*s", (int)strcspn(word, SEPARATORS), word);
    }
    return true;
}

bool job_names_have_whole(const struct job_names *names, int64_t id)
{
    VEC_EACH (name, names)
        if (name->ref.id == id && !name->ref.tasks)
            return true;
    return false;
}

void job_names_free(struct job_names *names)
{
    VEC_EACH (name, names) {
        free(name->ref.tasks);
        free(name->step);
    }
    VEC_FREE(names);
}

void job_name_format(const struct job_name *name, struct buf *out)
{
    const char *tasks = name->ref.tasks;
    buf_printf(out, "%" PRId64, name->ref.id);
    if (tasks)
        buf_printf(out, strpbrk(tasks, ",-") ? "_[%s]" : "_%s", tasks);
}

void targets_add(struct job_refs *targets, const struct job_ref *ref)
{
    *VEC_ADD(targets) = (struct job_ref){ref->id, text_copy(ref->tasks)};
}

bool users_parse(const char *text, struct ints *uids, struct error *err)
{
    struct strings names = {0};
    strings_split(&names, text, ",");
    strings_remove(&names, "");
    /* An empty list, as from an unset shell variable, must not come to mean everyone. */
    bool ok = names.count || FAIL(err, ERR_BAD_USER, "%s", text);
    VEC_EACH (name, &names) {
        const struct passwd *user = getpwnam(*name);
        int64_t uid = user ? user->pw_uid : UNSET;
        if (user || (number_parse(*name, &uid) && uid >= 0))
            *VEC_ADD(uids) = uid;
        else
            ok = FAIL(err, ERR_BAD_USER, "%.80s", *name);
    }
    strings_free(&names);
    return ok;
}

bool option_add_me(void *uids, const char *value, struct error *err)
{
    *VEC_ADD((struct ints *)uids) = getuid();
    return true;
}

bool uids_contain(const struct ints *uids, int64_t uid)
{
    VEC_EACH (each, uids)
        if (*each == uid)
            return true;
    return false;
}

bool word_starts(const char *word, const char *name)
{
    return *word && strncasecmp(word, name, strlen(word)) == 0;
}
