/* The fault simulation. The real engine, core, store, agents' ledgers and shepherds run in one
 * process, on a fake clock, network, disk and kernel. Each step is one small thing that could
 * happen next, chosen by the seed; invariants are checked after every one that reaches the server.
 *
 * To cover a new feature: add what users ask for to users.c or admins.c, what can go wrong to the
 * table in steps.c, and what must hold to checks.c or starts.c. */
#pragma once

#include "../random.h"
#include "agent/epoch.h"
#include "agent/hook_set.h"
#include "agent/ledger.h"
#include "sched/cluster.h"
#include "server/engine.h"
#include "wire/frame.h"

enum {
    NODES = 3,
    NODE_CPUS = 4,
    NODE_MEM = 8,
    USERS = 4,
    MOST_JOBS = 1024,
    MOST_COMMANDS = 8192,
    ARRAY_TASKS = 4,
    FAIL_REQUEUE = 4,
};

/* What docs/promises.md promises. A failure is named after the one that it breaks. */
enum promise { KEPT, ONCE, WITHIN, EXCLUSIVE, STORED, PROGRESS, TRUE_RESULT, CONSISTENT };

#define CHECK(world, promise, condition) \
    ((condition) ? (void)0 : world_fail(world, promise, #condition, __FILE__, __LINE__))
#define PICK(world, list) (list)[world_pick(world, COUNT_OF(list))]

/* Each seed has some of these, so that rare mixes get their turn. */
enum feature {
    WITH_HOOKS,
    WITH_ACCOUNTS,
    WITH_GPUS,
    WITH_FILES,
    WITH_TWINS,
    WITH_HANGS,
    WITH_TIMES,
    WITH_READERS,
    FEATURES
};

/* A run of the server's hooks: at an event that the core has raised, or on a request. */
struct hook_wait {
    struct hook_result result;
    bool is_unstored; /* its event is not true until then */
    int64_t ends_at;
    int64_t link; /* 0 unless it judges the request */
    const struct identity *caller;
    struct request request;
};

struct server {
    struct world *world;
    struct engine *engine; /* NULL while it is dead */
    struct batch *writing;
    struct batch taken; /* its contents, meanwhile */
    bool is_committed;  /* it is on the disk, though the engine has not been told */
    bool turn_due;
    struct {
        VEC_FIELDS(struct hook_wait);
    } hooks;
};

/* One direction of a connection. */
struct wire {
    VEC_FIELDS(struct buf);
    int64_t stalled_until; /* a number of steps */
};

/* When it is cut, each side may still get some of what was sent, and notices later. */
struct connection {
    int64_t id;
    bool cut;
    bool server_end; /* each is true until that side has noticed */
    bool far_end;
    struct wire to_server;
    struct wire from_server;
    struct server *server;
    struct host *host; /* one of these is at the far end */
    struct user *user;
    const struct identity *caller;
};

struct host {
    struct world *world;
    char name[8];
    struct site site;
    struct hook_set hooks;
    struct epoch epoch;
    bool agent_alive;
    int64_t boots;
    int64_t date_ahead;    /* of the steady clock: a node's date is its own */
    int64_t cut_off_until; /* on the steady clock: nothing passes, and nobody is told */
    int64_t unheard;       /* seconds since the leader last had a report */
    enum fencing fence;    /* how far the site's program has got */
    struct checkup checkup;
    int64_t sick_until; /* its health check fails until then */
    struct ledger ledger;
    struct connection *connection;
    struct {
        VEC_FIELDS(struct folder *);
    } folders;
};

/* Someone running one command at a time, and retrying it until it is answered. */
struct user {
    struct request request; /* REQUEST_NONE between commands */
    const struct identity *as;
    struct connection *connection;
    struct ints listed;        /* what a listing has shown so far */
    int64_t last_acknowledged; /* when the listing began */
};

/* What really became of one run's script. */
struct script {
    bool has_started;
    bool has_ended;
    int how; /* its wait status */
};

enum excuse {
    DISTURBED = 1 << 0,   /* cancelled, requeued, refused by a hook, or on a node that failed */
    OUT_OF_TURN = 1 << 1, /* someone has asked for qrun, */
    FORCED = 1 << 2,      /* on hosts of their choice */
    PURGED = 1 << 3,      /* someone has asked to drop it from history, or to bring it back */
};

/* What really happened to a job, and what the disk says of it. */
struct truth {
    bool acknowledged;
    unsigned excuses;
    bool purged;
    bool had_dependencies; /* an array that a task brings back from history no longer shows them */
    struct {
        VEC_FIELDS(struct script);
    } scripts;        /* by run */
    int64_t lasted;   /* the last of them */
    int64_t seen_run; /* whose start has been checked */
    int64_t finishes; /* that have been stored, */
    int64_t mails;    /* and told */
    struct job stored;
};

/* How the site treats a silent node. */
enum patience { PATIENT, IMPATIENT, FENCING };

/* What the seeds have met with, which shows that they still reach it. */
enum tally_kind {
    MET_JOB,
    MET_REFUSAL,
    MET_SCRIPT,
    MET_YIELD,
    MET_HOOK,
    MET_DORMANT,
    MET_LOST_RUN,
    MET_RESTART,
    MET_STALE_ORDER,
    MET_REBUILD,
    TALLY_KINDS
};

struct world {
    uint64_t seed;
    uint64_t random;
    bool verbose;
    bool has[FEATURES];
    bool is_stormy;
    bool is_unchecked; /* the leader has had an event since the last check */
    bool is_compared;  /* and none since it was compared with the store */
    bool is_strict;    /* that is done after every event, and not only now and then */
    uint64_t trail;    /* a hash of every job record that has been written */
    int64_t steps;
    int64_t now; /* the server's date */
    int64_t steady;
    int64_t set_back;   /* by jumps that are too long to wait out */
    int64_t rush_until; /* till then, time waits for nobody */
    enum patience patience;
    size_t most_awake;
    int64_t slice;
    int64_t *met; /* by tally_kind */

    struct store *disk;
    int64_t epoch;
    struct server servers[2];
    struct server *leader; /* the other, if it is alive, has been replaced and does not know */

    struct {
        VEC_FIELDS(struct connection *);
    } connections;
    int64_t last_connection;
    struct host hosts[NODES];
    int last_pid;
    struct user users[USERS];
    int64_t commands;
    int64_t step_clients;
    int64_t submits_left;
    size_t repairs;                /* made since the storm */
    int64_t last_window;           /* the id of the last reservation, at the last check */
    unsigned excuses;              /* that every job has */
    unsigned any_excuses;          /* that some job has */
    int64_t last_id;               /* the highest on disk */
    int64_t job_of[MOST_COMMANDS]; /* that each command made */
    struct truth jobs[MOST_JOBS];
};

extern const struct identity as_root;

_Noreturn void world_fail(const struct world *world, enum promise promise, const char *what,
                          const char *file, int line);
int64_t world_pick(struct world *world, int64_t bound);
/* True once in `odds` times while the storm lasts, and then never. */
bool world_mishap(struct world *world, int64_t odds);
PRINTF_LIKE(2) void world_say(const struct world *world, const char *format, ...);
/* The leader's; NULL while it is dead. */
const struct core *world_core(const struct world *world);
void world_excuse(struct world *world, int64_t id, unsigned excuses);
struct host *world_pick_host(struct world *world);
/* Those of the job, of its array, and of all jobs. */
unsigned world_excuses(const struct world *world, int64_t id);

/* steps.c */
void world_live(struct world *world);

/* network.c */
struct connection *network_connect(struct server *server);
void network_send(struct connection *connection, enum frame_type type, const void *message);
/* The far end lets go of its connection. */
void network_hang_up(struct connection **connection);
void network_from_server(void *server, int64_t link, struct buf *frame);
void network_server_died(struct server *server);
void network_free(struct world *world);
void step_deliver(struct world *world);
void fault_cut(struct world *world);
void fault_stall(struct world *world);
void fault_repeat_order(struct world *world);

/* server.c */
struct engine *server_rebuild(struct world *world, const struct engine_driver *driver, int64_t now);
struct server *server_deposed(struct world *world);
void server_step(struct server *server, struct event event);
void server_request(struct server *server, struct event event, struct request *request);
void server_receive(const struct connection *from, const struct frame *frame);
void server_turn(struct server *server);
void server_kill(struct server *server);
void step_start_server(struct world *world);
void step_turn(struct world *world);
void step_finish_write(struct world *world);
void fault_kill_server(struct world *world);
void fault_fail_over(struct world *world);

/* hooking.c */
void hooking_draw_change(struct world *world, struct hook_request *request);
/* Initialises `result`, and returns the seconds that the hook takes. */
int64_t hooking_draw_result(struct world *world, const struct hook *hook, enum hook_event event,
                            const struct job *job, struct hook_result *result);
bool hooking_raise(void *server, const struct occasion *occasion);
void hooking_raise_stored(void *server);
/* Takes over the request's contents, if hooks are to judge it. */
bool hooking_hold(struct server *server, const struct event *event, struct request *request);
/* Whether a job awaits a postqueuejob hook that has gone, which a new server would not. */
bool hooking_has_lapsed(const struct server *server);
void hooking_drop(struct server *server);
void step_server_hook(struct world *world);

/* hosts.c */
void hosts_init(struct world *world);
void hosts_free(struct world *world);
void host_receive(struct host *host, const struct frame *frame);
void host_lost_server(struct host *host);
void host_reboot(struct host *host);
void step_agent(struct world *world);
void fault_kill_agent(struct world *world);
void fault_reboot(struct world *world);
void fault_sicken(struct world *world);

/* folders.c and processes.c */
void step_shepherd(struct world *world);
void step_process(struct world *world);
void fault_kill_shepherd(struct world *world);

/* silence.c */
bool host_is_cut_off(const struct host *host);
void fence_asked(void *server, const char *node);
void step_clock(struct world *world);
void step_fence(struct world *world);
void fault_partition(struct world *world);
void fault_set_date(struct world *world);

/* users.c */
void users_init(struct world *world);
void users_free(struct world *world);
/* The request of a user who is free, to fill in; else NULL. */
struct request *user_begin(struct world *world, enum request_kind kind, const struct identity *as);
/* The number of the command that has this key. */
int64_t user_command(const char *key);
void user_receive(struct world *world, struct user *user, const struct frame *frame);
void step_retry(struct world *world);
void step_list(struct world *world);

/* asking.c */
void step_ask(struct world *world);
void step_trust(struct world *world);

/* jobs.c */
void step_try(struct world *world);
void step_submit(struct world *world);
void step_meddle(struct world *world);

/* admins.c */
void admins_set_up(struct world *world);
void step_reorder_methods(struct world *world);
void step_limit(struct world *world);
void step_retune(struct world *world);
void step_reshape(struct world *world);
void step_configure_many(struct world *world);
void step_close(struct world *world);
void step_change_hook(struct world *world);
/* Asks for every hold, suspension and limit to be lifted, and every node brought back. */
void step_clear_the_way(struct world *world);

/* windows.c */
void step_reserve(struct world *world);
void step_roll(struct world *world);
void step_boot_for_roll(struct world *world);
/* Sends the job to a reservation, if there is one. */
void windows_draw_own(struct world *world, const struct core *core, struct job *job);
void windows_resume_rolls(struct world *world, const struct core *core);
void check_rolls(struct world *world, const struct core *core);

/* stepping.c */
void step_start_step(struct world *world);
void step_call_on_job(struct world *world);
void fault_lose_step_client(struct world *world);
void check_steps(struct world *world, const struct core *core);
void steps_describe(const struct core *core, struct buf *out);

/* starts.c */
/* For each run that the core has begun since the last call. */
void check_starts(struct world *world, const struct core *core);
/* For a server that has just loaded its runs. */
void starts_take_as_read(struct world *world, const struct core *core);
void check_launch(const struct host *host, const struct order *order);

/* counts.c */
int64_t licences_held(const struct core *core);
void check_counts(struct world *world, const struct core *core);

/* stored.c */
void check_store_matches_memory(struct world *world);
void step_compare_store(struct world *world);

/* checks.c */
void check_always(struct world *world);
void check_stored_job(struct world *world, const struct change *change);
void check_mail(void *server, struct mail *mail);
bool world_is_settled(const struct world *world);
void check_at_end(struct world *world);
