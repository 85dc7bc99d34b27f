#include "mock/mock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/home.h"
#include "base/log.h"
#include "base/units.h"
#include "base/version.h"
#include "link/heap.h"
#include "link/loop.h"
#include "mock/courier.h"
#include "mock/options.h"
#include "mock/remote.h"
#include "model/mock.h"
#include "wire/socket.h"

enum { REDIAL_MS = 50, DIALS_AT_ONCE = 256 };

struct mock {
    struct mock_site site;
    int64_t count;
    struct mock_node *nodes;
    struct remotes *remotes; /* NULL if the server is on this host */
    struct {
        VEC_FIELDS(struct mock_node *);
    } unconnected;
    uv_prepare_t turn;
    uv_timer_t dial;
    int dial_fault; /* the errno of the last try */
    uv_signal_t signals[2];
};

static void on_dial(uv_timer_t *timer);

static void dial_in(struct mock *mock, uint64_t ms)
{
    if (!uv_is_active((uv_handle_t *)&mock->dial))
        uv_timer_start(&mock->dial, on_dial, ms, 0);
}

static void on_frame(struct link *link, const struct frame *frame)
{
    mock_node_hear(link->owner, frame);
}

static void on_close(struct link *link)
{
    struct mock_node *node = link->owner;
    struct mock *mock = CONTAINER_OF(node->site, struct mock, site);
    mock_node_disconnect(node);
    if (!node->has_left)
        *VEC_ADD(&mock->unconnected) = node;
    dial_in(mock, REDIAL_MS);
}

static const struct link_handler handler = {on_frame, on_close};

/* One failure speaks for all, so a server that is away costs nothing. */
static void on_dial(uv_timer_t *timer)
{
    struct mock *mock = CONTAINER_OF(timer, struct mock, dial);
    for (int dials = 0; dials < DIALS_AT_ONCE && mock->unconnected.count; dials++) {
        int fd = socket_connect(mock->site.home);
        int fault = fd < 0 ? errno : 0;
        if (fault && fault != mock->dial_fault)
            log_line("cannot reach the server: %s", strerror(fault));
        mock->dial_fault = fault;
        if (fault)
            break;
        struct mock_node *node = mock->unconnected.items[--mock->unconnected.count];
        mock_node_connect(node, link_adopt(timer->loop, &handler, node, fd));
    }
    if (mock->unconnected.count)
        dial_in(mock, mock->dial_fault ? REDIAL_MS : 1);
}

static void on_turn(uv_prepare_t *turn)
{
    links_flush();
}

static void on_signal(uv_signal_t *signal, int number)
{
    uv_stop(signal->loop);
}

/* Its nodes remember nothing from an earlier process, as after a reboot. */
static void gather_facts(struct host_facts *facts)
{
    facts->cpus = facts->cpus ? facts->cpus : sysconf(_SC_NPROCESSORS_ONLN);
    if (!facts->mem)
        facts->mem = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / MIB * MIB;
    facts->real_cpus = facts->cpus;
    facts->abilities = ABILITY_MEMORY_LIMIT | ABILITY_CPU_SET | ABILITY_CPU_WEIGHT |
                       ABILITY_CGROUP_KILL | ABILITY_SWITCH_USER | ABILITY_LOWER;
    facts->containment = text_copy("mock: it runs nothing");
    facts->arch = text_copy("mock");
    facts->os = text_copy("mock");
    facts->version = text_copy(BERTH_VERSION);
    facts->booted = facts->agent_started = clock_wall_ms() / 1000;
    facts->incarnation = text_format("%" PRId64 "/%d", clock_wall_ms(), getpid());
}

static void open_nodes(struct mock *mock)
{
    static const int stop_signals[] = {SIGTERM, SIGINT};
    uv_loop_t *loop = &mock->site.loop;
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(loop, &mock->signals[i]);
        uv_signal_start(&mock->signals[i], on_signal, stop_signals[i]);
    }
    gather_facts(&mock->site.facts);
    mock->nodes = mem_alloc((size_t)mock->count, sizeof *mock->nodes);
    for (int64_t i = mock->count; i-- > 0;) {
        mock_node_open(&mock->nodes[i], &mock->site, i + 1);
        if (mock->remotes)
            remotes_add(mock->remotes, &mock->nodes[i]);
        else
            *VEC_ADD(&mock->unconnected) = &mock->nodes[i];
    }
    uv_prepare_init(loop, &mock->turn);
    uv_prepare_start(&mock->turn, on_turn);
    uv_timer_init(loop, &mock->dial);
    dial_in(mock, 0);
}

static void close_nodes(struct mock *mock)
{
    mock_stop_fetching();
    if (mock->remotes)
        remotes_stop(mock->remotes);
    for (int64_t i = 0; i < mock->count; i++) {
        if (mock->nodes[i].link)
            link_abandon(mock->nodes[i].link);
        mock_node_close(&mock->nodes[i]);
    }
    loop_end(&mock->site.loop);
    VEC_FREE(&mock->unconnected);
    free(mock->nodes);
}

static bool serve(struct mock *mock, struct error *err)
{
    loop_prepare_process();
    mock->site.home = home_make(err);
    if (!mock->site.home)
        return false;
    if (chdir(mock->site.home) != 0)
        return FAIL_ERRNO(err, "cannot enter %s", mock->site.home);
    if (!pidfile_claim(MOCK_PID, err))
        return false;
    int status = uv_loop_init(&mock->site.loop);
    if (status != 0)
        return FAIL(err, ERR_SYSTEM, "cannot start the event loop: %s", uv_strerror(status));
    open_nodes(mock);
    log_line("serving %" PRId64 " mock nodes", mock->count);
    uv_run(&mock->site.loop, UV_RUN_DEFAULT);
    close_nodes(mock);
    log_line("stopped");
    return !mock->remotes || remotes_free(mock->remotes, err);
}

int mock_main(int argc, char **argv)
{
    static struct mock mock;
    struct mock_options options;
    struct error err;
    heap_tune(argv);
    mock_options_parse(argc, argv, &options);
    mock.count = options.count;
    mock.site.facts = (struct host_facts){options.cpus, options.mem};
    mock.site.is_remote = options.server;
    if (options.server)
        mock.remotes = remotes_new(options.server, options.token_file, &err);
    bool ok = (!options.server || mock.remotes) && serve(&mock, &err);
    if (!ok)
        log_line("%s", err.text);
    object_free(&host_facts_schema, &mock.site.facts);
    free(mock.site.home);
    free(options.server);
    free(options.token_file);
    return !ok;
}
