/* The core alone with many jobs: its memory, its time to load, what a job costs it, and its longest
 * steps. Times are CPU time. Effects are not encoded, except to keep the jobs for loading.
 *
 * usage: bench_jobs [JOBS [KINDS]]
 *   JOBS   how many wait; a tenth as many run, on a hundredth as many nodes (1000000)
 *   KINDS  how many walltimes each of the 1,000 users asks for, with each of 13 sizes (1) */

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <time.h>

#include "../tests/random.h"
#include "../tests/unit/account_rig.h"

enum { USERS = 1000, CPUS = 10, WIDEST = 4096, BATCH = 100, DAY = 86400 };

static struct {
    struct rig rig;
    int64_t jobs, kinds, nodes, serial;
    uint64_t random;
    struct ints launched; /* a job, then its node's link */
    FILE *records;        /* if not NULL, it takes each saved job: a size, then its bytes */
    struct buf bytes;
} world = {.jobs = 1000000, .kinds = 1};

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double heap_mb(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (double)(heap.uordblks + heap.hblkhd) / 1e6;
}

static void take_effect(void *context, const struct effect *effect)
{
    const struct reply *reply = effect->object;
    const struct order *order = effect->object;
    if (effect->kind == EFFECT_REPLY) {
        assert_string_equal(reply->error.text, "");
        world.rig.reply.next = reply->next;
    }
    if (effect->kind == EFFECT_ORDER && order->kind == ORDER_LAUNCH) {
        *VEC_ADD(&world.launched) = order->job_id;
        *VEC_ADD(&world.launched) = effect->link;
    }
    world.serial = effect->kind == EFFECT_SAVE ? effect->serial : world.serial;
    if (effect->kind == EFFECT_SAVE && effect->record == RECORD_JOB && world.records) {
        buf_clear(&world.bytes);
        codec_encode(&job_schema, effect->object, ATTR_DERIVED, &world.bytes);
        fwrite(&world.bytes.size, sizeof world.bytes.size, 1, world.records);
        fwrite(world.bytes.data, 1, world.bytes.size, world.records);
    }
}

static void step(struct event event)
{
    static const struct history none;
    event.now = world.rig.now;
    event.history = &none;
    core_step(world.rig.core, &event);
}

static void turn(void)
{
    do
        step((struct event){EVENT_SCHEDULE});
    while (core_is_behind(world.rig.core));
    step((struct event){EVENT_STORED, .serial = world.serial});
}

static void ask(const struct identity *who, struct request request)
{
    step((struct event){EVENT_REQUEST, 0, RIG_CLIENT, who, &request});
    object_free(&request_schema, &request);
}

/* Each user has an account, with a limit. */
static void open_site(void)
{
    struct core_options options = {"head", .emit = take_effect, .slice = SERVER_SLICE};
    world.rig.core = core_new(&options, world.rig.now);
    core_start(world.rig.core, 0);
    for (int64_t i = 1; i <= world.nodes; i++) {
        struct report hello = {REPORT_HELLO, text_format("node%" PRId64, i), {CPUS, CPUS * GIB}};
        step((struct event){EVENT_REPORT, 0, i, &as_root, .report = &hello});
        free(hello.node);
    }
    struct buf changes = {0};
    for (int i = 0; i < USERS; i++)
        buf_printf(&changes, "%screate account a%d grp_jobs=1000; create account a%d/user%d",
                   i ? ";" : "", i, i, i);
    rig_change(&world.rig, &as_root, changes.data);
    buf_free(&changes);
}

static int64_t draw(int64_t bound)
{
    return random_below(&world.random, bound);
}

/* With a name, an output and an environment of its own. */
static void submit(struct request request)
{
    int64_t number = world.rig.core->last_job_id + 1;
    int64_t uid = draw(USERS);
    struct identity who = {1000 + uid, 100, text_format("user%" PRId64, uid), as_one.group,
                           as_one.host};
    struct job *job = &request.job;
    job->dialect = DIALECT_SLURM;
    job->name = text_format("sweep-%" PRId64, number);
    job->submit_dir = text_format("/home/%s/project", who.user);
    job->workdir = text_copy(job->submit_dir);
    job->command = text_format("%s/job.sh", job->submit_dir);
    job->submit_line = text_format("-J %s job.sh", job->name);
    job->output_path = text_format("%s/%%x.out", job->submit_dir);
    job->script_hash = text_format("%043" PRId64, uid);
    job->context_hash = text_format("%043" PRId64, number);
    ask(&who, request);
    free(who.user);
    if (number % BATCH == 0)
        turn();
}

/* One in ten each is held, waits for the job before it, and waits for a time. */
static struct request waiting_job(void)
{
    int64_t nodes = 1;
    while (2 * nodes <= MIN_OF(WIDEST, world.nodes) && draw(2))
        nodes *= 2;
    struct request request = request_lasting(nodes, CPUS, DAY + 600 * draw(world.kinds));
    int64_t wait = draw(10);
    request.job.holds = wait == 0 ? HOLD_USER : 0;
    request.job.begin = wait == 1 ? world.rig.now + DAY + draw(DAY) : 0;
    if (wait == 2)
        *VEC_ADD(&request.job.depend.list) =
            (struct dependency){DEPEND_AFTER_OK, world.rig.core->last_job_id, UNSET};
    return request;
}

static void fill(void)
{
    double before = heap_mb();
    int64_t running = world.nodes * CPUS;
    for (int64_t i = 0; i < running; i++)
        submit(request_lasting(1, 1, DAY));
    turn();
    VEC_FREE(&world.launched);
    double started = heap_mb();
    for (int64_t i = 0; i < world.jobs; i++)
        submit(waiting_job());
    turn();
    printf("A running job takes %.0f bytes, and a waiting one %.0f; %zu of those are awake\n",
           (started - before) * 1e6 / (double)running,
           (heap_mb() - started) * 1e6 / (double)world.jobs,
           world.rig.core->jobs.count - (size_t)running);
    printf("The heap has %.0f MB\n", heap_mb());
}

static void time_request(const char *label, const struct identity *who, struct request request)
{
    double start = cpu_ms();
    ask(who, request);
    turn();
    printf("%s: %.2f ms\n", label, cpu_ms() - start);
}

static void time_change(const char *line)
{
    struct request request = request_about(REQUEST_CONFIGURE, 0);
    read_change(line, &request.change);
    time_request(line, &as_root, request);
}

static void time_requests(void)
{
    struct request request = request_about(REQUEST_LIST_JOBS, 0);
    request.filter.after = world.jobs / 2;
    time_request("A page of a listing", &as_root, request);
    request = request_about(REQUEST_LIST_JOBS, 0);
    *VEC_ADD(&request.filter.uids) = 1000;
    time_request("A page of one user's jobs", &as_root, request);
    time_request("Why the last job waits", &as_root,
                 request_about(REQUEST_WHY, world.rig.core->last_job_id));
    request = request_lasting(1, CPUS, DAY);
    request.job.account = text_copy("root");
    *VEC_ADD(&request.job.depend.list) = (struct dependency){DEPEND_SINGLETON, 0, UNSET};
    time_request("A singleton's submit", &as_root, request);
    request = request_lasting(1, CPUS, DAY);
    request.job.array_indices = text_copy("1-1000000");
    time_request("An array of a million", &as_root, request);
    time_request("Its cancel", &as_root,
                 request_about(REQUEST_CANCEL, world.rig.core->last_job_id));
    time_change("set queue workq priority=5");
    time_change("set account a1 grp_jobs=900");
    request = request_about(REQUEST_CONFIGURE_ALL, 0);
    request.dry_run = true;
    read_change("set queue workq priority=6", VEC_ADD(&request.changes));
    time_request("A rehearsal of that", &as_root, request);
}

/* The jobs are loaded into a site that is running, which differs from a restart in nothing that
 * takes time. */
static void time_loading(FILE *records)
{
    struct error err;
    size_t size;
    open_site();
    rewind(records);
    double start = cpu_ms();
    while (fread(&size, sizeof size, 1, records) == 1) {
        buf_clear(&world.bytes);
        assert_true(fread(buf_reserve(&world.bytes, size), 1, size, records) == size);
        assert_true(core_load_job(world.rig.core, world.bytes.data, size, &err));
    }
    double loaded = cpu_ms();
    core_start(world.rig.core, world.jobs * 2);
    turn();
    printf("Loading takes %.0f ms, and starting %.0f; the heap has %.0f MB\n", loaded - start,
           cpu_ms() - loaded, heap_mb());
    core_free(world.rig.core);
}

/* Ends those that have been launched, and so starts more. */
static int64_t end_jobs(int64_t most)
{
    struct id_queue launched = {0};
    int64_t ended = 0;
    for (; ended < most && (world.launched.count || id_queue_size(&launched)); ended++) {
        VEC_EACH (number, &world.launched)
            id_queue_push(&launched, *number);
        world.launched.count = 0;
        struct part_status status = {id_queue_pop(&launched), 1, .outcome = OUTCOME_COMPLETED};
        struct report report = {.kind = REPORT_STATUS, .parts = {&status, 1}};
        step((struct event){EVENT_REPORT, 0, id_queue_pop(&launched), &as_root, .report = &report});
        if (ended % BATCH == 0)
            turn();
    }
    VEC_FREE(&launched);
    return ended;
}

static void time_passage(bool as_array)
{
    open_site();
    double start = cpu_ms();
    for (int64_t i = 0; i < (as_array ? USERS : world.jobs); i++) {
        struct request request = request_lasting(1, 1, DAY);
        if (as_array)
            request.job.array_indices = text_format("1-%" PRId64, world.jobs / USERS);
        submit(request);
    }
    turn();
    int64_t ended = end_jobs(world.jobs);
    printf("%s takes %.1f microseconds from submit to end\n", as_array ? "A task" : "A job",
           (cpu_ms() - start) * 1e3 / (double)ended);
    core_free(world.rig.core);
}

int main(int argc, char **argv)
{
    if ((argc > 1 && !number_parse(argv[1], &world.jobs)) ||
        (argc > 2 && !number_parse(argv[2], &world.kinds)) || world.jobs < 10000) {
        fputs("usage: bench_jobs [JOBS [KINDS]], with 10000 jobs or more\n", stderr);
        return 2;
    }
    FILE *records = world.records = tmpfile();
    setvbuf(stdout, NULL, _IOLBF, 0);
    world.nodes = world.jobs / 100;
    world.rig.now = 1800000000;
    open_site();
    fill();
    world.records = NULL;
    time_requests();
    core_free(world.rig.core);
    time_loading(records);
    time_passage(true);
    time_passage(false);
    return fclose(records);
}
