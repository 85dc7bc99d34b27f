#include "hooks/verdict.h"

#include <stdlib.h>
#include <string.h>

#include "notation/pbs_job.h"

enum { NOTED_SIZE = 200, MESSAGE_LIMIT = 4096 };

bool verdict_text(const char *name, json_t *value, char **text, struct error *err)
{
    *text = NULL;
    if (json_is_string(value))
        *text = text_copy(json_string_value(value));
    else if (json_is_integer(value))
        *text = text_format("%lld", (long long)json_integer_value(value));
    else if (json_is_real(value))
        *text = text_format("%.15g", json_real_value(value));
    else if (json_is_boolean(value))
        *text = text_copy(json_is_true(value) ? "True" : "False");
    return *text || json_is_null(value) ||
           FAIL(err, ERR_BAD_VALUE, "%.80s takes a string, a number, a boolean or null", name);
}

bool verdict_is_object(const char *name, json_t *value, struct error *err)
{
    return json_is_object(value) || FAIL(err, ERR_BAD_VALUE, "%.80s must be a JSON object", name);
}

void verdict_note(struct stage *stage, const char *owner, const char *name, const char *text)
{
    const char *more = text && strnlen(text, NOTED_SIZE + 1) > NOTED_SIZE ? "..." : "";
    strings_give(&stage->result->summary,
                 text_format("%s%s%s %s%.*s%s", text_or(owner, ""), owner ? "." : "", name,
                             text ? "= " : "is unset", NOTED_SIZE, text_or(text, ""), more));
}

bool verdict_pairs(struct stage *stage, const char *label, json_t *values, struct strings *pairs,
                   struct error *err)
{
    const char *name;
    json_t *value;
    if (!verdict_is_object(label, values, err))
        return false;
    json_object_foreach (values, name, value) {
        char *text;
        if (!*name || strchr(name, '='))
            return FAIL(err, ERR_BAD_NAME, "'%.80s' cannot be a name in %s", name, label);
        if (!verdict_text(name, value, &text, err))
            return false;
        pairs_set(pairs, name, text);
        verdict_note(stage, label, name, text);
        free(text);
    }
    return true;
}

static bool take_accept(struct stage *stage, json_t *value, struct error *err)
{
    stage->result->ending = json_is_false(value) ? ENDING_REJECTED : ENDING_ACCEPTED;
    return json_is_boolean(value) || FAIL(err, ERR_BAD_VALUE, "accept is true or false");
}

static bool take_message(struct stage *stage, json_t *value, struct error *err)
{
    char **message = &stage->result->message;
    if (!verdict_text("message", value, message, err))
        return false;
    if (*message)
        (*message)[strnlen(*message, MESSAGE_LIMIT)] = '\0';
    return true;
}

static bool take_job(struct stage *stage, json_t *value, struct error *err)
{
    return verdict_job(stage, &stage->input->job, value, &stage->result->edits, err);
}

static const struct job *find_job(const struct stage *stage, const char *id)
{
    VEC_EACH (job, &stage->input->jobs) {
        char *own = pbs_job_id(job, stage->input->server);
        bool same = text_equal(own, id);
        free(own);
        if (same)
            return job;
    }
    return NULL;
}

static bool take_jobs(struct stage *stage, json_t *values, struct error *err)
{
    const char *id;
    json_t *value;
    struct strings *summary = &stage->result->summary;
    if (!verdict_is_object("job_list", values, err))
        return false;
    json_object_foreach (values, id, value) {
        const struct job *job = find_job(stage, id);
        size_t noted = summary->count;
        if (!job)
            return FAIL(err, ERR_UNKNOWN_JOB, "job_list has no job %.80s", id);
        if (!verdict_job(stage, job, value, objects_add(&job_edits_schema, &stage->result->jobs),
                         err))
            return false;
        for (; noted < summary->count; noted++)
            text_give(&summary->items[noted], text_format("%s: %s", id, summary->items[noted]));
    }
    return true;
}

/* Of a node's states, only offline is the hook's to give. "down" is taken to mean the same. */
static bool edit_state(const char *state, struct edits *edits, struct error *err)
{
    bool offline = strstr(state, "offline") || strstr(state, "down");
    edits_add(edits, "offline", EDIT_SET, offline ? "True" : "False");
    return offline || strstr(state, "free") || strstr(state, "job-") ||
           FAIL(err, ERR_BAD_VALUE, "a vnode's state is offline or free, not '%.80s'", state);
}

/* The server checks resources, whose definitions a node lacks. */
bool verdict_edit_is_sound(const struct schema *schema, const struct edit *edit, struct error *err)
{
    if (text_after(edit->name, "resources_available."))
        return true;
    void *object = mem_alloc(1, schema->size);
    object_init(schema, object);
    bool ok = edit_apply(schema, object, edit, ROLE_MANAGER, &(struct resource_defs){0}, err);
    object_free(schema, object);
    free(object);
    return ok;
}

static bool edit_node(struct stage *stage, struct node_edits *node, const char *name, json_t *value,
                      struct error *err)
{
    char *text;
    bool ok = verdict_text(name, value, &text, err);
    if (ok && text_equal(name, "state")) {
        ok = edit_state(text_or(text, "free"), &node->edits, err);
    } else if (ok) {
        edits_add(&node->edits, name, text ? EDIT_SET : EDIT_UNSET, text);
        ok = verdict_edit_is_sound(&node_schema, &node->edits.items[node->edits.count - 1], err);
    }
    verdict_note(stage, node->node, name, text);
    free(text);
    return ok;
}

static bool take_node(struct stage *stage, const char *node, json_t *values, struct error *err)
{
    struct node_edits *edits = objects_add(&node_edits_schema, &stage->result->nodes);
    json_t *resources = json_object_get(values, "resources_available");
    const char *name;
    json_t *value;
    edits->node = text_copy(node);
    bool ok = verdict_is_object(node, values, err) &&
              (!resources || verdict_is_object("resources_available", resources, err));
    json_object_foreach (values, name, value)
        ok = ok &&
             (text_equal(name, "resources_available") || edit_node(stage, edits, name, value, err));
    json_object_foreach (resources, name, value) {
        char *whole = text_format("resources_available.%s", name);
        ok = ok && edit_node(stage, edits, whole, value, err);
        free(whole);
    }
    return ok;
}

static bool take_nodes(struct stage *stage, json_t *values, struct error *err)
{
    const char *name;
    json_t *value;
    bool ok = verdict_is_object("vnode_list", values, err) &&
              (!stage->as_owner ||
               FAIL(err, ERR_DENIED, "only a hook with user=pbsadmin can change a vnode"));
    json_object_foreach (values, name, value)
        ok = ok && take_node(stage, name, value, err);
    return ok;
}

static struct hook_result *relaunch(struct stage *stage)
{
    struct hook_result *result = stage->result;
    if (result->relaunch)
        return result;
    result->relaunch = true;
    result->progname = text_copy(stage->input->progname);
    VEC_EACH (word, &stage->input->argv)
        strings_add(&result->argv, *word);
    VEC_EACH (pair, &stage->input->env)
        strings_add(&result->env, *pair);
    return result;
}

static bool take_progname(struct stage *stage, json_t *value, struct error *err)
{
    text_set(&relaunch(stage)->progname, json_string_value(value));
    verdict_note(stage, NULL, "progname", json_string_value(value));
    return json_string_length(value) || FAIL(err, ERR_BAD_VALUE, "progname is a program's path");
}

static bool take_argv(struct stage *stage, json_t *values, struct error *err)
{
    struct strings *argv = &relaunch(stage)->argv;
    struct buf line = {0};
    strings_free(argv);
    for (size_t i = 0; i < json_array_size(values); i++)
        if (json_is_string(json_array_get(values, i)))
            strings_add(argv, json_string_value(json_array_get(values, i)));
    strings_join(argv, " ", &line);
    verdict_note(stage, NULL, "argv", buf_text(&line));
    buf_free(&line);
    return (argv->count && argv->count == json_array_size(values)) ||
           FAIL(err, ERR_BAD_VALUE, "argv is a list of one string or more");
}

static bool take_env(struct stage *stage, json_t *values, struct error *err)
{
    return verdict_pairs(stage, "env", values, &relaunch(stage)->env, err);
}

#define JOB_EDITING \
    (HOOK_ON(HOOK_QUEUEJOB) | HOOK_ON(HOOK_POSTQUEUEJOB) | HOOK_ON(HOOK_MODIFYJOB) | \
     HOOK_ON(HOOK_MOVEJOB) | HOOK_ON(HOOK_RUNJOB) | \
     (HOOK_NODE_EVENTS & ~HOOK_ON(HOOK_EXECHOST_PERIODIC) & ~HOOK_ON(HOOK_EXECHOST_STARTUP) & \
      ~HOOK_ON(HOOK_EXECJOB_ATTACH) & ~HOOK_ON(HOOK_EXECJOB_RESIZE)))

static const struct field {
    const char *name;
    unsigned events;
    bool (*take)(struct stage *stage, json_t *value, struct error *err);
} fields[] = {
    {"accept", ~0U, take_accept},
    {"message", ~0U, take_message},
    {"job", JOB_EDITING, take_job},
    {"job_list", HOOK_ON(HOOK_EXECHOST_PERIODIC), take_jobs},
    {"vnode_list", HOOK_NODE_EVENTS | HOOK_ON(HOOK_PERIODIC) | HOOK_ON(HOOK_RUNJOB), take_nodes},
    {"resv", HOOK_ON(HOOK_RESVSUB) | HOOK_ON(HOOK_MODIFYRESV), verdict_reservation},
    {"progname", HOOK_ON(HOOK_EXECJOB_LAUNCH), take_progname},
    {"argv", HOOK_ON(HOOK_EXECJOB_LAUNCH), take_argv},
    {"env", HOOK_ON(HOOK_EXECJOB_LAUNCH), take_env},
};

static bool take_field(struct stage *stage, const char *name, json_t *value, struct error *err)
{
    struct suggestion near = {.word = name};
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        suggestion_offer(&near, field->name);
        if (!text_equal(name, field->name))
            continue;
        return stage_is(stage, field->events)
                   ? field->take(stage, value, err)
                   : FAIL(err, ERR_READ_ONLY, "a %s hook cannot change %s",
                          hook_event_words[stage->input->event], name);
    }
    return FAIL(err, ERR_UNKNOWN_ATTRIBUTE, "a verdict has no '%.80s': try %s", name,
                text_or(near.best, "accept, message or job"));
}

void verdict_take(struct stage *stage, json_t *verdict)
{
    const char *name;
    json_t *value;
    struct error err;
    bool ok = verdict_is_object("a verdict", verdict, &err);
    json_object_foreach (verdict, name, value)
        ok = ok && take_field(stage, name, value, &err);
    if (!ok)
        stage_fail(stage, ENDING_FAILED, "its verdict was refused: %s", err.text);
}
