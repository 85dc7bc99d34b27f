/* The near end of a copy, which chooses its way: within this node, by the site's command, or
 * through the server. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/copy.h"
#include "agent/detach.h"
#include "base/clock.h"
#include "wire/socket.h"
#include "wire/transfer.h"

enum {
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 2000,
    HOST_PATIENCE_MS = 60000,
    COMMAND_TAIL = 300,
};

static bool run_end(struct copy_end *end, enum copy_purpose purpose, const char *path)
{
    return purpose == COPY_STAGE_IN ? copy_receive(end, path) : copy_send(end, path);
}

static bool copy_here(const struct copy_origin *origin, const struct copy_message *call,
                      const char *path, struct copy_end *end)
{
    int ends[2];
    struct copy_message greeting;
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? detach_fork() : -1;
    if (pid < 0)
        return FAIL_ERRNO(&end->fault, "cannot start a copy");
    close(ends[pid == 0 ? 0 : 1]);
    if (pid == 0) {
        if (transfer_receive(ends[1], FRAME_COPY, &greeting, &end->fault))
            copy_serve(ends[1], &greeting, origin->user_home);
        _exit(EXIT_SUCCESS);
    }
    end->fd = ends[0];
    bool ok = copy_exchange(end, call, &greeting) && run_end(end, call->purpose, path);
    object_free(&copy_message_schema, &greeting);
    close(end->fd);
    waitpid(pid, NULL, 0);
    return ok;
}

/* Once the far end has answered, it may take as long as the deadline allows. */
static bool call_once(const char *berth_home, struct copy_message *call, const char *path,
                      struct copy_end *end)
{
    static const struct timeval never;
    struct copy_message greeting;
    end->fault = (struct error){0};
    end->is_broken = false;
    end->fd = socket_connect(berth_home);
    if (end->fd < 0)
        return FAIL(&end->fault, ERR_UNREACHABLE, "the server is away");
    call->landing = end->landing;
    transfer_prepare(end->fd);
    bool ok = copy_exchange(end, call, &greeting);
    setsockopt(end->fd, SOL_SOCKET, SO_RCVTIMEO, &never, sizeof never);
    setsockopt(end->fd, SOL_SOCKET, SO_SNDTIMEO, &never, sizeof never);
    ok = ok && run_end(end, call->purpose, path);
    object_free(&copy_message_schema, &greeting);
    close(end->fd);
    return ok;
}

/* The shepherd ends this at the deadline. */
static bool copy_by_server(const struct copy_origin *origin, struct copy_message *call,
                           const char *path, struct copy_end *end)
{
    int64_t patience = MIN_OF(HOST_PATIENCE_MS, 500 * origin->order->copying.timeout);
    for (int64_t pause = FIRST_PAUSE_MS; !call_once(origin->berth_home, call, path, end);
         pause = MIN_OF(2 * pause, LONGEST_PAUSE_MS)) {
        enum error_code cause = end->fault.code;
        patience -= cause == ERR_BUSY ? pause : 0;
        if (patience < 0 || (cause != ERR_BUSY && cause != ERR_UNREACHABLE && cause != ERR_NO_ROOM))
            return false;
        usleep((useconds_t)pause * 1000);
    }
    return true;
}

/* The paths are the shell's arguments, and never part of its command. */
static bool list_words(const struct copy_origin *origin, enum copy_purpose purpose,
                       const struct copy *copy, struct strings *words, struct error *err)
{
    struct strings paths = {0};
    if (purpose == COPY_STAGE_IN)
        strings_add(&paths, copy->path);
    else if (!copy_matches(copy->path, &paths, err))
        return false;
    strings_split(words, "sh -c", " ");
    strings_give(words, text_format("%s \"$@\"", origin->order->copying.command));
    strings_add(words, "copy_command");
    size_t sources = words->count;
    VEC_EACH (path, &paths)
        strings_give(words, copy_whole_path(*path));
    size_t place = purpose == COPY_STAGE_IN ? sources : words->count;
    *VEC_INSERT(words, place) = text_format("%s:%s", copy->host, copy->far_path);
    strings_give(words, NULL);
    strings_free(&paths);
    return true;
}

static _Noreturn void become_command(const struct copy_origin *origin, char **words, int output)
{
    const char *user = origin->order->job.owner.user;
    char *env[] = {text_copy("PATH=/usr/local/bin:/usr/bin:/bin"),
                   text_format("HOME=%s", origin->user_home), text_format("USER=%s", user),
                   text_format("LOGNAME=%s", user), NULL};
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execve("/bin/sh", words, env);
    _exit(EXIT_FAILURE);
}

static bool run_command(const struct copy_origin *origin, char **words, struct error *err)
{
    char tail[COMMAND_TAIL + 1] = "";
    int status = 0;
    int output = memfd_create("output", MFD_CLOEXEC);
    pid_t pid = output < 0 ? -1 : detach_fork();
    if (pid == 0)
        become_command(origin, words, output);
    if (pid < 0 || waitpid(pid, &status, 0) < 0)
        return FAIL_ERRNO(err, "cannot run copy_command");
    off_t printed = lseek(output, 0, SEEK_END);
    ssize_t size = pread(output, tail, COMMAND_TAIL, MAX_OF(printed - COMMAND_TAIL, 0));
    if (size > 0 && tail[size - 1] == '\n')
        tail[size - 1] = '\0';
    close(output);
    return status == 0 || FAIL(err, ERR_SYSTEM, "copy_command %s %d%s%s",
                               WIFEXITED(status) ? "exited with" : "got signal",
                               WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
                               *tail ? ": " : "", tail);
}

bool copy_perform(const struct copy_origin *origin, enum copy_purpose purpose,
                  const struct copy *copy, struct copy_end *end)
{
    const struct order *order = origin->order;
    struct copy_message call = {
        COPY_CALL,    order->job_id,         order->run, copy->host, purpose,
        end->appends, .path = copy->far_path};
    bool is_here = text_equal(copy->host, "localhost") || copy_same_host(copy->host, origin->node);
    if (is_here && !origin->has_private_tmp)
        return copy_here(origin, &call, copy->path, end);
    if (is_here || !order->copying.command)
        return copy_by_server(origin, &call, copy->path, end);
    struct strings words = {0};
    bool ok = list_words(origin, purpose, copy, &words, &end->fault) &&
              run_command(origin, words.items, &end->fault);
    strings_free(&words);
    return ok;
}
