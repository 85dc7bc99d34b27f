/* The C library's look-ups of users and groups, for a static program. Its own would load the host's
 * name service modules, which suit only the shared library. So these ask `berth`, which stands in
 * the same folder. Only a few options need them, such as `sbatch --uid` and `qsub -k`. */

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/berth/look_up.h"
#include "command/report.h"

/* The last of one kind. Asking it again starts no process. */
struct question {
    const char *kind;
    char *key;
    struct buf answer;
};

static bool run(const char *const *words, struct buf *output, struct error *err)
{
    int ends[2];
    pid_t pid = 0;
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL_ERRNO(err, "cannot make a pipe");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    errno = posix_spawn(&pid, words[0], &actions, NULL, (char *const *)words, environ);
    bool started = errno == 0 || FAIL_ERRNO(err, "cannot run %s", words[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    bool ok = started && fd_read_all(ends[0], words[0], 64 * MIB, output, err) &&
              (output->size || FAIL(err, ERR_SYSTEM, "%s gave no answer", words[0]));
    close(ends[0]);
    if (started)
        waitpid(pid, NULL, 0);
    return ok;
}

/* A failure must not pass for an unknown name, which is all that the callers can be told. */
static void ask(const char *kind, const char *key, const char *more, struct buf *answer)
{
    struct error err;
    char *folder = program_folder();
    char *program = text_format("%s/berth", folder);
    buf_clear(answer);
    bool ok = (*folder == '/' || FAIL(&err, ERR_SYSTEM, "/proc is needed to find berth")) &&
              run((const char *[]){program, LOOK_UP_OPTION, kind, key, more, NULL}, answer, &err);
    free(program);
    free(folder);
    if (ok)
        return;
    report("%s: cannot look up the %s '%.80s': %s. The job was not submitted.",
           program_invocation_short_name, kind, key, err.text);
    exit(EXIT_FAILURE);
}

static FILE *open_answer(struct question *question, const char *key)
{
    if (!text_equal(key, question->key))
        ask(question->kind, key, NULL, &question->answer);
    text_set(&question->key, key);
    FILE *stream = fmemopen(question->answer.data, question->answer.size, "r");
    if (!stream)
        abort();
    return stream;
}

static struct passwd *find_user(struct question *question, const char *key)
{
    FILE *answer = open_answer(question, key);
    struct passwd *user = fgetpwent(answer);
    fclose(answer);
    return user;
}

static struct group *find_group(struct question *question, const char *key)
{
    FILE *answer = open_answer(question, key);
    struct group *group = fgetgrent(answer);
    fclose(answer);
    return group;
}

static const char *spell(unsigned id)
{
    static char text[sizeof "4294967295"];
    snprintf(text, sizeof text, "%u", id);
    return text;
}

struct passwd *getpwnam(const char *name)
{
    static struct question question = {LOOK_UP_USER};
    return find_user(&question, name);
}

struct passwd *getpwuid(uid_t uid)
{
    static struct question question = {LOOK_UP_UID};
    return find_user(&question, spell(uid));
}

struct group *getgrnam(const char *name)
{
    static struct question question = {LOOK_UP_GROUP};
    return find_group(&question, name);
}

struct group *getgrgid(gid_t gid)
{
    static struct question question = {LOOK_UP_GID};
    return find_group(&question, spell(gid));
}

int initgroups(const char *user, gid_t group)
{
    struct buf answer = {0};
    struct {
        VEC_FIELDS(gid_t);
    } groups = {0};
    int64_t gid = 0;
    ask(LOOK_UP_GROUPS, user, spell(group), &answer);
    for (const char *c = buf_text(&answer); number_scan(&c, &gid); c += strspn(c, "\n"))
        *VEC_ADD(&groups) = (gid_t)gid;
    int result = setgroups(groups.count, groups.items);
    VEC_FREE(&groups);
    buf_free(&answer);
    return result;
}
