#include "server/http.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/spawn.h"
#include "link/certificate.h"
#include "server/listen_state.h"

enum { START_MS = 60000, CHECK_MS = 500, SHORTEST_REST = 1, LONGEST_REST = 120 };
enum { HATCH_FD = 3, USUAL_NOBODY = 65534 };

static struct {
    struct http_options options;
    struct strings words; /* its command line; empty if HTTP is off */
    pid_t pid;
    int fd;       /* it writes one line here, and exits when this closes */
    int hatch[2]; /* it sends its connections through the second; both outlast it */
    uv_poll_t arrivals;
    struct identity nobody; /* whose those are */
    uv_timer_t watch;
    int rest;    /* checks to let pass after its next failure to start, */
    int resting; /* and those that are left */
} helper;

static bool add_path(const char *path, struct error *err)
{
    char *folder = *path == '/' ? NULL : get_current_dir_name();
    strings_give(&helper.words, folder ? text_format("%s/%s", folder, path) : text_copy(path));
    free(folder);
    return access(path, R_OK) == 0 || FAIL_ERRNO(err, "cannot read %s", path);
}

bool http_configure(const struct http_options *options, struct error *err)
{
    helper.options = *options;
    if (!options->certificate != !options->key || (options->key && !options->address))
        return FAIL(err, ERR_USAGE, "--http-cert and --http-key go together, and with --http");
    if (!options->address)
        return true;
    char *folder = program_folder();
    strings_give(&helper.words, text_format("%s/berth-web", folder));
    strings_add(&helper.words, options->address);
    free(folder);
    bool ok = !options->key || (add_path(options->certificate, err) && add_path(options->key, err));
    strings_add(&helper.words, NULL);
    return ok;
}

static bool spawn(struct error *err)
{
    int ends[2];
    posix_spawn_file_actions_t files;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(err, "cannot start berth-web");
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, helper.hatch[1], HATCH_FD);
    posix_spawn_file_actions_addclosefrom_np(&files, HATCH_FD + 1);
    char **words = helper.words.items;
    errno = spawn_in_session(&helper.pid, words[0], &files, (const char *const *)words, environ);
    bool ok = errno == 0 || FAIL_ERRNO(err, "cannot run %s", words[0]);
    close(ends[1]);
    helper.fd = ends[0];
    if (!ok) {
        close(helper.fd);
        helper.pid = 0;
    }
    return ok;
}

/* False if it has failed or ended. Having said nothing yet is neither. */
static bool hear(struct error *err)
{
    char line[sizeof err->text];
    ssize_t size = recv(helper.fd, line, sizeof line, MSG_DONTWAIT);
    if (size == 1)
        helper.rest = SHORTEST_REST;
    if (size > 1)
        return FAIL(err, ERR_SYSTEM, "%.*s", (int)size - 1, line);
    return size == 1 || (size < 0 && errno == EAGAIN) || FAIL(err, ERR_SYSTEM, "berth-web ended");
}

void http_close(void)
{
    if (!helper.pid)
        return;
    kill(-helper.pid, SIGKILL);
    waitpid(helper.pid, NULL, 0);
    /* Its child has the socket too. */
    poll(&(struct pollfd){helper.fd}, 1, CHECK_MS);
    close(helper.fd);
    helper.pid = 0;
}

static void on_check(uv_timer_t *timer)
{
    struct error err;
    if (helper.pid ? hear(&err) : --helper.resting > 0 || spawn(&err))
        return;
    log_line("%s; starting HTTP again", err.text);
    http_close();
    helper.resting = helper.rest;
    helper.rest = MIN_OF(2 * helper.rest, LONGEST_REST);
}

static void on_arrival(uv_poll_t *poll, int status, int events)
{
    const struct door *door = &((struct daemon *)poll->data)->network->door;
    int fd;
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control;
    struct iovec text = {&(char){0}, 1};
    /* With room for one descriptor, so that the kernel closes any more. */
    struct msghdr message = {.msg_iov = &text, 1, &control, CMSG_LEN(sizeof fd)};
    if (recvmsg(helper.hatch[0], &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0 ||
        message.msg_controllen < CMSG_LEN(sizeof fd))
        return;
    memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    names_ask(door->names, helper.nobody.uid, helper.nobody.gid,
              (struct asker){door->on_caller, door->context, fd});
}

static bool open_hatch(struct daemon *daemon, struct error *err)
{
    const struct passwd *nobody = getpwnam("nobody");
    helper.nobody.uid = nobody ? nobody->pw_uid : USUAL_NOBODY;
    helper.nobody.gid = nobody ? nobody->pw_gid : USUAL_NOBODY;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, helper.hatch) != 0)
        return FAIL_ERRNO(err, "cannot start berth-web");
    uv_poll_init(&daemon->loop, &helper.arrivals, helper.hatch[0]);
    helper.arrivals.data = daemon;
    uv_poll_start(&helper.arrivals, UV_READABLE, on_arrival);
    return true;
}

bool http_open(struct daemon *daemon, struct error *err)
{
    if (!helper.words.count)
        return true;
    if (!open_hatch(daemon, err) || !spawn(err))
        return false;
    struct pollfd answer = {helper.fd, POLLIN};
    bool ok = poll(&answer, 1, START_MS) > 0 ? hear(err)
                                             : FAIL(err, ERR_SYSTEM, "berth-web did not start");
    if (!ok) {
        http_close();
        return false;
    }
    log_line("serving HTTP on %s", helper.options.address);
    uv_timer_init(&daemon->loop, &helper.watch);
    uv_timer_start(&helper.watch, on_check, CHECK_MS, CHECK_MS);
    return true;
}

void http_hash_secrets(struct request *request)
{
    if (request->bearer)
        text_give(&request->bearer, token_hash(request->bearer));
    if (request->api_token.secret)
        text_give(&request->api_token.secret, token_hash(request->api_token.secret));
}
