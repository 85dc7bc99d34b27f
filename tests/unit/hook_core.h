/* Giving the rig's core hooks, and their answers. */
#pragma once

#include <string.h>

#include "core/hook_driver.h"
#include "rig.h"

static inline enum error_code put_hook(struct rig *rig, const char *name, const char *events,
                                       const char *hash)
{
    struct request request = request_about(REQUEST_CHANGE_HOOK, 0);
    request.hook = (struct hook_request){HOOK_IMPORT_SCRIPT, text_copy(name), .may_create = true};
    request.hook.file.hash = text_copy(hash);
    edits_add(&request.hook.edits, "event", EDIT_SET, events);
    return rig_ask(rig, &as_root, &request);
}

#define assert_hook(...) assert_int_equal(put_hook(__VA_ARGS__), ERR_NONE)

static inline struct hook_result result_for(const struct rig *rig, enum hook_event event,
                                            int64_t id, enum hook_ending ending)
{
    struct hook_result result;
    object_init(&hook_result_schema, &result);
    result.hook = (char *)"h";
    result.event = event;
    result.job_id = id;
    result.run = rig_job(rig, id)->run.number;
    result.ending = ending;
    result.message = (char *)"no";
    return result;
}

static inline void answer(struct rig *rig, enum hook_event event, int64_t id,
                          enum hook_ending ending)
{
    struct hook_result result = result_for(rig, event, id, ending);
    rig_step(rig, (struct event){EVENT_HOOKS_DONE, .hook_result = &result});
}
