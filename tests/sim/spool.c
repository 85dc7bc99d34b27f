/* In place of the agent's modules by which a shepherd keeps, tells and hears things: its folder,
 * its channels and its hooks. */

#include <stdlib.h>

#include "agent/hook_event.h"
#include "agent/usher.h"
#include "folder.h"

/* To use the real tables would link in their modules. */
static const struct attr behest_attrs[] = {
    {ATTR(struct behest, 1, steering, OBJECT), .schema = &steering_schema},
    {ATTR(struct behest, 2, is_for_step, BOOL)},
    {ATTR(struct behest, 3, step, OBJECT), .schema = &step_order_schema},
};
const struct schema behest_schema = SCHEMA("behest", struct behest, behest_attrs);

static const struct attr record_attrs[] = {
    {ATTR(struct record, 1, status, OBJECT), .schema = &part_status_schema},
    {ATTR(struct record, 3, token, TEXT)},
};
const struct schema record_schema = SCHEMA("record", struct record, record_attrs);
const struct schema usher_wish_schema;

/* ---- The folder. Its path lies beneath a device, so no call can make anything there. ---- */

char *spool_folder(const struct site *site, const struct part_status *part)
{
    return text_format("%s/part", site->folder);
}

int spool_mark(const char *folder, struct error *err)
{
    if (!own_folder()->sweeps && world_mishap(own_world(), 60)) {
        world_excuse(own_world(), own_folder()->order.job_id, DISTURBED);
        error_set(err, ERR_SYSTEM, "", "the disk is full");
        return -1;
    }
    own_folder()->is_marked = true;
    fiber_pause();
    return FD_MARK;
}

bool spool_write_result(int mark, const struct part_status *result)
{
    CHECK(own_world(), EXCLUSIVE, own_folder()->processes.count == 0);
    status_replace(&own_folder()->result, result);
    fiber_pause();
    return true;
}

void spool_note_outcome(const char *folder, const struct part_status *status)
{
    status_replace(&own_folder()->outcome, status);
}

bool spool_read_outcome(const char *folder, struct part_status *status)
{
    if (own_folder()->outcome.outcome)
        status_replace(status, &own_folder()->outcome);
    return own_folder()->outcome.outcome;
}

void spool_sync(const char *folder)
{
    own_folder()->is_synced = true;
}

bool spool_give(const char *folder, const char *file, const struct buf *contents,
                const struct identity *owner, struct error *err)
{
    return true;
}

/* ---- Channels ---- */

/* The server goes by this answer when it gives the part's CPUs to another job. */
static void note_answer(struct folder *folder, const struct part_status *status)
{
    const struct shepherd *self = folder->self;
    if (!self || status->yield_fault || status->yielded != self->yield.wish.serial)
        return;
    folder->conceded = self->yield.wish.restraint;
    if (folder->conceded >= METHOD_LOWER && self->running && !status->outcome &&
        !stopping_has_begun(&self->stop) && !yield_is_saving(self))
        CHECK(own_world(), EXCLUSIVE, folder->restraint == folder->conceded);
}

bool channel_send(int fd, const struct schema *schema, const void *object)
{
    struct folder *folder = own_folder();
    if (fd >= FD_USHER) {
        struct process *usher = process_find(folder, FIRST_PID + fd - FD_USHER);
        const struct usher_wish *wish = object;
        if (usher && !usher->stop)
            usher->stop = wish->stop;
        return usher;
    }
    if (!folder->is_leashed || folder->accepted != folder->leashes)
        return false;
    note_answer(folder, object);
    object_copy(schema, VEC_ADD(&folder->news), object);
    return true;
}

enum channel_result channel_receive(int fd, const struct schema *schema, void *object)
{
    struct folder *folder = own_folder();
    if (fd >= FD_USHER) {
        *(struct step_status *)object = folder->usher_result;
        folder->usher_result.outcome = OUTCOME_NONE;
        return ((struct step_status *)object)->outcome ? CHANNEL_MESSAGE : CHANNEL_CLOSED;
    }
    if (!folder->behests.count || folder->behests.items[0].leash != folder->accepted)
        return folder->is_leashed && folder->accepted == folder->leashes ? CHANNEL_EMPTY
                                                                         : CHANNEL_CLOSED;
    *(struct behest *)object = folder->behests.items[0].behest;
    VEC_REMOVE(&folder->behests, 0);
    return CHANNEL_MESSAGE;
}

/* ---- Hooks ---- */

struct hook_call *hook_call_start(struct hook_pool *pool, const struct hook *hook,
                                  const struct hook_input *input)
{
    struct hook_call *call = own_folder()->call = mem_alloc(1, sizeof *call);
    call->ends_at = own_world()->steady + hooking_draw_result(own_world(), hook, input->event,
                                                              &input->job, &call->result);
    return call;
}

int hook_call_fd(const struct hook_call *call)
{
    return FD_HOOK;
}

int64_t hook_call_deadline(const struct hook_call *call)
{
    return 1000 * call->ends_at;
}

struct hook_result *hook_call_step(struct hook_call *call)
{
    return call->ends_at <= own_world()->steady ? &call->result : NULL;
}

void hook_call_free(struct hook_call *call)
{
    own_folder()->call = NULL;
    object_free(&hook_result_schema, &call->result);
    free(call);
}

struct hook_result *hook_set_add_report(struct hook_results *list, const struct hook_result *result)
{
    struct hook_result *added = VEC_ADD(list);
    object_copy(&hook_result_schema, added, result);
    return added;
}

void hook_event_init(const struct site *site, enum hook_event event, struct hook_input *input)
{
    object_init(&hook_input_schema, input);
    input->event = event;
}

void hook_event_add_job(const struct site *site, const struct order *order,
                        struct hook_input *input)
{
    object_copy(&job_schema, &input->job, &order->job);
}

void hook_event_recall(const struct site *site, const struct part_status *part, struct order *order)
{
    object_copy(&order_schema, order, &own_folder()->order);
}
