#include "cli/pbs/group.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "cli/pbs/errors.h"
#include "model/codec.h"

#define SG "/usr/bin/sg"
#define VARIABLE_STATE "BERTH_QSUB_STATE" /* the descriptor of what is handed on */
#define VARIABLE_FOLDER "BERTH_QSUB_FOLDER"

static bool has_resumed;

/* As sg judges it, which would otherwise ask for the group's password. A directory service may list
 * no members, and then only the process's own groups tell. */
static bool is_member(const struct group *group)
{
    const struct passwd *self = getpwuid(getuid());
    for (char *const *member = group->gr_mem; self && *member; member++)
        if (text_equal(*member, self->pw_name))
            return true;
    return getuid() == 0 || group_member(group->gr_gid) || (self && self->pw_gid == group->gr_gid);
}

/* -1 with errno set after a failure. */
static int save_state(char *const *argv, const struct buf *script)
{
    struct context context;
    struct job_files files = {*script};
    struct buf bytes = {0};
    object_init(&context_schema, &context);
    for (char **pair = environ; *pair; pair++)
        strings_add(&context.env, *pair);
    for (; *argv; argv++)
        strings_add(&context.args, *argv);
    codec_encode(&context_schema, &context, 0, &files.context);
    codec_encode(&job_files_schema, &files, 0, &bytes);
    int fd = memfd_create("qsub", 0);
    bool ok = fd >= 0 && fd_write_all(fd, bytes.data, bytes.size) && lseek(fd, 0, SEEK_SET) == 0;
    object_free(&context_schema, &context);
    buf_free(&files.context);
    buf_free(&bytes);
    return ok ? fd : -1;
}

static bool start_again(const char *name, int state, struct error *err)
{
    char self[PATH_MAX] = "";
    char number[16];
    if (state < 0 || readlink("/proc/self/exe", self, sizeof self - 1) <= 0)
        return FAIL_ERRNO(err, "cannot prepare to submit as group %s", name);
    *basename(self) = '\0';
    snprintf(number, sizeof number, "%d", state);
    setenv(VARIABLE_STATE, number, true);
    setenv(VARIABLE_FOLDER, self, true);
    execl(SG, "sg", name, "-c", "exec \"${" VARIABLE_FOLDER "}qsub\"", NULL);
    return FAIL(err, ERR_BAD_GROUP, "cannot run " SG ": %s; run newgrp %s, and then qsub",
                strerror(errno), name);
}

bool group_enter(const char *name, char *const *argv, const struct buf *script, struct error *err)
{
    const struct group *group = getgrnam(name);
    if (group && group->gr_gid == getegid())
        return true;
    if (!group || !is_member(group) || has_resumed)
        return FAIL(err, ERR_BAD_GROUP, "%s '%.80s': id -Gn lists yours",
                    group ? "you are not in the group" : "there is no group", name);
    return start_again(name, save_state(argv, script), err);
}

static bool read_state(int fd, struct job_files *files, struct context *context)
{
    struct buf bytes = {0};
    struct error unused;
    bool ok =
        fd_read_all(fd, "qsub's state", GIB, &bytes, &unused) &&
        codec_decode(&job_files_schema, files, bytes.data, bytes.size, &unused) &&
        codec_decode(&context_schema, context, files->context.data, files->context.size, &unused);
    close(fd);
    buf_free(&bytes);
    return ok && context->args.count;
}

bool group_resume(struct strings *args, struct buf *script)
{
    static struct context context; /* its variables become the process's */
    struct job_files files = {0};
    int64_t fd;
    if (!number_parse(text_or(getenv(VARIABLE_STATE), ""), &fd))
        return false;
    object_init(&context_schema, &context);
    has_resumed = read_state((int)fd, &files, &context);
    if (has_resumed) {
        strings_give(&context.env, NULL);
        environ = context.env.items;
        VEC_EACH (word, &context.args)
            strings_add(args, *word);
        *script = files.script;
        files.script = (struct buf){0};
    }
    object_free(&job_files_schema, &files);
    return has_resumed;
}
