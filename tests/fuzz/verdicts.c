/* What a hook answers, as JSON, at each kind of event that lets it change something. */

#include "hooks/verdict.h"
#include "targets.h"

static void judge(enum hook_event event, json_t *verdict)
{
    struct hook hook;
    struct hook_input input;
    struct hook_result result;
    struct stage stage = {&hook, &input, &result};
    object_init(&hook_schema, &hook);
    object_init(&hook_input_schema, &input);
    object_init(&hook_result_schema, &result);
    resource_defs_add_built_in(&input.resources);
    input.event = event;
    input.server = text_copy("head");
    objects_add(&chunk_schema, &input.job.demand.chunks);
    ((struct job *)objects_add(&job_schema, &input.jobs))->id = 1;
    stage_open(&stage);
    verdict_take(&stage, verdict);
    stage_close(&stage);
    object_free(&hook_result_schema, &result);
    object_free(&hook_input_schema, &input);
    object_free(&hook_schema, &hook);
}

void fuzz_verdict(const struct buf *input)
{
    static const enum hook_event events[] = {
        HOOK_QUEUEJOB, HOOK_MODIFYJOB,      HOOK_RUNJOB,
        HOOK_RESVSUB,  HOOK_EXECJOB_LAUNCH, HOOK_EXECHOST_PERIODIC,
    };
    json_t *verdict = is_crowded(input) ? NULL : json_loadb(input->data, input->size, 0, NULL);
    for (size_t i = 0; verdict && i < COUNT_OF(events); i++)
        judge(events[i], verdict);
    json_decref(verdict);
}
