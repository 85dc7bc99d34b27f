/* The agent's loop: it joins the ledger to the server on one side and the shepherds on the other.
 * It has one thread, so that a shepherd can be a plain fork, and touches only its own folder. */
#include "agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/account.h"
#include "agent/arguments.h"
#include "agent/copy.h"
#include "agent/detach.h"
#include "agent/health.h"
#include "agent/herd.h"
#include "agent/host_hooks.h"
#include "agent/spool.h"
#include "agent/switchboard.h"
#include "agent/value_cache.h"
#include "base/clock.h"
#include "base/log.h"
#include "link/link.h"
#include "link/loop.h"
#include "wire/socket.h"

enum {
    FIRST_RETRY_MS = 5,
    LONGEST_RETRY_MS = 250,
    REPORT_MS = 10000,
};

struct agent {
    uv_loop_t loop;
    uv_signal_t term;
    uv_signal_t interrupt;
    uv_signal_t hangup;
    uv_timer_t retry;  /* runs only while the server is away */
    uv_timer_t report; /* runs only while parts are live */
    struct site site;
    struct ledger ledger;
    struct herd herd;
    struct switchboard switchboard;
    struct value_cache *values;
    struct host_hooks hooks;
    struct health health;
    struct joining joining; /* it has no servers if the server is on this host */
    struct link *link;
    int64_t connected_at;
    int64_t retry_ms;
    bool exiting;
    bool dismissed;
    struct error refusal;
};

static void on_report_due(uv_timer_t *timer)
{
    struct agent *agent = timer->loop->data;
    ledger_report(&agent->ledger);
    if (!ledger_live(&agent->ledger))
        uv_timer_stop(timer);
}

static void keep_reporting(struct agent *agent)
{
    if (!ledger_live(&agent->ledger))
        uv_timer_stop(&agent->report);
    else if (!uv_is_active((uv_handle_t *)&agent->report))
        uv_timer_start(&agent->report, on_report_due, REPORT_MS, REPORT_MS);
}

static bool act_launch(void *driver, const struct order *order, struct error *err)
{
    value_cache_hold(((struct agent *)driver)->values, order);
    return herd_launch(&((struct agent *)driver)->herd, order, err);
}

static void act_steer(void *driver, const struct part_status *part, const struct steering *steering)
{
    herd_steer(&((struct agent *)driver)->herd, part, steering);
}

static void act_order_step(void *driver, const struct part_status *part,
                           const struct step_order *step)
{
    herd_order_step(&((struct agent *)driver)->herd, part, step);
}

static bool act_sweep(void *driver, const struct part_status *part, struct error *err)
{
    return herd_sweep(&((struct agent *)driver)->herd, part, err);
}

static void act_sync(void *driver, const struct part_status *part)
{
    char *folder = spool_folder(&((struct agent *)driver)->site, part);
    spool_sync(folder);
    free(folder);
}

static void act_erase(void *driver, const struct part_status *part)
{
    char *folder = spool_folder(&((struct agent *)driver)->site, part);
    spool_erase(folder);
    value_cache_release(((struct agent *)driver)->values, part);
    free(folder);
}

static void act_send(void *driver, struct report *report)
{
    struct agent *agent = driver;
    struct report whole = *report;
    struct buf frame = {0};
    if (report->kind == REPORT_HELLO) {
        whole.node = agent->site.name;
        whole.facts = agent->site.facts;
        whole.hooks_hash = agent->site.hooks->order.hooks_hash;
    }
    whole.vitals = health_vitals(&agent->health, report);
    site_load(&whole.load_percent, &whole.free_mem);
    frame_encode(FRAME_REPORT, &whole, &frame);
    link_send(agent->link, &frame);
}

static void act_hang_up(void *driver)
{
    link_close(((struct agent *)driver)->link);
}

static const struct ledger_actions actions = {
    act_launch, act_steer, act_sweep, act_sync, act_erase, act_send, act_hang_up, act_order_step,
};

static void begin_exit(struct agent *agent)
{
    agent->exiting = true;
    if (agent->link)
        link_pause(agent->link);
    uv_stop(&agent->loop);
}

static void on_signal(uv_signal_t *handle, int number)
{
    begin_exit(handle->loop->data);
}

static void on_hangup(uv_signal_t *handle, int number)
{
    host_hooks_start_up(&((struct agent *)handle->loop->data)->hooks);
}

/* An order that is skipped would be waited for in vain; after a new HELLO it is sent again. */
static void on_frame(struct link *link, const struct frame *frame)
{
    struct agent *agent = link->pipe.loop->data;
    struct order order;
    struct error err;
    if (frame->type == FRAME_STREAM) {
        switchboard_deliver(&agent->switchboard, frame);
        return;
    }
    if (!frame_decode(frame, FRAME_ORDER, &order, &err)) {
        log_line("cannot understand the server: %s", err.text);
        link_close(link);
    } else if (!epoch_accept(&agent->joining.epoch, &agent->site, order.epoch)) {
        link_close(link);
    } else if (order.kind == ORDER_LEAVE) {
        log_line("told to leave: %s", text_or(order.text, "no reason was given"));
        agent->dismissed = true;
        begin_exit(agent);
    } else if (order.kind == ORDER_DISCARD) {
        herd_discard(&agent->herd, &order.job);
    } else if (order.kind == ORDER_COPY) {
        copy_start_far_end(agent->site.home, &order);
    } else if (order.kind == ORDER_HOOKS) {
        host_hooks_replace(&agent->hooks, &order);
        herd_renew(&agent->herd);
    } else if (order.kind == ORDER_NODE) {
        host_hooks_take_settings(&agent->hooks, &order);
    } else if (order.kind != ORDER_NONE) {
        health_hear(&agent->health, &order);
        ledger_obey(&agent->ledger, &order);
        keep_reporting(agent);
    }
    object_free(&order_schema, &order);
}

static void connect_to_server(uv_timer_t *timer);

static void retry_later(struct agent *agent)
{
    agent->retry_ms = MIN_OF(MAX_OF(2 * agent->retry_ms, FIRST_RETRY_MS), LONGEST_RETRY_MS);
    uv_timer_start(&agent->retry, connect_to_server, (uint64_t)agent->retry_ms, 0);
}

static void on_close(struct link *link)
{
    struct agent *agent = link->pipe.loop->data;
    agent->link = NULL;
    switchboard_connect(&agent->switchboard, NULL);
    ledger_disconnect(&agent->ledger);
    if (agent->exiting)
        return;
    if (agent->joining.servers.count) {
        log_line("lost the server; jobs run on");
        return;
    }
    /* A server that hangs up at once is not tried any faster for that, and fills no log. */
    if (clock_steady_ms() - agent->connected_at > LONGEST_RETRY_MS) {
        log_line("lost the server; jobs run on");
        agent->retry_ms = 0;
    }
    retry_later(agent);
}

static const struct link_handler link_handler = {on_frame, on_close};

static void on_up(struct link *link)
{
    struct agent *agent = link->pipe.loop->data;
    agent->connected_at = clock_steady_ms();
    agent->link = link;
    agent->hooks.hellos++;
    ledger_connect(&agent->ledger);
    switchboard_connect(&agent->switchboard, agent->link);
    link_resume(link);
}

static void on_refused(uv_loop_t *loop, const struct error *why)
{
    struct agent *agent = loop->data;
    agent->refusal = *why;
    begin_exit(agent);
}

static void connect_to_server(uv_timer_t *timer)
{
    struct agent *agent = timer->loop->data;
    if (agent->joining.servers.count) {
        uv_timer_stop(timer);
        join_connect(&agent->joining);
        return;
    }
    int fd = socket_connect(agent->site.home);
    if (fd < 0)
        retry_later(agent);
    else
        on_up(link_adopt(&agent->loop, &link_handler, agent, fd));
}

static void on_started_up(uv_loop_t *loop)
{
    struct agent *agent = loop->data;
    if (uv_is_active((uv_handle_t *)&agent->retry))
        uv_timer_start(&agent->retry, connect_to_server, 0, 0);
}

/* Shepherds are watched through their channels, so the kernel may reap them. Each takes a
 * descriptor, and none of those may land on 0, 1 or 2. */
static void prepare_process(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            break;
    detach_inherited_actions();
    loop_prepare_process(); /* after that, which would undo it */
    signal(SIGCHLD, SIG_IGN);
    umask(022);
    account_prepare();
    detach_title_room();
}

/* Signals are caught before the pid file invites any. */
static void prepare_loop(struct agent *agent)
{
    agent->loop.data = agent;
    agent->ledger = (struct ledger){&actions, agent};
    agent->herd = (struct herd){&agent->loop, &agent->site, &agent->ledger};
    agent->hooks = (struct host_hooks){&agent->loop, &agent->site, &agent->ledger, on_started_up};
    agent->joining.site = &agent->site;
    agent->joining.on_up = on_up;
    agent->joining.handler = &link_handler;
    agent->joining.on_refused = on_refused;
    uv_timer_init(&agent->loop, &agent->retry);
    uv_timer_init(&agent->loop, &agent->report);
    uv_signal_init(&agent->loop, &agent->term);
    uv_signal_init(&agent->loop, &agent->interrupt);
    uv_signal_init(&agent->loop, &agent->hangup);
    uv_signal_start(&agent->hangup, on_hangup, SIGHUP);
    uv_signal_start(&agent->term, on_signal, SIGTERM);
    uv_signal_start(&agent->interrupt, on_signal, SIGINT);
}

static void close_loop(struct agent *agent)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    agent->exiting = true;
    join_close(&agent->joining);
    if (agent->link)
        link_close(agent->link);
    health_stop(&agent->health);
    host_hooks_release(&agent->hooks);
    herd_release(&agent->herd);
    switchboard_close(&agent->switchboard);
    value_cache_close(agent->values);
    loop_end(&agent->loop);
}

static bool attend(struct agent *agent, struct error *err)
{
    const struct site *site = &agent->site;
    if ((agent->joining.servers.count && !join_open(&agent->joining, &agent->loop, err)) ||
        (chdir("/") != 0 && !FAIL_ERRNO(err, "cannot enter /")))
        return false;
    log_line("%s started with %" PRId64 " CPUs and %zu live parts: %s", site->name,
             site->facts.cpus, ledger_live(&agent->ledger), site->facts.containment);
    keep_reporting(agent);
    if (host_hooks_start_up(&agent->hooks))
        uv_timer_start(&agent->retry, connect_to_server, STARTUP_PATIENCE_MS, 0);
    else
        connect_to_server(&agent->retry);
    uv_run(&agent->loop, UV_RUN_DEFAULT);
    log_line("%s stopped, leaving %zu live parts", site->name, ledger_live(&agent->ledger));
    *err = agent->refusal;
    return err->code == ERR_NONE;
}

static bool serve(struct agent *agent, struct error *err)
{
    const struct site *site = &agent->site;
    if (!site_open(&agent->site, err))
        return false;
    health_start(&agent->health, &agent->herd);
    host_hooks_update(&agent->hooks);
    agent->values = value_cache_open(&agent->loop, site, err);
    if (!agent->values || !switchboard_open(&agent->switchboard, &agent->loop, site, err) ||
        !herd_recover(&agent->herd, err))
        return false;
    bool ok = attend(agent, err);
    switchboard_close(&agent->switchboard);
    if (!ledger_live(&agent->ledger))
        site_vacate(site, agent->dismissed);
    return ok;
}

static bool run(struct agent *agent, struct error *err)
{
    prepare_process();
    int failure = uv_loop_init(&agent->loop);
    if (failure)
        return FAIL(err, ERR_SYSTEM, "cannot start the event loop: %s", uv_strerror(failure));
    prepare_loop(agent);
    bool ok = serve(agent, err);
    close_loop(agent);
    ledger_free(&agent->ledger);
    return ok;
}

int agent_main(int argc, char **argv)
{
    struct agent agent = {0};
    struct error err;
    int status = EXIT_SUCCESS;
    arguments_parse(argc, argv, &agent.site, &agent.joining);
    if (!run(&agent, &err)) {
        log_line("%s cannot %s: %s", agent.site.name, agent.refusal.code ? "join" : "start",
                 err.text);
        status = EXIT_FAILURE;
    }
    join_free(&agent.joining);
    site_free(&agent.site);
    return status;
}
