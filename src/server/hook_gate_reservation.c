/* Putting a new or altered reservation to the resvsub or modifyresv hooks. */

#include <stdlib.h>
#include <string.h>

#include "server/hook_runs.h"

struct gate {
    struct held_request held;
    struct reservation shown;
};

static enum hook_event event_of(const struct request *request)
{
    return request->kind == REQUEST_RESERVE ? HOOK_RESVSUB : HOOK_MODIFYRESV;
}

bool hook_gate_wants_reservation(const struct core *core, const struct request *request)
{
    bool alters = request->kind == REQUEST_RESERVE_ALTER;
    return (alters || request->kind == REQUEST_RESERVE) && !request->dry_run &&
           hooks_have(core_hooks(core), HOOK_ON(event_of(request))) &&
           (!alters || core_reservation(core, request->reservation.queue));
}

static void take_edits(struct request *request, const struct reservation *shown,
                       const struct reservation *edited)
{
    ATTR_EACH (attr, &reservation_schema) {
        if (attr->setter == ROLE_NONE || attr_compare(attr, shown, edited) == 0)
            continue;
        attr_copy(attr, &request->reservation, edited);
        /* A time that is unset is to follow from the other two. */
        bool follows = attr_is_scalar(attr) && attr_is_initial(attr, edited);
        strings_remove(&request->changed, attr->name);
        if (request->kind == REQUEST_RESERVE_ALTER && !follows)
            strings_add(&request->changed, attr->name);
    }
}

/* A hook may refuse an admin's maintenance on purpose, but not by being broken. */
static bool goes_ahead(const struct held_request *held, const struct hook_result *total,
                       const struct hook_input *after)
{
    return total->ending == ENDING_ACCEPTED ||
           (total->ending != ENDING_REJECTED && after->reservation.maintenance &&
            core_is_admin(engine_core(held->run.daemon->engine), &held->caller));
}

static void on_judged(struct hook_run *run, struct hook_result *total, struct hook_input *after)
{
    struct gate *gate = CONTAINER_OF(run, struct gate, held.run);
    struct held_request *held = &gate->held;
    struct error err;
    if (total && goes_ahead(held, total, after)) {
        take_edits(&held->request, &gate->shown, &after->reservation);
        held_request_pass(held, &held->request);
    } else if (total) {
        hook_refusal(total, &err);
        held_request_refuse(held, &err);
    }
    held_request_close(held);
    object_free(&reservation_schema, &gate->shown);
    free(gate);
}

/* Each is shallow. */
static void show_new(const struct held_request *held, struct hook_input *input)
{
    input->reservation = held->request.reservation;
    ATTR_EACH (attr, &reservation_schema)
        if (attr->setter == ROLE_NONE)
            attr_init(attr, &input->reservation);
    input->reservation.owner = held->caller;
}

static void show_altered(const struct held_request *held, struct hook_input *input)
{
    const struct request *request = &held->request;
    struct reservation *altered = &input->reservation;
    *altered = input->old_reservation =
        *core_reservation(engine_core(held->run.daemon->engine), request->reservation.queue);
    VEC_EACH (name, &request->changed) {
        const struct attr *attr = schema_find(&reservation_schema, *name);
        if (attr && attr->setter != ROLE_NONE)
            memcpy(attr_field(attr, altered), attr_field(attr, &request->reservation), attr->size);
    }
    bool has_end = strings_contain(&request->changed, "end");
    if (!strings_contain(&request->changed, "duration"))
        altered->duration = altered->end - altered->start;
    else if (has_end)
        altered->start = altered->end - altered->duration;
    else
        altered->end = altered->start + altered->duration;
}

void hook_gate_reservation(struct daemon *daemon, struct event event, struct request *request)
{
    struct gate *gate = mem_alloc(1, sizeof *gate);
    struct held_request *held = &gate->held;
    struct hook_input input;
    held_request_open(held, daemon, event, request);
    object_init(&hook_input_schema, &input);
    input.event = event_of(&held->request);
    input.requestor = held->caller;
    (input.event == HOOK_RESVSUB ? show_new : show_altered)(held, &input);
    object_copy(&reservation_schema, &gate->shown, &input.reservation);
    held->run.done = on_judged;
    hook_run_event(&held->run, NULL, &input);
}
