#include "hooks/queries.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/home.h"
#include "cli/pbs/cluster_record.h"
#include "cli/pbs/job_walk.h"
#include "cli/shared/client.h"
#include "hooks/views.h"
#include "notation/pbs_job.h"

/* One listing serves the whole run. */
static const struct reply *cluster(struct stage *stage, bool with_nodes, struct error *err)
{
    if (!stage->cluster.server || (with_nodes && !stage->has_nodes)) {
        reply_free(&stage->cluster);
        stage->has_nodes = client_list_cluster(with_nodes, &stage->cluster) && with_nodes;
    }
    *err = stage->cluster.error;
    return err->code ? NULL : &stage->cluster;
}

static json_t *get_server(struct stage *stage, const char *name, struct error *err)
{
    const struct reply *reply = cluster(stage, false, err);
    return reply ? view_record(record_of_server(&reply->settings)) : NULL;
}

static json_t *get_queues(struct stage *stage, const char *name, struct error *err)
{
    const struct reply *reply = cluster(stage, false, err);
    if (!reply)
        return NULL;
    json_t *all = json_object();
    VEC_EACH (queue, &reply->queues)
        if (!name || text_equal(name, queue->name))
            json_object_set_new(all, queue->name, view_record(record_of_queue(queue)));
    return all;
}

static json_t *get_nodes(struct stage *stage, const char *name, struct error *err)
{
    const struct reply *reply = cluster(stage, true, err);
    if (!reply)
        return NULL;
    json_t *all = json_object();
    VEC_EACH (node, &reply->nodes)
        if (!name || text_equal(name, node->name))
            json_object_set_new(all, node->name, view_node(stage, node));
    return all;
}

static json_t *get_reservations(struct stage *stage, const char *name, struct error *err)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_LIST_RESERVATIONS);
    json_t *all = client_call(&request, &reply) ? json_object() : NULL;
    VEC_EACH (reservation, &reply.reservations) {
        json_t *view = view_reservation(stage, reservation);
        json_object_set_new(all, json_text(view, "resvid"), view);
    }
    *err = reply.error;
    reply_free(&reply);
    request_free(&request);
    return all;
}

struct gathering {
    struct stage *stage;
    json_t *all;
};

static void gather(void *state, const struct job *job, const struct reply *reply)
{
    struct gathering *gathering = state;
    json_t *view = view_job(gathering->stage, job);
    if (gathering->stage->as_owner)
        json_object_del(view, "Submit_arguments");
    json_object_set_new(gathering->all, json_text(view, "id"), view);
}

static json_t *get_jobs(struct stage *stage, const char *name, struct error *err)
{
    struct gathering gathering = {stage, json_object()};
    struct walk walk = {gather, &gathering, .history = name != NULL};
    struct job_id id = {0};
    bool known = name && job_id_parse(name, &id) && job_id_is_local(&id, stage->input->server);
    bool ok = !name ? walk_all(&walk, err)
                    : !known || walk_named(&walk, &id, err) || err->code == ERR_UNKNOWN_JOB;
    job_id_free(&id);
    if (!ok)
        json_decref(gathering.all);
    return ok ? gathering.all : NULL;
}

static json_t *get_variables(struct stage *stage, const char *name, struct error *err)
{
    if (!name)
        return view_variables(stage, &stage->input->job, err);
    struct job job;
    struct job_id id;
    object_init(&job_schema, &job);
    bool found = (job_id_parse(name, &id) || FAIL(err, ERR_UNKNOWN_JOB, "that is no job's id")) &&
                 walk_fetch(&(struct job_ref){id.number, id.tasks}, &job, err);
    json_t *view = found ? view_variables(stage, &job, err) : NULL;
    object_free(&job_schema, &job);
    job_id_free(&id);
    return view;
}

static json_t *get_type(struct stage *stage, const char *name, struct error *err)
{
    const struct resource_def *def =
        resource_def_named(&stage->input->resources, text_or(name, ""));
    json_t *seen = json_object_get(stage->types, text_or(name, ""));
    if (!def && !seen)
        def = resource_def_named(&stage->cluster.resources, text_or(name, ""));
    return def ? json_string(view_type(def->type)) : seen ? json_incref(seen) : json_null();
}

/* When an event is tried on the server, the set also has the values that a node is not sent. */
static bool is_sent(const struct stage *stage, const char *name)
{
    const struct resource_def *def = resource_def_named(&stage->input->resources, name);
    return !stage->input->node || !def || def->flag & RESOURCE_TO_HOOKS;
}

/* Of the event's job, or of that one in its job_list. */
static bool load_stored(struct stage *stage, const char *job, struct error *err)
{
    const struct hook_input *input = stage->input;
    const char *path = job ? pairs_get(&input->values_paths, job) : input->values_path;
    if (path && path == stage->stored_path)
        return true;
    object_free(&value_set_schema, &stage->stored);
    bool ok = !path || value_set_await(path, &stage->stored, err);
    stage->stored_path = ok ? path : NULL;
    return ok;
}

static json_t *get_stored(struct stage *stage, const char *name, struct error *err)
{
    if (!load_stored(stage, name, err))
        return NULL;
    json_t *all = json_object();
    VEC_EACH (entry, &stage->stored.entries)
        if (is_sent(stage, entry->name))
            json_object_set_new(all, entry->name, json_from_text(entry->hash ? NULL : entry->text));
    return all;
}

static json_t *get_value(struct stage *stage, const char *name, struct error *err)
{
    const char *slash = strchr(text_or(name, ""), '/');
    char *job = slash ? mem_copy(name, (size_t)(slash - name)) : NULL;
    bool loaded = load_stored(stage, job, err);
    free(job);
    if (!loaded)
        return NULL;
    const struct value_entry *entry =
        value_set_find(&stage->stored, slash ? slash + 1 : text_or(name, ""));
    struct buf text = {0};
    if (!entry || !is_sent(stage, entry->name))
        return json_null();
    json_t *value = NULL;
    if (value_read(stage->stored_path, entry, &text, err) &&
        !(value = json_stringn(buf_text(&text), text.size)))
        value = json_from_text(buf_text(&text));
    buf_free(&text);
    return value;
}

static json_t *get_places(struct stage *stage, const char *name, struct error *err)
{
    char *home = home_find();
    char *commands = program_folder();
    json_t *places =
        json_pack("{soso}", "home", json_from_text(home), "commands", json_from_text(commands));
    free(commands);
    free(home);
    return places;
}

static const struct query {
    const char *wanted;
    json_t *(*get)(struct stage *stage, const char *name, struct error *err);
} queries[] = {
    {"server", get_server}, {"queues", get_queues},      {"vnodes", get_nodes},
    {"jobs", get_jobs},     {"resvs", get_reservations}, {"variables", get_variables},
    {"type", get_type},     {"stored", get_stored},      {"value", get_value},
    {"places", get_places},
};

json_t *query_answer(struct stage *stage, const char *wanted, json_t *message, struct error *err)
{
    for (const struct query *query = queries; query < queries + COUNT_OF(queries); query++)
        if (text_equal(wanted, query->wanted))
            return query->get(stage, json_text(message, "name"), err);
    error_set(err, ERR_USAGE, "", "there is no '%.80s' to get in this event", wanted);
    return NULL;
}
