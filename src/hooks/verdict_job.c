/* A verdict's changes to a job. They go through qsub's own options where those have a notation. */

#include <stdlib.h>
#include <string.h>

#include "cli/pbs/extra_attributes.h"
#include "cli/pbs/job_options.h"
#include "cli/pbs/record.h"
#include "hooks/verdict.h"
#include "hooks/views.h"
#include "model/codec.h"
#include "model/value.h"

struct editor {
    struct stage *stage;
    struct draft draft;
    struct context context;
    struct job_edits *edits;
    json_t *shown;
};

/* With no letter, it is an attribute of -W. `unset` is the value that stands for None. */
static const struct spelling {
    const char *name;
    char letter;
    const char *unset;
} spellings[] = {
    {"Hold_Types", 'h', "n"},   {"Mail_Points", 'm', "n"},
    {"Checkpoint", 'c', "u"},   {"Keep_Files", 'k', "n"},
    {"Output_Path", 'o', ""},   {"Error_Path", 'e', ""},
    {"Shell_Path_List", 'S'},   {"Remove_Files", 'R', "n"},
    {"depend", 0, ""},          {"umask"},
    {"sandbox", 0, "HOME"},     {"group_list", 0, ""},
    {"stagein", 0, ""},         {"stageout", 0, ""},
    {"tolerate_node_failures"}, {"release_nodes_on_stageout"},
};

static bool apply_option(struct draft *draft, char letter, const char *text, struct error *err)
{
    const struct option_table *table =
        strchr("RS", letter) && draft->context ? &qsub_options : &qalter_options;
    struct option_use use = {table->defs, (char *)text};
    while (use.def->letter != letter)
        use.def++;
    return !options_apply(&(struct command_line){.uses = {&use, 1}}, draft, &draft->job.no_effect,
                          err);
}

static bool set_spelt(struct draft *draft, const struct spelling *spelling, const char *text,
                      struct error *err)
{
    text = text_or(text, spelling->unset);
    if (!text)
        return FAIL(err, ERR_BAD_VALUE, "it cannot be unset");
    if (!*text && text_equal(spelling->name, "depend")) {
        object_free(&dependencies_schema, &draft->job.depend);
        return true;
    }
    if (spelling->letter)
        return apply_option(draft, spelling->letter, *text ? text : "./", err);
    char *pair = text_format("%s=%s", spelling->name, text);
    bool ok = extra_attributes_set(draft, pair, err);
    free(pair);
    return ok;
}

/* Slurm's partition may be a list; PBS's destination may name the server. */
static void set_queue(struct job *job, const char *text)
{
    char *names = mem_copy(text, strcspn(text, "@"));
    strings_free(&job->queues);
    strings_split(&job->queues, names, ",");
    text_set(&job->queue, job->queues.count ? job->queues.items[0] : NULL);
    if (job->queues.count < 2)
        strings_free(&job->queues);
    free(names);
}

static bool set_attribute(struct editor *editor, const char *name, const char *text,
                          struct error *err)
{
    struct job *job = &editor->draft.job;
    if (text_equal(name, "queue") || text_equal(name, "partition")) {
        set_queue(job, text_or(text, ""));
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (text_equal(name, spellings[i].name))
            return set_spelt(&editor->draft, &spellings[i], text, err);
    if (text_equal(name, "dialect") || text_equal(name, "spellings"))
        return FAIL(err, ERR_READ_ONLY, "it is fixed");
    struct edit edit = {(char *)name, text ? EDIT_SET : EDIT_UNSET, (char *)text};
    return edit_apply(&job_schema, job, &edit, ROLE_MANAGER, &editor->stage->input->resources, err);
}

static bool take_attribute(struct editor *editor, const char *name, json_t *value,
                           struct error *err)
{
    char *text;
    json_t *shown = json_object_get(editor->shown, name);
    if (shown && json_equal(shown, value))
        return true;
    if (!verdict_text(name, value, &text, err))
        return false;
    bool ok = set_attribute(editor, name, text, err);
    if (!ok)
        error_prefix(err, "%.80s: ", name);
    verdict_note(editor->stage, NULL, name, text);
    free(text);
    return ok;
}

static bool take_flag(struct editor *editor, const char *name, json_t *value, bool *flag,
                      struct error *err)
{
    *flag = json_is_true(value);
    if (*flag)
        strings_give(&editor->stage->result->summary, text_format("%s the job", name));
    return (json_is_boolean(value) || FAIL(err, ERR_BAD_VALUE, "%s is true or false", name)) &&
           (editor->stage->input->node ||
            FAIL(err, ERR_DENIED, "only a hook on a node can %s a job", name));
}

static bool take_change(struct editor *editor, const char *name, json_t *value, struct error *err)
{
    struct stage *stage = editor->stage;
    if (text_equal(name, "Variable_List"))
        return verdict_pairs(stage, name, value, &editor->context.env, err);
    if (text_equal(name, "resources_used"))
        return verdict_pairs(stage, name, value, &editor->edits->used, err);
    if (text_equal(name, "rerun"))
        return take_flag(editor, name, value, &editor->edits->rerun, err);
    if (text_equal(name, "delete"))
        return take_flag(editor, name, value, &editor->edits->remove, err);
    /* The owner could steer a process that runs as them. */
    if (stage->as_owner)
        return FAIL(err, ERR_DENIED, "only a hook with user=pbsadmin can change %.80s", name);
    if (text_equal(name, "Resource_List"))
        return verdict_resources(stage, value, json_object_get(editor->shown, name),
                                 &editor->draft.job, editor->draft.context, err);
    return take_attribute(editor, name, value, err);
}

static void gather(struct editor *editor, const struct job *old, const struct context *old_context)
{
    struct job_edits *edits = editor->edits;
    edits->job.id = old->id;
    ATTR_EACH (attr, &job_schema) {
        if (attr_compare(attr, old, &editor->draft.job) == 0)
            continue;
        strings_add(&edits->changed, attr->name);
        attr_copy(attr, &edits->job, &editor->draft.job);
    }
    if (object_compare(&context_schema, old_context, &editor->context) != 0)
        codec_encode(&context_schema, &editor->context, 0, &edits->context);
}

static json_t *shown_of(struct stage *stage, const struct job *job)
{
    const struct hook_input *input = stage->input;
    return input->event == HOOK_MODIFYJOB ? view_job_change(stage, job, &input->old_job)
                                          : view_job(stage, job);
}

bool verdict_job(struct stage *stage, const struct job *job, json_t *changes,
                 struct job_edits *edits, struct error *err)
{
    struct editor editor = {stage, .edits = edits, .shown = shown_of(stage, job)};
    struct context old_context;
    const char *name;
    json_t *value;
    bool submitting = stage->input->event == HOOK_QUEUEJOB;
    object_init(&context_schema, &old_context);
    object_copy(&job_schema, &editor.draft.job, job);
    bool ok = verdict_is_object("job", changes, err) &&
              (!(submitting || json_object_get(changes, "Variable_List")) ||
               stage_context(stage, job, &old_context, err));
    object_copy(&context_schema, &editor.context, &old_context);
    editor.draft.context = submitting ? &editor.context : NULL;
    json_object_foreach (changes, name, value)
        ok = ok && take_change(&editor, name, value, err);
    /* With no context, paths that were not given stay as they are. */
    editor.draft.context = NULL;
    text_set(&editor.draft.keep, NULL);
    draft_set_paths(&editor.draft, text_or(job->submit_dir, "/"));
    if (ok)
        gather(&editor, job, &old_context);
    object_free(&context_schema, &editor.context);
    object_free(&context_schema, &old_context);
    draft_free(&editor.draft);
    json_decref(editor.shown);
    return ok;
}
