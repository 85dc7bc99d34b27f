#include "agent/ledger.h"

#include <stdlib.h>

enum { PROMPT_SWEEPS = 3, MOST_UNSENT = 256 };

static bool has_ended(const struct ledger_entry *entry)
{
    return entry->status.outcome != OUTCOME_NONE;
}

static struct ledger_entry *find(const struct ledger *ledger, int64_t job_id, int64_t run)
{
    VEC_EACH (entry, &ledger->entries)
        if (entry->status.job_id == job_id && entry->status.run == run)
            return entry;
    return NULL;
}

static struct ledger_entry *remember(struct ledger *ledger, const struct part_status *status)
{
    struct ledger_entry *entry = VEC_ADD(&ledger->entries);
    object_copy(&part_status_schema, &entry->status, status);
    return entry;
}

static void forget(struct ledger *ledger, struct ledger_entry *entry)
{
    ledger->actions->erase(ledger->driver, &entry->status);
    object_free(&part_status_schema, &entry->status);
    VEC_REMOVE(&ledger->entries, (size_t)(entry - ledger->entries.items));
}

static void send_report(struct ledger *ledger, enum report_kind kind)
{
    if (!ledger->connected)
        return;
    struct report report;
    object_init(&report_schema, &report);
    report.kind = kind;
    report.hook_results = ledger->unsent;
    ledger->unsent = (struct hook_results){0};
    VEC_EACH (entry, &ledger->entries) {
        struct part_status status = entry->status;
        status.hook_results = (struct hook_results){0};
        if (entry->news || kind == REPORT_HELLO)
            object_copy(&part_status_schema, VEC_ADD(&report.parts), &status);
        if (kind == REPORT_HELLO)
            VEC_EACH (result, &entry->status.hook_results)
                if (result->serial)
                    object_copy(&hook_result_schema, VEC_ADD(&report.hook_results), result);
        entry->news = false;
    }
    ledger->actions->send(ledger->driver, &report);
    object_free(&report_schema, &report);
}

/* A connected server stores a result within moments, so only its absence is worth a sync. */
static void keep_safe(struct ledger *ledger, struct ledger_entry *entry)
{
    if (!has_ended(entry) || entry->synced)
        return;
    ledger->actions->sync(ledger->driver, &entry->status);
    entry->synced = true;
}

static void announce(struct ledger *ledger, struct ledger_entry *entry)
{
    entry->news = true;
    if (ledger->connected)
        send_report(ledger, REPORT_STATUS);
    else
        keep_safe(ledger, entry);
}

static void fail_launch(struct ledger *ledger, struct ledger_entry *entry, const struct error *err)
{
    entry->status.outcome = OUTCOME_LAUNCH_FAILED;
    entry->status.node_fault = err->code == ERR_SYSTEM;
    text_set(&entry->status.note, err->text);
    announce(ledger, entry);
}

/* Until one starts, the part keeps its resources. */
static void start_sweeper(struct ledger *ledger, struct ledger_entry *entry)
{
    struct error told_by_driver;
    entry->is_sweep_owed = !ledger->actions->sweep(ledger->driver, &entry->status, &told_by_driver);
}

/* Sweepers that keep dying are tried only at each report, and the node takes no more jobs. */
static void sweep(struct ledger *ledger, struct ledger_entry *entry)
{
    if (++entry->sweeps <= PROMPT_SWEEPS) {
        start_sweeper(ledger, entry);
        return;
    }
    entry->is_sweep_owed = entry->status.node_fault = true;
    announce(ledger, entry);
}

/* An answer to a yield order. A fault belongs to its serial, and goes with the next. */
static bool has_new_answer(const struct part_status *known, const struct part_status *told)
{
    if (told->yielded != known->yielded)
        return told->yielded > known->yielded;
    return told->checkpointed != known->checkpointed ||
           !text_equal(told->yield_fault, known->yield_fault);
}

static int64_t last_serial(const struct part_status *status)
{
    int64_t last = 0;
    VEC_EACH (result, &status->hook_results)
        last = MAX_OF(last, result->serial);
    return last;
}

static bool is_awaited(const struct part_status *known, const struct part_status *told)
{
    return (told->pid && told->pid != known->pid) || has_new_answer(known, told) ||
           told->resident != known->resident || told->prepared > known->prepared ||
           told->stop_asked > known->stop_asked ||
           (told->listed_nodes && told->listed_nodes != known->listed_nodes) ||
           last_serial(told) > last_serial(known);
}

/* A shepherd tells a result with a serial again and again, and any other once. */
static void take_hook_results(struct ledger *ledger, struct part_status *to,
                              const struct part_status *from)
{
    int64_t known = last_serial(to);
    VEC_EACH (result, &from->hook_results) {
        if (result->serial > known)
            object_copy(&hook_result_schema, VEC_ADD(&to->hook_results), result);
        if (result->serial > known || !result->serial)
            ledger_add_result(ledger, result);
    }
}

/* A sweeper knows less than the lost shepherd had told, so nothing here goes down. */
static void take_progress(struct part_status *to, const struct part_status *from)
{
    to->pid = from->pid ? from->pid : to->pid;
    to->usage.user_ms = MAX_OF(to->usage.user_ms, from->usage.user_ms);
    to->usage.system_ms = MAX_OF(to->usage.system_ms, from->usage.system_ms);
    to->usage.peak_mem = MAX_OF(to->usage.peak_mem, from->usage.peak_mem);
    to->resident = from->resident;
    to->prepared |= from->prepared;
    to->node_fault = from->node_fault;
    to->started = MAX_OF(to->started, from->started);
    to->began_ms = MAX_OF(to->began_ms, from->began_ms);
    to->stop_asked = MAX_OF(to->stop_asked, from->stop_asked);
    to->listed_nodes = from->listed_nodes ? from->listed_nodes : to->listed_nodes;
    if (!has_new_answer(to, from))
        return;
    to->yielded = from->yielded;
    to->checkpointed = from->checkpointed;
    text_set(&to->yield_fault, from->yield_fault);
}

static void copy_steps(struct part_status *to, const struct part_status *from)
{
    attr_copy(schema_find(&part_status_schema, "steps"), to, from);
}

static void take_result(struct part_status *to, const struct part_status *from)
{
    take_progress(to, from);
    copy_steps(to, from);
    to->outcome = from->outcome;
    to->ended = from->ended;
    to->lasted_ms = from->lasted_ms;
    to->has_status = from->has_status;
    to->exit_code = from->exit_code;
    to->exit_signal = from->exit_signal;
    text_set(&to->note, from->note);
    text_set(&to->output, from->output);
    text_set(&to->copy_fault, from->copy_fault);
}

static void launch(struct ledger *ledger, const struct order *order)
{
    const struct part *part = order_part(order);
    struct part_status status = {.job_id = order->job_id, .run = order->run};
    if (part) {
        status.slots = part->slots;
        status.mem = part->mem;
    }
    struct ledger_entry *entry = remember(ledger, &status);
    struct error err;
    if (part ? !ledger->actions->launch(ledger->driver, order, &err)
             : !FAIL(&err, ERR_PROTOCOL, "the order gives this node no share of the job"))
        fail_launch(ledger, entry, &err);
}

void ledger_obey(struct ledger *ledger, const struct order *order)
{
    struct ledger_entry *entry = find(ledger, order->job_id, order->run);
    if (order->kind == ORDER_LAUNCH && !entry)
        launch(ledger, order);
    else if (order->kind == ORDER_STEER && entry && !has_ended(entry) && !entry->sweeps)
        ledger->actions->steer(ledger->driver, &entry->status, &order->steering);
    else if (order->kind == ORDER_STEP && entry && !has_ended(entry) && !entry->sweeps)
        ledger->actions->order_step(ledger->driver, &entry->status, &order->step);
    else if (order->kind == ORDER_FORGET && entry && has_ended(entry))
        forget(ledger, entry);
    else if (order->kind == ORDER_HANG_UP)
        ledger->actions->hang_up(ledger->driver);
}

void ledger_recover(struct ledger *ledger, const struct part_status *status, enum finding finding)
{
    struct ledger_entry *entry = remember(ledger, status);
    entry->adopted = true;
    if (finding == FOUND_UNSTARTED)
        forget(ledger, entry);
    else if (finding == FOUND_ABANDONED)
        sweep(ledger, entry);
}

void ledger_connect(struct ledger *ledger)
{
    ledger->connected = true;
    send_report(ledger, REPORT_HELLO);
}

void ledger_disconnect(struct ledger *ledger)
{
    ledger->connected = false;
    VEC_EACH (entry, &ledger->entries)
        keep_safe(ledger, entry);
}

void ledger_progress(struct ledger *ledger, const struct part_status *status)
{
    struct ledger_entry *entry = find(ledger, status->job_id, status->run);
    if (!entry || has_ended(entry))
        return;
    bool at_once = is_awaited(&entry->status, status);
    take_hook_results(ledger, &entry->status, status);
    take_progress(&entry->status, status);
    entry->news = true;
    /* News of steps is not kept: the server asks their shepherd again after a HELLO. */
    entry->status.steps = status->steps;
    if (at_once || status->steps.count)
        announce(ledger, entry);
    entry->status.steps = (struct step_statuses){0};
}

void ledger_part_over(struct ledger *ledger, const struct part_status *status, enum finding finding)
{
    struct ledger_entry *entry = find(ledger, status->job_id, status->run);
    if (!entry || has_ended(entry))
        return;
    if (finding == FOUND_ENDED) {
        take_hook_results(ledger, &entry->status, status);
        take_result(&entry->status, status);
        announce(ledger, entry);
    } else if (finding == FOUND_UNSTARTED && entry->adopted && !entry->sweeps) {
        /* What looked like a shepherd was the last agent, dying. A HELLO without the run has the
         * server launch it again. */
        forget(ledger, entry);
        if (ledger->connected)
            ledger->actions->hang_up(ledger->driver);
    } else {
        sweep(ledger, entry);
    }
}

void ledger_add_result(struct ledger *ledger, const struct hook_result *result)
{
    /* One with a serial is in the next HELLO anyway. */
    if (!ledger->connected && result->serial)
        return;
    if (!ledger->connected && ledger->unsent.count >= MOST_UNSENT) {
        object_free(&hook_result_schema, ledger->unsent.items);
        VEC_REMOVE(&ledger->unsent, 0);
    }
    object_copy(&hook_result_schema, VEC_ADD(&ledger->unsent), result);
}

void ledger_report(struct ledger *ledger)
{
    VEC_EACH (entry, &ledger->entries)
        if (entry->is_sweep_owed)
            start_sweeper(ledger, entry);
    send_report(ledger, REPORT_STATUS);
}

size_t ledger_live(const struct ledger *ledger)
{
    size_t live = 0;
    VEC_EACH (entry, &ledger->entries)
        live += !has_ended(entry);
    return live;
}

void ledger_free(struct ledger *ledger)
{
    VEC_EACH (entry, &ledger->entries)
        object_free(&part_status_schema, &entry->status);
    VEC_FREE(&ledger->entries);
    VEC_EACH (result, &ledger->unsent)
        object_free(&hook_result_schema, result);
    VEC_FREE(&ledger->unsent);
}
