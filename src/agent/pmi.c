#include "agent/pmi.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/account.h"
#include "agent/adopt.h"
#include "agent/detach.h"
#include "agent/environment.h"
#include "agent/errand.h"
#include "agent/pmi_environment.h"
#include "agent/private.h"
#include "agent/scratch.h"
#include "base/file.h"
#include "base/hostlist.h"
#include "model/codec.h"

enum { EVENTS_AT_ONCE = 64 };

void pmi_raise_locked_memory(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    if (setrlimit(RLIMIT_MEMLOCK, &limit) == 0 || getrlimit(RLIMIT_MEMLOCK, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_MEMLOCK, &limit);
}

void pmi_clear(const struct record *record)
{
    char *parent = scratch_path(SCRATCH_MEMORY, record);
    private_remove(parent);
    free(parent);
}

/* The part's folder is the agent's own, so that the owner cannot misdirect the chown. */
static bool make_folder(struct pmi *pmi, int64_t step)
{
    const struct record *record = pmi->launch->record;
    char *parent = scratch_path(SCRATCH_MEMORY, record);
    char *folder = pmi->plan.folder = text_format("%s/%" PRId64, parent, step);
    bool ok =
        (mkdir(parent, 0711) == 0 || scratch_is_ours(parent)) && mkdir(folder, 0700) == 0 &&
        (geteuid() != 0 || chown(folder, (uid_t)record->owner.uid, (gid_t)record->owner.gid) == 0);
    if (!ok)
        text_give(&pmi->plan.folder, scratch_path(SCRATCH_ROOT, record));
    free(parent);
    return ok;
}

static bool ring_for(const struct pmi *pmi, int fd, int64_t line)
{
    struct epoll_event event = {EPOLLIN, {.u64 = (uint64_t)line}};
    return epoll_ctl(pmi->bell, EPOLL_CTL_ADD, fd, &event) == 0;
}

static bool offer_pmix(struct pmi *pmi, struct error *err)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    pmi->plan.listener = fd;
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(fd, MOST_NODE_TASKS) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0 ||
        !ring_for(pmi, fd, UNSET))
        return FAIL_ERRNO(err, "cannot listen on 127.0.0.1 for PMIx");
    pmi_environment_for_pmix(&pmi->plan, ntohs(address.sin_port), &pmi->shared);
    return true;
}

static bool offer_pmi1(struct pmi *pmi, struct error *err)
{
    for (size_t i = 0; i < pmi->ranks.count; i++) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
            return FAIL_ERRNO(err, "cannot make a socket for PMI-1");
        *VEC_ADD(&pmi->plan.lines) = ends[0];
        *VEC_ADD(&pmi->task_ends) = ends[1];
        if (!ring_for(pmi, ends[0], (int64_t)i))
            return FAIL_ERRNO(err, "cannot watch a socket for PMI-1");
    }
    environment_set_number(&pmi->shared, "PMI_SIZE", (int64_t)pmi->plan.homes.count);
    return true;
}

static bool lay_out(struct pmi *pmi, const struct step_plan *plan, const struct step_order *order,
                    struct error *err)
{
    struct pmi_plan *own = &pmi->plan;
    own->node = order->index;
    own->name = text_format("berth.%" PRId64 ".%" PRId64 ".%.64s", pmi->launch->order->job_id,
                            order->id, text_or(plan->mpi_key, ""));
    if (!hostlist_expand(text_or(plan->hosts, ""), &own->nodes, err))
        return false;
    if ((int64_t)own->nodes.count != order->nodes ||
        !step_plan_task_nodes(plan, order->tasks, order->nodes, &own->homes))
        return FAIL(err, ERR_PROTOCOL, "the step's plan does not match its nodes and tasks");
    pmi_plan_ranks(own, own->node, &pmi->ranks);
    pmi->on_one_host = pmi_share_host(pmi->launch->site->home, &own->nodes);
    return true;
}

static bool open_channel(struct pmi *pmi, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(err, "cannot make a socket for MPI");
    pmi->channel = ends[0];
    pmi->plan.hub = ends[1];
    pmi->bell = epoll_create1(EPOLL_CLOEXEC);
    return pmi->bell >= 0 || FAIL_ERRNO(err, "cannot watch for MPI");
}

/* A shell on a terminal is not told of the folder, since mpirun would pass that to other nodes. */
bool pmi_open(struct pmi *pmi, const struct launch *launch, const struct step_plan *plan,
              const struct step_order *order, struct error *err)
{
    *pmi = (struct pmi){launch, .channel = -1, .bell = -1};
    object_init(&pmi_plan_schema, &pmi->plan);
    pmi->has_folder = make_folder(pmi, order->id);
    if (pmi->has_folder && !plan->pty)
        pairs_set(&pmi->shared, VARIABLE_SEGMENTS, pmi->plan.folder);
    if (!lay_out(pmi, plan, order, err))
        return false;
    if (plan->mpi == PMI_NONE)
        return true;
    return open_channel(pmi, err) &&
           (plan->mpi == PMI_PMI1 || offer_pmix(pmi, err) || plan->mpi == PMI_AUTO) &&
           (plan->mpi == PMI_PMIX || offer_pmi1(pmi, err));
}

int pmi_task_fd(const struct pmi *pmi, size_t index)
{
    return index < pmi->task_ends.count ? (int)pmi->task_ends.items[index] : -1;
}

void pmi_enter_task(const struct pmi *pmi, size_t index, struct strings *env)
{
    int fd = pmi_task_fd(pmi, index);
    pmi_environment_merge(&pmi->shared, env);
    pmi_environment_for_task(&pmi->launch->order->job, pmi->on_one_host, env);
    if (pairs_get(&pmi->shared, "PMIX_NAMESPACE"))
        environment_set_number(env, "PMIX_RANK", pmi->ranks.items[index]);
    if (fd < 0)
        return;
    fcntl(fd, F_SETFD, 0);
    environment_set_number(env, "PMI_FD", fd);
    environment_set_number(env, "PMI_RANK", pmi->ranks.items[index]);
}

static void drop(int64_t *fd)
{
    if (*fd >= 0)
        close((int)*fd);
    *fd = UNSET;
}

void pmi_tasks_started(struct pmi *pmi)
{
    VEC_EACH (fd, &pmi->task_ends)
        drop(fd);
}

static void drop_sockets(struct pmi *pmi)
{
    drop(&(int64_t){pmi->bell});
    pmi->bell = -1;
    drop(&pmi->plan.hub);
    drop(&pmi->plan.listener);
    VEC_EACH (fd, &pmi->plan.lines)
        drop(fd);
}

/* The hub then ends the step. */
static void tell_fault(const struct pmi *pmi, struct error *err)
{
    struct buf bytes = {0};
    error_prefix(err, "%s: ", pmi->launch->site->name);
    pmi_encode(&(struct pmi_message){PMI_FAULT, .data = err->text, .size = strlen(err->text)},
               &bytes);
    send((int)pmi->plan.hub, bytes.data, bytes.size, MSG_NOSIGNAL);
    buf_free(&bytes);
}

/* The plan goes on the standard input, and the broker keeps no descriptor but those in it. */
static bool hand_over(const struct pmi_plan *plan, struct error *err)
{
    struct buf bytes = {0};
    int fd = memfd_create("plan", MFD_CLOEXEC);
    codec_encode(&pmi_plan_schema, plan, 0, &bytes);
    bool ok = (fd >= 0 && fd_write_all(fd, bytes.data, bytes.size) && lseek(fd, 0, SEEK_SET) == 0 &&
               dup2(fd, STDIN_FILENO) >= 0) ||
              FAIL_ERRNO(err, "cannot write the plan for " PMI_BROKER);
    buf_free(&bytes);
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(null, STDOUT_FILENO);
    dup2(null, STDERR_FILENO);
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    fcntl((int)plan->hub, F_SETFD, 0);
    fcntl((int)plan->listener, F_SETFD, 0);
    VEC_EACH (line, &plan->lines)
        fcntl((int)*line, F_SETFD, 0);
    return ok;
}

/* Signals for the job's processes are not meant for it. */
static _Noreturn void become_broker(const struct pmi *pmi)
{
    const struct launch *launch = pmi->launch;
    char *words[] = {text_format("%s/" PMI_BROKER, launch->site->commands), NULL};
    char *env[] = {text_format(VARIABLE_MARK "=%s", launch->record->token),
                   text_format("BERTH_HOME=%s", launch->site->home), NULL};
    struct error err;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    if (adopt_move(launch, getpid(), &err) && account_take_ids(&launch->record->owner, &err) &&
        hand_over(&pmi->plan, &err)) {
        execve(words[0], words, env);
        error_set_errno(&err, "cannot run %s", words[0]);
    }
    tell_fault(pmi, &err);
    _exit(EXIT_FAILURE);
}

/* A task that merely ends rings too. */
static bool has_spoken(struct pmi *pmi, int64_t line)
{
    if (line == UNSET)
        return true;
    int64_t *fd = &pmi->plan.lines.items[line];
    if (recv((int)*fd, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) > 0)
        return true;
    epoll_ctl(pmi->bell, EPOLL_CTL_DEL, (int)*fd, NULL);
    drop(fd);
    return false;
}

void pmi_wake(struct pmi *pmi)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    struct error err;
    bool is_wanted = false;
    for (int left = epoll_wait(pmi->bell, events, EVENTS_AT_ONCE, 0); left-- > 0;)
        is_wanted |= has_spoken(pmi, (int64_t)events[left].data.u64);
    if (!is_wanted)
        return;
    pid_t pid = detach_fork();
    if (pid == 0)
        become_broker(pmi);
    pmi->broker = MAX_OF(pid, 0);
    if (pid < 0 && !FAIL_ERRNO(&err, "cannot start " PMI_BROKER))
        tell_fault(pmi, &err);
    drop_sockets(pmi);
}

void pmi_close(struct pmi *pmi)
{
    if (!pmi->launch)
        return;
    pmi_tasks_started(pmi);
    drop_sockets(pmi);
    drop(&(int64_t){pmi->channel});
    if (pmi->has_folder)
        errand_remove_folder(&pmi->launch->record->owner, pmi->plan.folder);
    object_free(&pmi_plan_schema, &pmi->plan);
    VEC_FREE(&pmi->ranks);
    VEC_FREE(&pmi->task_ends);
    strings_free(&pmi->shared);
    *pmi = (struct pmi){.channel = -1, .bell = -1};
}
