#include "agent/login_door.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/command.h"
#include "agent/descriptors.h"
#include "agent/environment.h"
#include "agent/watch.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "model/login.h"

enum { REQUEST_MS = 2000, REQUEST_LIMIT = 64, LONGEST_VARIABLE = 1024 };

void login_open(struct shepherd *self)
{
    const struct identity *owner = &self->order.job.owner;
    char *path = text_format("%s/" LOGIN_DOOR, self->launch.folder);
    int fd = spool_listen_at(self->launch.folder, LOGIN_DOOR);
    if (fd >= 0 && (geteuid() != 0 || chown(path, (uid_t)owner->uid, 0) == 0)) {
        self->door = (struct login_door){true, fd, -1};
    } else {
        log_line("job %" PRId64 " will admit no login: cannot make %s: %s", self->status.job_id,
                 path, strerror(errno));
        if (fd >= 0)
            close(fd);
    }
    free(path);
}

static void hang_up(struct login_door *door)
{
    if (door->caller >= 0)
        close(door->caller);
    door->caller = -1;
    door->asked = false;
}

void login_close(struct shepherd *self)
{
    struct login_door *door = &self->door;
    if (!door->is_open)
        return;
    char *path = text_format("%s/" LOGIN_DOOR, self->launch.folder);
    unlink(path);
    free(path);
    close(door->listener);
    if (door->asked && self->hooks.input.event == HOOK_EXECJOB_ATTACH)
        event_hooks_cancel(self);
    hang_up(door);
    door->is_open = false;
    adopt_evict(&self->launch, &door->guests);
}

int login_fd(const struct login_door *door)
{
    return !door->is_open || door->asked ? -1 : door->caller >= 0 ? door->caller : door->listener;
}

int64_t login_deadline(const struct login_door *door)
{
    return door->is_open && door->caller >= 0 && !door->asked ? door->deadline : NEVER;
}

static char *name_job(const struct job *job)
{
    return job->array.id ? text_format("%" PRId64 "[%" PRId64 "]", job->array.id, job->array.index)
                         : text_format("%" PRId64, job->id);
}

static void add_field(struct buf *packet, const char *text)
{
    buf_add(packet, text, strlen(text) + 1);
}

/* Enough for the commands to know the job, and for programs to keep to its GPUs. Nothing that the
 * job was submitted with is passed on, since a login starts as root. */
static void add_variables(const struct shepherd *self, struct buf *packet)
{
    static const char *const names[] = {
        (VARIABLE_MARK "="),     "BERTH_HOME=",        "PBS_JOBID=",
        "SLURM_JOB_ID=",         "SLURM_JOBID=",       "CUDA_VISIBLE_DEVICES=",
        "ROCR_VISIBLE_DEVICES=", "CUDA_DEVICE_ORDER=", "BERTH_GPUS=",
    };
    struct launch plain = self->launch;
    char root[] = "/";
    plain.context = (struct context){0};
    struct command command = command_compose(&plain, &(struct account){root}, root, 0);
    VEC_EACH (variable, &command.env)
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (text_after(*variable, names[i]) && strlen(*variable) < LONGEST_VARIABLE)
                add_field(packet, *variable);
    invocation_free(&command.invocation);
    strings_free(&command.env);
}

/* With no verdict but SHUT, `why` is NULL. */
static void answer(struct shepherd *self, const char *verdict, const char *why)
{
    struct buf packet = {0};
    char *job = name_job(&self->order.job);
    char *detail = why ? text_format("job %s: %.2500s", job, why) : NULL;
    add_field(&packet, verdict);
    add_field(&packet, job);
    add_field(&packet, text_or(detail, text_or(self->launch.mounts.path, "")));
    if (!why && self->door.asked)
        add_variables(self, &packet);
    send(self->door.caller, packet.data, packet.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    hang_up(&self->door);
    buf_free(&packet);
    free(detail);
    free(job);
}

/* A process that came into a suspended job would only hang there. */
static const char *why_shut(const struct shepherd *self)
{
    if (self->phase == PHASE_PREPARING)
        return "it is still starting; try again in a moment";
    if (stopping_has_begun(&self->stop) || !watch_is_at_work(self))
        return "it is ending";
    return self->yield.held == METHOD_SUSPEND ? "it is suspended; try again once it resumes" : NULL;
}

/* The kernel says who the caller is. Only root may offer a process that is not the owner's, and
 * then only itself. */
static bool understand(struct shepherd *self, char *request, struct error *err)
{
    struct login_door *door = &self->door;
    int64_t owner = self->order.job.owner.uid;
    struct ucred peer = {.uid = (uid_t)-1};
    struct strings words = {0};
    int64_t uid = 0;
    int64_t pid = 0;
    getsockopt(door->caller, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    strings_split(&words, request, " ");
    bool is_whole = words.count == 3 && number_parse(words.items[1], &uid) &&
                    number_parse(words.items[2], &pid) && pid > 0 && pid <= INT32_MAX;
    bool is_login = is_whole && text_equal(words.items[0], LOGIN_ENTER);
    door->asked = is_login || (is_whole && text_equal(words.items[0], LOGIN_ATTACH));
    bool is_known = door->asked || (is_whole && text_equal(words.items[0], LOGIN_LOOK));
    strings_free(&words);
    if (!is_known)
        return FAIL(err, ERR_PROTOCOL, "the request is not understood");
    if (uid != owner || (peer.uid != 0 && peer.uid != owner))
        return FAIL(err, ERR_DENIED, "it is another user's");
    door->adoptee = adoptee_of(is_login ? peer.pid : (pid_t)pid, is_login && peer.uid == 0);
    return !door->asked || adopt_check(&self->launch, &door->adoptee, err);
}

static void hear_request(struct shepherd *self)
{
    struct login_door *door = &self->door;
    char request[REQUEST_LIMIT] = "";
    struct error err;
    ssize_t size = recv(door->caller, request, sizeof request - 1, MSG_DONTWAIT);
    if (size <= 0) {
        if (size == 0 || errno != EAGAIN || clock_steady_ms() >= door->deadline)
            hang_up(door);
    } else if (!understand(self, request, &err)) {
        answer(self, LOGIN_SHUT, err.text);
    } else if (why_shut(self)) {
        answer(self, LOGIN_SHUT, why_shut(self));
    } else if (!door->asked) {
        bool is_inside = adopt_holds(&self->launch, door->adoptee.guest.pid);
        answer(self, is_inside ? LOGIN_INSIDE : LOGIN_OPEN, NULL);
    }
}

static bool has_hung_up(const struct login_door *door)
{
    return recv(door->caller, &(char){0}, 1, MSG_DONTWAIT | MSG_PEEK) == 0;
}

/* Anything may have changed while the hooks ran. */
static void decide(struct shepherd *self)
{
    struct login_door *door = &self->door;
    struct error err;
    enum opinion opinion = event_hooks_ask(self, HOOK_EXECJOB_ATTACH);
    if (opinion == OPINION_AWAITED)
        return;
    const char *why =
        opinion == OPINION_REFUSED ? self->hooks.refusals[HOOK_EXECJOB_ATTACH] : why_shut(self);
    if (!why && has_hung_up(door))
        why = "the caller gave up";
    if (!why && !adopt_take(&self->launch, &door->adoptee, &door->guests, &err))
        why = err.text;
    answer(self, why ? LOGIN_SHUT : LOGIN_INSIDE, why);
}

void login_advance(struct shepherd *self, bool is_readable)
{
    struct login_door *door = &self->door;
    if (!door->is_open)
        return;
    if (door->caller < 0 && is_readable) {
        door->caller = descriptors_accept(door->listener);
        door->deadline = clock_steady_ms() + REQUEST_MS;
    }
    if (door->caller >= 0 && !door->asked)
        hear_request(self);
    if (door->asked)
        decide(self);
}
