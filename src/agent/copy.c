#include "agent/copy.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/value.h"
#include "wire/transfer.h"

void copy_note_fault(struct copy_end *end, const struct error *err)
{
    if (end->fault.code == ERR_NONE)
        end->fault = *err;
}

bool copy_exchange(struct copy_end *end, const struct copy_message *message,
                   struct copy_message *next)
{
    object_init(&copy_message_schema, next);
    struct error err;
    if (end->is_broken)
        return false;
    bool ok = transfer_send(end->fd, FRAME_COPY, message, &err) &&
              transfer_receive(end->fd, FRAME_COPY, next, &err) &&
              object_check(&copy_message_schema, next, &err);
    if (ok && next->kind != COPY_BROKEN)
        return true;
    end->fault = ok ? next->error : err;
    end->is_broken = true;
    return false;
}

char *copy_whole_path(const char *path)
{
    char *here = *path == '/' ? NULL : get_current_dir_name();
    char *whole = here ? text_format("%s/%s", here, path) : text_copy(path);
    free(here);
    return whole;
}

bool copy_fail(struct error *err, const char *verb, const char *path)
{
    int cause = errno;
    char *whole = copy_whole_path(path);
    error_set(err, ERR_SYSTEM, "", "cannot %s %.300s: %s", verb, whole, strerror(cause));
    free(whole);
    return false;
}

char *copy_beside(const char *path, const char *name)
{
    return text_format("%.*s%s", (int)(basename(path) - path), path, name);
}

bool copy_matches(const char *pattern, struct strings *paths, struct error *err)
{
    struct stat status;
    glob_t found = {0};
    if (lstat(pattern, &status) == 0) {
        strings_add(paths, pattern);
        return true;
    }
    int cause = errno;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = basename(found.gl_pathv[i]);
        if (!text_equal(name, ".") && !text_equal(name, ".."))
            strings_add(paths, found.gl_pathv[i]);
    }
    globfree(&found);
    errno = cause;
    return paths->count || copy_fail(err, "read", pattern);
}
