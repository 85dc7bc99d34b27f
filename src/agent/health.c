#include "agent/health.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "agent/disk.h"
#include "agent/gpu_access.h"
#include "base/clock.h"
#include "base/log.h"
#include "hooks/probe.h"

/* Seconds by which clocks seem to differ merely because an order took time to come. */
enum { USUAL_DELAY = 2 };

static void beat(struct health *health)
{
    disk_measure(health->site, &health->vitals);
    struct error err;
    bool whole = gpu_check_files(health->site, health->vitals.checkup.gpus, &err);
    text_set(&health->vitals.gpu_fault, whole ? NULL : err.text);
    ledger_report(health->herd->ledger);
}

static void on_beat(uv_timer_t *timer)
{
    struct health *health = timer->data;
    health->vitals.hung_job = herd_call_roll(health->herd);
    beat(health);
}

static void keep_beating(struct health *health)
{
    int64_t timeout = health->vitals.checkup.timeout;
    uint64_t every = (uint64_t)(timeout ? timeout : USUAL_NODE_TIMEOUT) * 1000 / BEATS_PER_TIMEOUT;
    uv_timer_start(&health->beat, on_beat, every, every);
}

static void on_check_due(uv_timer_t *timer);

static void await_next_check(struct health *health)
{
    const struct checkup *checkup = &health->vitals.checkup;
    uv_timer_stop(&health->check);
    if (checkup->program && checkup->interval)
        uv_timer_start(&health->check, on_check_due, (uint64_t)checkup->interval * 1000, 0);
}

static void on_checked(void *owner, const char *fault)
{
    struct health *health = owner;
    if (!text_equal(fault, health->vitals.fault))
        log_line("the health check %s%s", fault ? "fails: " : "passes", text_or(fault, ""));
    health->probe = NULL;
    health->vitals.checked = true;
    text_set(&health->vitals.fault, fault);
    await_next_check(health);
    beat(health);
}

static void on_check_due(uv_timer_t *timer)
{
    struct health *health = timer->data;
    const struct checkup *checkup = &health->vitals.checkup;
    struct probe_plan plan = {checkup->program, health->site->name, false,
                              checkup->limit,   on_checked,         health};
    health->probe = probe_start(timer->loop, &plan);
}

static void forget_verdict(struct health *health)
{
    if (health->probe)
        probe_cancel(health->probe);
    health->probe = NULL;
    health->vitals.checked = false;
    text_set(&health->vitals.fault, NULL);
    uv_timer_stop(&health->check);
}

static void follow(struct health *health, const struct checkup *wish)
{
    struct checkup *checkup = &health->vitals.checkup;
    bool afresh = wish->again || !text_equal(wish->program, checkup->program);
    bool retimed = wish->interval != checkup->interval;
    object_free(&checkup_schema, checkup);
    object_copy(&checkup_schema, checkup, wish);
    checkup->again = false;
    if (afresh)
        forget_verdict(health);
    if (afresh && checkup->program)
        on_check_due(&health->check);
    else if (retimed && !health->probe)
        await_next_check(health);
    keep_beating(health);
    beat(health);
}

void health_hear(struct health *health, struct order *order)
{
    int64_t *dates[] = {&order->steering.yield.deadline, &order->job.run.started};
    int64_t ahead = order->now ? clock_wall_ms() / 1000 - order->now : 0;
    for (size_t i = 0; llabs(ahead) > USUAL_DELAY && i < COUNT_OF(dates); i++)
        *dates[i] += *dates[i] ? ahead : 0;
    if (order->kind == ORDER_CHECKUP)
        follow(health, &order->checkup);
}

static bool blames_node(const struct report *report)
{
    VEC_EACH (part, &report->parts)
        if (part->node_fault)
            return true;
    return false;
}

/* A full disk is told with the first launch that it fails, so that no more are sent. */
struct vitals health_vitals(struct health *health, const struct report *report)
{
    if (blames_node(report))
        disk_measure(health->site, &health->vitals);
    struct vitals vitals = health->vitals;
    vitals.clock_ms = clock_steady_ms();
    vitals.date = time(NULL);
    return vitals;
}

/* Memory is measured once, or a virtual machine's balloon would pass for a loss. */
void health_start(struct health *health, struct herd *herd)
{
    uv_loop_t *loop = herd->loop;
    *health = (struct health){herd->site, herd};
    health->vitals.mem = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    uv_timer_init(loop, &health->beat);
    uv_timer_init(loop, &health->check);
    health->beat.data = health->check.data = health;
    disk_measure(health->site, &health->vitals);
    keep_beating(health);
}

void health_stop(struct health *health)
{
    if (!health->site)
        return;
    forget_verdict(health);
    object_free(&vitals_schema, &health->vitals);
}
