#include "hooks/total.h"

#include "base/text_sets.h"

static void copy_named(const struct schema *schema, void *to, const void *from,
                       const char *const *names)
{
    for (; *names; names++)
        attr_copy(schema_find(schema, *names), to, from);
}

static void add_new(struct strings *list, const struct strings *more)
{
    VEC_EACH (text, more)
        if (!strings_contain(list, *text))
            strings_add(list, *text);
}

static void replace_bytes(struct buf *bytes, const struct buf *by)
{
    if (by->size == 0)
        return;
    buf_clear(bytes);
    buf_add(bytes, by->data, by->size);
}

static void add_job_edits(struct job_edits *total, const struct job_edits *edits, struct job *job)
{
    total->job.id = job->id;
    job_edits_apply(edits, job);
    job_edits_apply(edits, &total->job);
    add_new(&total->changed, &edits->changed);
    replace_bytes(&total->context, &edits->context);
    pairs_set_all(&total->used, &edits->used);
    total->rerun |= edits->rerun;
    total->remove |= edits->remove;
}

static struct job_edits *edits_of(struct job_edits_list *list, int64_t id)
{
    VEC_EACH (edits, list)
        if (edits->job.id == id)
            return edits;
    return objects_add(&job_edits_schema, list);
}

/* The server checks the edits; one that fails here is only not seen by the next hook. */
static void try_edits(const struct schema *schema, void *object, const struct edits *edits,
                      const struct resource_defs *defs)
{
    struct error ignored;
    VEC_EACH (edit, edits)
        edit_apply(schema, object, edit, ROLE_MANAGER, defs, &ignored);
}

static void add_node_edits(struct hook_result *total, const struct node_edits *edits,
                           struct hook_input *input)
{
    object_copy(&node_edits_schema, VEC_ADD(&total->nodes), edits);
    VEC_EACH (node, &input->nodes)
        if (text_equal(node->name, edits->node))
            try_edits(&node_schema, node, &edits->edits, &input->resources);
}

/* See verdict_reservation.c. */
static void reshape(struct reservation *reservation, const struct job *shape)
{
    object_free(&demand_schema, &reservation->demand);
    object_copy(&demand_schema, &reservation->demand, &shape->demand);
    strings_free(&reservation->spellings);
    add_new(&reservation->spellings, &shape->spellings);
}

void total_add(struct hook_result *total, const struct hook_result *result,
               struct hook_input *input)
{
    static const char *const verdict[] = {"hook",    "event",  "job_id", "run",        "ending",
                                          "message", "detail", "log",    "elapsed_us", NULL};
    static const char *const launch[] = {"progname", "argv", "env", NULL};
    copy_named(&hook_result_schema, total, result, verdict);
    add_new(&total->missing, &result->missing);
    add_new(&total->summary, &result->summary);
    if (!job_edits_are_empty(&result->edits))
        add_job_edits(&total->edits, &result->edits, &input->job);
    replace_bytes(&input->context, &result->edits.context);
    pairs_set_all(&input->used, &result->edits.used);
    VEC_EACH (edits, &result->jobs)
        VEC_EACH (job, &input->jobs)
            if (job->id == edits->job.id)
                add_job_edits(edits_of(&total->jobs, job->id), edits, job);
    VEC_EACH (edits, &result->nodes)
        add_node_edits(total, edits, input);
    VEC_EACH (edit, &result->reservation)
        edits_add(&total->reservation, edit->name, edit->op, edit->value);
    try_edits(&reservation_schema, &input->reservation, &result->reservation, &input->resources);
    if (input->event == HOOK_RESVSUB && result->edits.changed.count)
        reshape(&input->reservation, &result->edits.job);
    if (!result->relaunch)
        return;
    total->relaunch = true;
    copy_named(&hook_result_schema, total, result, launch);
    text_set(&input->progname, result->progname);
    strings_free(&input->argv);
    strings_free(&input->env);
    VEC_EACH (word, &result->argv)
        strings_add(&input->argv, *word);
    VEC_EACH (pair, &result->env)
        strings_add(&input->env, *pair);
}
