#include "agent/hook_event.h"

#include <stdlib.h>
#include <unistd.h>

#include "agent/environment.h"
#include "agent/value_cache.h"
#include "base/log.h"

void hook_event_init(const struct site *site, enum hook_event event, struct hook_input *input)
{
    object_init(&hook_input_schema, input);
    input->event = event;
    input->server = text_copy(site->hooks->order.server);
    input->node = text_copy(site->name);
    const struct order *settings = hook_set_settings(site->hooks);
    struct node *node = VEC_ADD(&input->nodes);
    object_copy(&node_schema, node, &settings->node);
    VEC_EACH (name, &settings->withheld)
        strings_add(&input->withheld, *name);
    node->name = text_copy(site->name);
    node->connected = true;
    object_copy(&host_facts_schema, &node->facts, &site->facts);
}

void hook_event_update_job(struct order *order, const struct part_status *status)
{
    struct run *run = &order->job.run;
    ((struct part *)order_part(order))->usage = status->usage;
    order->job.state = status->outcome ? JOB_ENDING : JOB_RUNNING;
    run->started = MAX_OF(run->started, status->started);
    run->pid = status->pid;
    run->outcome = status->outcome;
    run->ended = status->ended;
    run->has_status = status->has_status;
    run->exit_code = status->exit_code;
    run->exit_signal = status->exit_signal;
}

static bool has_slurm_script(const struct site *site, enum hook_event event)
{
    VEC_EACH (hook, &site->hooks->order.hooks)
        if (hook->kind == HOOK_SLURM && hook_is_on(hook, HOOK_ON(event)))
            return true;
    return false;
}

void hook_event_add_job(const struct site *site, const struct order *order,
                        struct hook_input *input)
{
    object_free(&job_schema, &input->job);
    object_copy(&job_schema, &input->job, &order->job);
    buf_add(&input->context, order->files.context.data, order->files.context.size);
    input->values_path = value_cache_path(site, &order->job);
    input->rank = order->rank;
    text_set(&input->server, text_or(order->server, input->server));
    if (has_slurm_script(site, input->event))
        environment_add_slurm_script(&(struct setting){order, site->name},
                                     input->event == HOOK_EXECJOB_END, &input->variables);
}

void hook_event_remember(const char *folder, const struct order *order)
{
    char *path = text_format("%s/" SPOOL_ORDER, folder);
    struct order kept = *order;
    struct error err;
    kept.files.script = (struct buf){0};
    if (!spool_save(path, &order_schema, &kept, &err))
        log_line("%s", err.text);
    free(path);
}

static void make_up_order(const struct site *site, const struct record *record, struct order *order)
{
    struct job *job = &order->job;
    job->id = order->job_id = record->status.job_id;
    job->run.number = order->run = record->status.run;
    order->rank = record->status.rank;
    object_copy(&identity_schema, &job->owner, &record->owner);
    struct part part = {site->name, .slots = record->status.slots, .mem = record->status.mem};
    object_copy(&part_schema, VEC_ADD(&job->run.parts), &part);
}

void hook_event_recall(const struct site *site, const struct part_status *part, struct order *order)
{
    char *folder = spool_folder(site, part);
    char *path = text_format("%s/" SPOOL_ORDER, folder);
    if (!spool_load(path, &order_schema, order)) {
        struct record record;
        spool_read_record(folder, part, &record);
        make_up_order(site, &record, order);
        object_free(&record_schema, &record);
    }
    free(path);
    free(folder);
}
