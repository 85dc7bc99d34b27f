/* A part on a node: its folder, its processes, and its shepherd.
 *
 * The shepherd is the real one, from shepherd_run() on, with its watch, its steps, its hooks'
 * order, and its ways of yielding and stopping. It runs as a fiber. What it calls to do I/O is
 * replaced when the program is linked: whole modules of the agent in stand_ins.c and spool.c, and
 * the calls that `wrapped` lists in kernel.c. It pauses in each wait and between its effects, and
 * can be killed at any of those. */
#pragma once

#include <poll.h>

#include "agent/channel.h"
#include "agent/watch.h"
#include "fiber.h"
#include "world.h"

/* No real descriptor or process has such a number. */
enum { FD_SIGNALS = 1 << 30, FD_LISTENER, FD_AGENT, FD_HOOK, FD_MARK, FD_EPOLL, FD_USHER };
enum { FIRST_PID = 1 << 23 };

enum trade { SCRIPT, SAVER, USHER };

struct process {
    pid_t pid;
    enum trade trade;
    int signal; /* TERM or KILL, which it has yet to act on */
    bool ignores_term;
    int64_t stuck_until; /* not even KILL ends it before */
    bool is_orphan;      /* its shepherd has gone */
    bool has_ended;
    int how;
    int64_t step; /* these two: of an usher */
    enum outcome stop;
};

/* What an agent has sent over its `leash`th connection to the shepherd. */
struct posted {
    struct behest behest;
    int64_t leash;
};

struct folder {
    struct host *host;
    struct order order; /* the launch */
    struct record record;
    bool is_marked;
    bool is_synced;
    struct part_status outcome; /* these two files are there if they have an outcome */
    struct part_status result;

    struct fiber *fiber;   /* NULL if no shepherd is alive */
    struct shepherd *self; /* NULL too until it has begun to start the part */
    bool sweeps;
    struct pollfd *awaited; /* what it polls, if it does, */
    nfds_t awaited_count;
    int64_t wakes_at; /* and until when */
    bool has_sigchld;
    bool has_sigterm;
    struct hook_call *call;

    struct {
        VEC_FIELDS(struct process);
    } processes;
    enum method restraint; /* in force on them */
    enum method conceded;  /* what the shepherd last told that it had obeyed */
    int64_t script_began;
    struct ints steps_run;
    const struct step_order *next_step; /* that it is about to fork an usher for */
    struct step_status usher_result;    /* of the last that was reaped, until it is read */

    int64_t leashes;  /* how many connections agents have made */
    bool is_leashed;  /* an agent still has the last */
    int64_t accepted; /* the one that the shepherd has */
    struct {
        VEC_FIELDS(struct posted);
    } behests;
    struct part_statuses news; /* on their way to the agent */
    struct part_status told;   /* the last that arrived */
};

struct hook_call {
    struct hook_result result;
    int64_t ends_at;
};

/* That of the shepherd that is running. */
static inline struct folder *own_folder(void)
{
    return fiber_argument();
}

static inline struct world *own_world(void)
{
    return own_folder()->host->world;
}

/* folders.c */
struct folder *folder_create(struct host *host, const struct order *order);
struct folder *folder_find(const struct host *host, int64_t job, int64_t run);
/* Any on the host; NULL if it has none. */
struct folder *folder_pick(struct host *host);
void folder_erase(struct folder *folder);
void folder_start_shepherd(struct folder *folder, bool sweeps);
void folder_lose_shepherd(struct folder *folder);
/* An agent connects to the shepherd, or goes away. */
void folder_leash(struct folder *folder);
void folder_unleash(struct folder *folder);
/* Whether a descriptor of its shepherd's can be read. */
bool folder_is_readable(const struct folder *folder, int fd);
void status_replace(struct part_status *to, const struct part_status *from);

/* processes.c */
pid_t process_start(struct folder *folder, enum trade trade);
/* NULL if it has been reaped. */
struct process *process_find(const struct folder *folder, pid_t pid);
void process_signal(struct process *process, int number);
void processes_signal(struct folder *folder, int number);
bool folder_has_script(const struct folder *folder);
