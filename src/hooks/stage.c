#include "hooks/stage.h"

#include <stdlib.h>
#include <string.h>

#include "cli/pbs/site.h"
#include "cli/shared/client.h"
#include "hooks/queries.h"
#include "hooks/views.h"
#include "model/codec.h"

enum { API_VERSION = 1, MOST_LOG_LINES = 1000, LOG_LINE_LIMIT = 16384 };

#define HOST_EVENTS (HOOK_ON(HOOK_EXECHOST_PERIODIC) | HOOK_ON(HOOK_EXECHOST_STARTUP))
#define JOB_EVENTS (HOOK_JOB_EVENTS | (HOOK_NODE_EVENTS & ~HOST_EVENTS))

const char *json_text(json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

json_t *json_from_pairs(const struct strings *pairs)
{
    json_t *object = json_object();
    VEC_EACH (pair, pairs) {
        size_t size = strcspn(*pair, "=");
        json_object_setn_new(object, *pair, size,
                             json_from_text(*pair + size + ((*pair)[size] != '\0')));
    }
    return object;
}

bool stage_is(const struct stage *stage, unsigned events)
{
    return HOOK_ON(stage->input->event) & events;
}

void stage_log(struct stage *stage, const char *text)
{
    struct strings *log = &stage->result->log;
    if (log->count < MOST_LOG_LINES)
        strings_give(log, mem_copy(text, strnlen(text, LOG_LINE_LIMIT)));
    else if (log->count == MOST_LOG_LINES)
        strings_give(log, text_format("messages after the first %d are left out", MOST_LOG_LINES));
}

void stage_fail(struct stage *stage, enum hook_ending ending, const char *format, ...)
{
    struct hook_result *result = stage->result;
    struct hook_result kept;
    struct buf message = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);
    object_init(&hook_result_schema, &kept);
    kept.ending = ending;
    kept.message = buf_take(&message);
    kept.log = result->log;
    kept.missing = result->missing;
    result->log = result->missing = (struct strings){0};
    object_free(&hook_result_schema, result);
    *result = kept;
}

bool stage_context(struct stage *stage, const struct job *job, struct context *context,
                   struct error *err)
{
    const struct hook_input *input = stage->input;
    bool own = job == &input->job || job == &input->old_job;
    if (own && input->context.size)
        return codec_decode(&context_schema, context, input->context.data, input->context.size,
                            err);
    if (!job->id || !job->context_hash || (own && input->node) || stage->as_owner)
        return true;
    struct reply reply;
    bool ok = client_read_files(job->id, &reply, context);
    *err = reply.error;
    reply_free(&reply);
    return ok;
}

/* A node is sent no definitions, but what a job's parts hold is what is counted. */
static void infer_defs(const struct job *job, struct resource_defs *defs)
{
    VEC_EACH (part, &job->run.parts)
        VEC_EACH (held, &part->resources)
            if (!resource_def_named(defs, held->name))
                resource_defs_add(defs, &(struct resource_def){text_copy(held->name), held->type,
                                                               RESOURCE_HOST | RESOURCE_EACH_NODE |
                                                                   RESOURCE_TO_HOOKS,
                                                               (int64_t)defs->count});
}

void stage_open(struct stage *stage)
{
    struct hook_input *input = stage->input;
    stage->as_owner = stage->hook->user == HOOK_AS_OWNER && stage_is(stage, HOOK_OWNER_EVENTS);
    stage->types = json_object();
    object_init(&reply_schema, &stage->cluster);
    if (!input->server)
        input->server = text_copy("");
    infer_defs(&input->job, &input->resources);
    VEC_EACH (job, &input->jobs)
        infer_defs(job, &input->resources);
    site_use(&input->resources);
}

void stage_close(struct stage *stage)
{
    site_use(NULL);
    json_decref(stage->types);
    object_free(&value_set_schema, &stage->stored);
    reply_free(&stage->cluster);
}

static json_t *part_job(struct stage *stage)
{
    const struct hook_input *input = stage->input;
    if (input->event == HOOK_MODIFYJOB)
        return view_job_change(stage, &input->job, &input->old_job);
    return view_job(stage, &input->job);
}

static json_t *part_old_job(struct stage *stage)
{
    return view_job(stage, &stage->input->old_job);
}

static json_t *part_source_queue(struct stage *stage)
{
    return json_from_text(stage->input->old_job.queue);
}

static json_t *part_jobs(struct stage *stage)
{
    return view_jobs(stage, &stage->input->jobs);
}

/* A job's events have all its nodes, of which the caller may know only the names. */
static json_t *part_nodes(struct stage *stage)
{
    json_t *list = view_nodes(stage, &stage->input->nodes);
    if (stage->input->node && !json_object_get(list, stage->input->node))
        json_object_set_new(list, stage->input->node, json_object());
    VEC_EACH (part, &stage->input->job.run.parts)
        if (part->node && !json_object_get(list, part->node))
            json_object_set_new(list, part->node, json_object());
    return list;
}

static json_t *nth_node(struct stage *stage, size_t index)
{
    const struct nodes *nodes = &stage->input->nodes;
    return index < nodes->count ? view_node(stage, &nodes->items[index]) : json_null();
}

static json_t *part_node(struct stage *stage)
{
    return nth_node(stage, 0);
}

static json_t *part_old_node(struct stage *stage)
{
    return nth_node(stage, 1);
}

static json_t *part_reservation(struct stage *stage)
{
    return view_reservation(stage, &stage->input->reservation);
}

static json_t *part_old_reservation(struct stage *stage)
{
    return view_reservation(stage, &stage->input->old_reservation);
}

static json_t *part_progname(struct stage *stage)
{
    return json_from_text(stage->input->progname);
}

static json_t *part_argv(struct stage *stage)
{
    json_t *list = json_array();
    VEC_EACH (word, &stage->input->argv)
        json_array_append_new(list, json_from_text(*word));
    return list;
}

static json_t *part_env(struct stage *stage)
{
    return json_from_pairs(&stage->input->env);
}

static json_t *part_pid(struct stage *stage)
{
    return json_integer(stage->input->pid);
}

static json_t *part_management(struct stage *stage)
{
    return json_from_object(&config_change_schema, &stage->input->change);
}

static const struct event_part {
    const char *name;
    unsigned events;
    json_t *(*make)(struct stage *stage);
} parts[] = {
    {"job", JOB_EVENTS, part_job},
    {"job_o", HOOK_ON(HOOK_MODIFYJOB), part_old_job},
    {"src_queue", HOOK_ON(HOOK_MOVEJOB), part_source_queue},
    {"job_list", HOOK_ON(HOOK_EXECHOST_PERIODIC), part_jobs},
    {"vnode_list", HOOK_NODE_EVENTS | HOOK_ON(HOOK_PERIODIC), part_nodes},
    {"vnode", HOOK_ON(HOOK_MODIFYVNODE), part_node},
    {"vnode_o", HOOK_ON(HOOK_MODIFYVNODE), part_old_node},
    {"resv", HOOK_RESERVATION_EVENTS, part_reservation},
    {"resv_o", HOOK_ON(HOOK_MODIFYRESV), part_old_reservation},
    {"progname", HOOK_ON(HOOK_EXECJOB_LAUNCH), part_progname},
    {"argv", HOOK_ON(HOOK_EXECJOB_LAUNCH), part_argv},
    {"env", HOOK_ON(HOOK_EXECJOB_LAUNCH), part_env},
    {"pid", HOOK_ON(HOOK_EXECJOB_ATTACH), part_pid},
    {"management", HOOK_ON(HOOK_MANAGEMENT), part_management},
};

/* An executable gets the variables that need no query. */
static void add_variables(struct stage *stage, json_t *job)
{
    struct error ignored;
    if (job && stage->input->context.size)
        json_object_set_new(job, "Variable_List",
                            view_variables(stage, &stage->input->job, &ignored));
}

json_t *stage_event(struct stage *stage, bool whole)
{
    const struct hook_input *input = stage->input;
    const struct hook *hook = stage->hook;
    const char *here = text_or(input->node, input->server);
    json_t *event = json_pack(
        "{si ss s{so sI sI sb ss so} so so so so}", "version", API_VERSION, "event",
        hook_event_words[input->event], "hook", "name", json_from_text(hook->name), "alarm",
        (json_int_t)hook->alarm, "freq", (json_int_t)hook->freq, "debug", hook->debug, "user",
        stage->as_owner ? "pbsuser" : "pbsadmin", "config_file", json_from_text(stage->config_path),
        "server", json_from_text(input->server), "node", json_from_text(input->node), "requestor",
        json_from_text(text_or(input->requestor.user, input->node ? "pbs_mom" : "PBS_Server")),
        "requestor_host", json_from_text(text_or(input->requestor.host, here)));
    json_t *names = json_array();
    for (const struct event_part *part = parts; part < parts + COUNT_OF(parts); part++) {
        if (stage_is(stage, part->events) && whole)
            json_object_set_new(event, part->name, part->make(stage));
        else if (stage_is(stage, part->events))
            json_array_append_new(names, json_string(part->name));
    }
    if (whole)
        add_variables(stage, json_object_get(event, "job"));
    else
        json_object_set(event, "parts", names);
    json_decref(names);
    return event;
}

static json_t *answer(struct stage *stage, const char *wanted, json_t *message, struct error *err)
{
    for (const struct event_part *part = parts; part < parts + COUNT_OF(parts); part++)
        if (text_equal(wanted, part->name) && stage_is(stage, part->events))
            return part->make(stage);
    return query_answer(stage, wanted, message, err);
}

json_t *stage_hear(struct stage *stage, json_t *message)
{
    const char *wanted = json_text(message, "get");
    const char *missing = json_text(message, "missing");
    struct error err = {0};
    if (json_text(message, "log"))
        stage_log(stage, json_text(message, "log"));
    if (missing && !strings_contain(&stage->result->missing, missing))
        strings_add(&stage->result->missing, missing);
    if (!wanted)
        return NULL;
    json_t *value = answer(stage, wanted, message, &err);
    return value ? json_pack("{so}", "value", value)
                 : json_pack("{so}", "error", json_from_text(err.text));
}
