/* Seeded histories of jobs, reservations, maintenance and lost nodes, checked second by second
 * against a count that knows nothing of the calendar. */

#include "../random.h"
#include "reserving.h"

enum { SEEDS = 20, STEPS = 150, CPUS = 4, HORIZON = 400 };

static const char *const hosts[] = {"n1", "n2", "n3", "n4"};

static bool is_open(const struct reservation *reservation, int64_t time)
{
    bool open = reservation->start <= time && time < reservation->end;
    VEC_EACH (start, &reservation->later)
        open = open || (*start <= time && time < *start + reservation->later_duration);
    return open && reservation->state != RESERVATION_CLOSING;
}

static int64_t held_of(const struct reservation *reservation, const char *host)
{
    VEC_EACH (part, &reservation->parts)
        if (text_equal(part->node, host))
            return part->cpus;
    return 0;
}

/* The CPUs on a host that ordinary reservations, or else maintenance, keep at that time. */
static int64_t kept(const struct rig *rig, const char *host, int64_t time, bool maintenance)
{
    int64_t cpus = 0;
    VEC_EACH (live, rig->core->cluster.reservations)
        if ((*live)->reservation.maintenance == maintenance && is_open(&(*live)->reservation, time))
            cpus += held_of(&(*live)->reservation, host);
    return cpus;
}

static int64_t last_second(const struct live_job *job)
{
    int64_t end = job->job.run.started + job->job.walltime;
    return (job->reservation ? MIN_OF(end, job->reservation->reservation.end) : end) - 1;
}

static int64_t cpus_on(const struct live_job *job, const char *host)
{
    VEC_EACH (part, &job->job.run.parts)
        if (job->job.state == JOB_RUNNING && text_equal(part->node, host))
            return spans_size(&part->slots);
    return 0;
}

/* Those that the jobs of one reservation, or of none, will be using. */
static int64_t used(const struct rig *rig, const char *host, int64_t time,
                    const struct live_reservation *reservation)
{
    int64_t cpus = 0;
    EACH_JOB (job, rig->core)
        if (job->reservation == reservation && cpus_on(job, host) && time <= last_second(job))
            cpus += cpus_on(job, host);
    return cpus;
}

static void check_start(const struct rig *rig, const struct live_job *job, const char *host)
{
    const struct live_reservation *own = job->reservation;
    if (own)
        assert_in_range(used(rig, host, rig->now, own), 1, held_of(&own->reservation, host));
    for (int64_t time = rig->now; time <= last_second(job); time++) {
        assert_true(!own || is_open(&own->reservation, time));
        assert_true((own && own->reservation.maintenance) || !kept(rig, host, time, true));
    }
}

static void check(const struct rig *rig)
{
    VEC_EACH (order, &rig->orders) {
        const struct live_job *job = job_find(rig->core, order->job_id);
        if (order->kind == ORDER_LAUNCH)
            check_start(rig, job, job->job.run.parts.items[order->rank].node);
    }
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        assert_in_range(rig_node(rig, hosts[i])->node.used_cpus, 0, CPUS);
        for (int64_t time = rig->now; time < rig->now + HORIZON; time += 5)
            assert_in_range(kept(rig, hosts[i], time, false) + used(rig, hosts[i], time, NULL), 0,
                            CPUS);
    }
}

/* With no job ahead of it, one that the count has room for must start. */
static void check_no_room_is_wasted(struct rig *rig, const char *host, int64_t cpus, int64_t time)
{
    const struct live_node *node = rig_node(rig, host);
    bool fits = node_takes_jobs(&node->node) && node->node.used_cpus + cpus <= CPUS;
    int64_t strays = 0;
    EACH_JOB (job, rig->core)
        strays += job->reservation ? cpus_on(job, host) : 0;
    for (int64_t at = rig->now; at < rig->now + time; at++)
        fits = fits && !kept(rig, host, at, true) &&
               kept(rig, host, at, false) + used(rig, host, at, NULL) + strays + cpus <= CPUS;
    struct request request = on_host(host, request_lasting(1, cpus, time));
    bool is_alone = rig->core->cluster.ready == 0;
    int64_t id = rig_submit(rig, request);
    if (fits && is_alone)
        assert_int_equal(rig_job(rig, id)->state, JOB_RUNNING);
    check(rig);
    if (rig_job(rig, id)->state == JOB_PENDING)
        rig_do(rig, &as_root, REQUEST_CANCEL, id);
}

static void end_due_jobs(struct rig *rig)
{
    EACH_JOB (job, rig->core) {
        if (job->job.state == JOB_ENDING ||
            (job->job.state == JOB_RUNNING && last_second(job) < rig->now)) {
            rig_end(rig, job->job.id, OUTCOME_COMPLETED);
            check(rig);
        }
    }
}

static void act(struct rig *rig, uint64_t *seed)
{
    const struct reservations *all = rig->core->cluster.reservations;
    int64_t id =
        all->count ? all->items[random_below(seed, (int64_t)all->count)]->reservation.id : 0;
    const char *host = hosts[random_below(seed, COUNT_OF(hosts))];
    int64_t from = 5 * random_below(seed, 12);
    int64_t time = 5 + 5 * random_below(seed, 10);
    int64_t chunks = 1 + random_below(seed, 3);
    int64_t cpus = 1 + random_below(seed, CPUS);
    int64_t choice = random_below(seed, id ? 11 : 7);
    struct request request;
    switch (choice) {
    case 0: rig_try_reserve(rig, request_to_reserve(rig, from, time, chunks, cpus)); break;
    case 1:
        rig_try_reserve(rig, repeating(request_to_reserve(rig, from, time, 1, cpus), 60, 3));
        break;
    case 2: rig_reserve(rig, request_maintenance(rig, from, time, host)); break;
    case 3: rig_submit(rig, request_lasting(chunks, cpus, time)); break;
    case 4: rig_set(rig, CONFIG_NODE, host, "offline", chunks == 1 ? "true" : "false"); break;
    case 5: check_no_room_is_wasted(rig, host, cpus, time); break;
    case 6: rig_wait(rig, 5 * chunks); break;
    case 7: rig_unreserve(rig, &as_root, id); break;
    case 8: rig_retime(rig, id, "duration", time + from); break;
    default:
        request = inside(rig, id, request_lasting(1, chunks, time));
        rig_ask(rig, &as_root, &request);
    }
}

static void test_reserved_room_is_kept_and_no_more(void **state)
{
    for (uint64_t first = 1; first <= SEEDS; first++) {
        uint64_t seed = first;
        rig_set_up(state);
        struct rig *rig = *state;
        assert_set(rig, CONFIG_SCHED, "", "policy", first % 4 ? "easy" : "responsive");
        for (int step = 0; step < STEPS; step++) {
            act(rig, &seed);
            check(rig);
            end_due_jobs(rig);
        }
        for (int step = 0; step < 2; step++) {
            rig_wait(rig, 2L * HORIZON);
            end_due_jobs(rig);
        }
        assert_int_equal(rig->core->cluster.reservations->count, 0);
        assert_int_equal(rig->core->cluster.queues.count, 1);
        rig_tear_down(state);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_reserved_room_is_kept_and_no_more)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
