/* The fault simulation. The real engine, core, store and agents' ledgers run in one process, on a
 * fake clock, network, disk and set of shepherds. Each step is one small thing that could happen
 * next, chosen by the seed; invariants are checked after every one.
 *
 * To cover a new feature: add what users ask for to users.c, what can go wrong to the table in
 * main.c, and what must hold to checks.c. */
#pragma once

#include "../random.h"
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
    ARRAY_TASKS = 4,
    LICENCES = 2,
    MOST_RUNS = 256,
    FAIL_REQUEUE = 4
};

#define CHECK(world, condition) \
    ((condition) ? (void)0 : world_fail(world, #condition, __FILE__, __LINE__))

/* One direction of a connection. */
struct wire {
    VEC_FIELDS(struct buf);
};

/* A connection. When it is cut, each side may still get some of what was sent, and notices later.
 */
struct connection {
    int64_t id;
    bool cut;
    bool server_end; /* each is true until that side has noticed */
    bool far_end;
    struct wire to_server;
    struct wire from_server;
    struct host *host; /* one of these is at the far end */
    struct user *user;
};

/* A step on one node, which is remembered even after it is to be forgotten. */
struct usher {
    struct step_order order;
    enum outcome outcome;
    bool is_untold;
    bool is_forgotten;
};

/* A part's folder on a node, and its shepherd. */
struct shepherd {
    struct part_status status;
    struct steering steering;
    enum method restraint; /* in force */
    struct {
        VEC_FIELDS(struct usher);
    } ushers;

    bool leads;
    bool alive;
    bool marked;
    bool sweeping;
    bool has_result;
    bool noticed; /* the agent knows that it has gone */
};

struct host {
    struct world *world;
    char name[8];
    bool agent_alive;
    int64_t boots;
    int64_t cut_off_until; /* on the steady clock: nothing passes, and nobody is told */
    int64_t unheard;       /* seconds since this server last had a report */
    enum fencing fence;    /* how far the site's program has got */
    struct checkup checkup;
    struct ledger ledger;
    struct connection *connection;
    struct {
        VEC_FIELDS(struct shepherd);
    } shepherds;
};

/* Someone running one command at a time, and retrying it until it is answered. */
struct user {
    struct request request; /* REQUEST_NONE between commands */
    struct connection *connection;
    struct ints listed;        /* what a listing has shown so far */
    int64_t last_acknowledged; /* when the listing began */
};

/* What really happened to a job, and what the disk says of it. */
struct truth {
    bool acknowledged;
    bool disturbed; /* cancelled, requeued, or on a node that failed */
    bool purged;
    bool had_dependencies; /* an array that a task brings back from history no longer shows them */
    int64_t starts[MOST_RUNS];
    int64_t exit_code;
    int64_t lasted; /* of the script that gave it */
    struct job stored;
};

/* How the site treats a silent node. */
enum patience { PATIENT, IMPATIENT, FENCING };

struct world {
    uint64_t seed;
    uint64_t random;
    bool verbose;
    bool is_stormy;
    int64_t steps;
    int64_t now; /* the server's date */
    int64_t steady;
    int64_t rush_until; /* till then, time waits for nobody */
    enum patience patience;
    int64_t runs_given_up;

    struct store *disk;
    struct engine *engine; /* NULL while the server is dead */
    struct batch *writing;
    struct batch taken; /* its contents, meanwhile */
    bool turn_due;

    struct {
        VEC_FIELDS(struct connection *);
    } connections;
    int64_t last_connection;
    struct host hosts[NODES];
    struct user users[USERS];
    int64_t commands;
    int64_t step_clients;
    int64_t submits; /* begun, less those refused */
    int64_t last_id; /* the highest on disk */
    struct truth jobs[MOST_JOBS];
};

_Noreturn void world_fail(const struct world *world, const char *what, const char *file, int line);
int64_t world_pick(struct world *world, int64_t bound);

/* network.c */
struct connection *network_connect(struct world *world);
void network_send(struct connection *connection, enum frame_type type, const void *message);
/* The far end lets go of its connection. */
void network_hang_up(struct connection **connection);
void network_from_server(void *world, int64_t link, struct buf *frame);
void network_server_died(struct world *world);
void network_free(struct world *world);
void step_deliver(struct world *world);
void fault_cut(struct world *world);

/* server.c */
struct engine *server_rebuild(struct world *world, const struct engine_driver *driver);
void server_receive(struct world *world, const struct connection *from, const struct frame *frame);
void server_hang_up(struct world *world, const struct connection *from);
void step_start_server(struct world *world);
void step_turn(struct world *world);
void step_finish_write(struct world *world);
void fault_kill_server(struct world *world);

/* hosts.c */
void hosts_init(struct world *world);
void hosts_free(struct world *world);
void host_receive(struct host *host, const struct frame *frame);
void host_lost_server(struct host *host);
void host_reboot(struct host *host);
void step_agent(struct world *world);
void step_shepherd(struct world *world);
void fault_kill_agent(struct world *world);
void fault_kill_shepherd(struct world *world);
void fault_reboot(struct world *world);

/* silence.c */
bool host_is_cut_off(const struct host *host);
void fence_asked(void *context, const char *node);
void step_clock(struct world *world);
void step_fence(struct world *world);
void fault_partition(struct world *world);
void fault_set_date(struct world *world);

/* users.c */
void users_init(struct world *world);
void users_free(struct world *world);
void user_receive(struct world *world, struct user *user, const struct frame *frame);
void step_submit(struct world *world);
void step_list(struct world *world);
void step_retry(struct world *world);
void step_meddle(struct world *world);
void step_reorder_methods(struct world *world);
void step_limit(struct world *world);
void step_reserve(struct world *world);
/* Asks for every hold, suspension and limit to be lifted, and every node brought back. */
void step_clear_the_way(struct world *world);

/* yielding.c */
void yielding_draw_job(struct world *world, struct job *job);
void yielding_draw_change(struct world *world, struct config_change *change);
/* Takes the next step that its steering asks for. False if there is none. */
bool yielding_obey(struct world *world, struct shepherd *shepherd);
bool yielding_lost_a_run(const struct job *job);
void check_slots_are_free(struct world *world, const struct host *host,
                          const struct shepherd *starting);
void check_node_counts(struct world *world, struct live_node *live);
void check_claim(struct world *world, const struct core *core, const struct live_job *live);

/* sharing.c */
void sharing_draw_limit(struct world *world, struct config_change *change);
void sharing_lift_limits(struct config_change *change);
void sharing_draw_reservation(struct world *world, struct reservation *reservation);
void check_sharing(struct world *world, const struct core *core);

/* stepping.c */
void step_start_step(struct world *world);
void fault_lose_step_client(struct world *world);
void ushers_obey(struct world *world, struct shepherd *shepherd, const struct step_order *order);
/* Has one of them end or tell its result. False if none had anything to do. */
bool ushers_advance(struct host *host, struct shepherd *shepherd);
void ushers_free(struct shepherd *shepherd);
void check_steps(struct world *world, const struct core *core);
void steps_describe(const struct core *core, struct buf *out);

/* checks.c */
void check_always(struct world *world);
void check_store_matches_memory(struct world *world);
bool world_is_settled(const struct world *world);
void check_at_end(struct world *world);
