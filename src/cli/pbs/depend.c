#include "cli/pbs/depend.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/limits.h"
#include "base/ranges.h"
#include "base/units.h"
#include "cli/pbs/job_id.h"
#include "cli/shared/client.h"

static const struct type {
    const char *word;
    const char *torque_word; /* for a whole array */
    enum dependency_kind kind;
} types[] = {
    {"after", "afterstartarray", DEPEND_AFTER},
    {"afterok", "afterokarray", DEPEND_AFTER_OK},
    {"afternotok", "afternotokarray", DEPEND_AFTER_NOT_OK},
    {"afterany", "afteranyarray", DEPEND_AFTER_ANY},
    {"before", "beforestartarray", DEPEND_BEFORE},
    {"beforeok", "beforeokarray", DEPEND_BEFORE_OK},
    {"beforenotok", "beforenotokarray", DEPEND_BEFORE_NOT_OK},
    {"beforeany", "beforeanyarray", DEPEND_BEFORE_ANY},
    {"runone", "runone", DEPEND_RUN_ONE},
};

static const struct type *find_type(const char *word, struct error *err)
{
    struct suggestion near = {.word = word};
    for (const struct type *type = types; type < types + COUNT_OF(types); type++) {
        if (strcasecmp(type->word, word) == 0 || strcasecmp(type->torque_word, word) == 0)
            return type;
        suggestion_offer(&near, type->word);
    }
    error_set(err, ERR_USAGE, "", "'%.80s' is not a type of dependency: try %s", word,
              text_or(near.best, "after, afterok, afternotok, afterany, beforeok, on or runone"));
    return NULL;
}

static bool add_job(enum dependency_kind kind, const char *text, struct dependencies *depend,
                    struct strings *servers, struct error *err)
{
    struct job_id id;
    struct ints tasks = {0};
    bool ok = job_id_parse(text, &id) ||
              FAIL(err, ERR_USAGE, "'%.80s' is not a job's id: write 12, 12[] or 12[3]", text);
    if (ok && id.tasks)
        ok = ranges_parse(id.tasks, MOST_NAMED_TASKS, &tasks, err) ||
             FAIL(err, ERR_USAGE, "%s: name fewer tasks, or the whole array", err->text);
    else
        *VEC_ADD(&tasks) = UNSET;
    VEC_EACH (task, &tasks)
        *VEC_ADD(&depend->list) = (struct dependency){kind, id.number, *task};
    if (id.server && !strings_contain(servers, id.server))
        strings_add(servers, id.server);
    VEC_FREE(&tasks);
    job_id_free(&id);
    return ok;
}

static bool add_clause(const struct strings *fields, struct dependencies *depend,
                       struct strings *servers, struct error *err)
{
    const char *word = fields->count ? fields->items[0] : "";
    if (strcasecmp(word, "on") == 0)
        return (fields->count == 2 && number_parse(fields->items[1], &depend->awaited) &&
                depend->awaited > 0) ||
               FAIL(err, ERR_USAGE, "give the number of jobs that will come before it, as in on:2");
    const struct type *type = find_type(word, err);
    bool ok = type && (fields->count > 1 ||
                       FAIL(err, ERR_USAGE, "name a job, as in depend=%s:12", type->word));
    for (size_t i = 1; ok && i < fields->count; i++)
        ok = add_job(type->kind, fields->items[i], depend, servers, err);
    return ok;
}

bool depend_parse(const char *text, struct dependencies *depend, struct strings *servers,
                  struct error *err)
{
    struct strings clauses = {0};
    bool ok = true;
    object_free(&dependencies_schema, depend);
    strings_free(servers);
    strings_split(&clauses, text, ",");
    depend->must_have_run = depend->cancel_on_failure = clauses.count > 0;
    VEC_EACH (clause, &clauses) {
        struct strings fields = {0};
        strings_split(&fields, *clause, ":");
        ok = ok && add_clause(&fields, depend, servers, err);
        strings_free(&fields);
    }
    strings_free(&clauses);
    return ok;
}

bool depend_check_servers(const struct strings *servers, const char *server, struct error *err)
{
    VEC_EACH (name, servers)
        if (!server_is_named(*name, server))
            return FAIL(err, ERR_BAD_DEPENDENCY,
                        "a job can depend only on jobs of this server, %s, not of '%.80s'", server,
                        *name);
    return true;
}

bool depend_holds(const struct job *job)
{
    return job->state == JOB_PENDING && dependencies_status(&job->depend) != DEPEND_MET;
}

/* The list as it is being written. Neighbours of one kind share its word. */
struct writer {
    struct buf text;
    const char *server;
    const char *word;
};

static void write_item(struct writer *writer, enum dependency_kind kind, char *id)
{
    const char *word = schema_find(&dependency_schema, "kind")->words[kind];
    if (word != writer->word) {
        buf_separate(&writer->text, ",");
        buf_add_text(&writer->text, word);
    }
    if (id)
        buf_printf(&writer->text, ":%s@%s", id, writer->server);
    writer->word = word;
    free(id);
}

static char *name_target(const struct dependency *dependency, const char *server)
{
    if (dependency->task != UNSET)
        return text_format("%" PRId64 "[%" PRId64 "].%s", dependency->job, dependency->task,
                           server);
    const struct job_id id = {dependency->job, dependency->on_array};
    return id.number ? job_id_text(&id, server) : NULL;
}

/* A before* dependency is shown from the after* that it gave the other job. */
static bool is_shown(const struct dependency *dependency)
{
    return dependency->status != DEPEND_MET &&
           (dependency_blocks(dependency->kind) || dependency->kind == DEPEND_RUN_ONE);
}

static void write_mirror(struct writer *writer, const struct job *job, const struct job *other)
{
    VEC_EACH (dependency, &other->depend.list)
        if (dependency->job == job->id && dependency->kind <= DEPEND_AFTER_ANY &&
            dependency->task == UNSET && dependency->status == DEPEND_UNMET &&
            other->state != JOB_FINISHED)
            write_item(writer, DEPEND_BEFORE + dependency->kind, pbs_job_id(other, writer->server));
}

void depend_format(const struct job *job, const char *server, struct buf *out)
{
    struct writer writer = {.server = server};
    struct request request;
    struct reply others;
    request_init(&request, REQUEST_LIST_JOBS);
    object_init(&reply_schema, &others);
    VEC_EACH (id, &job->depend.dependents)
        VEC_ADD(&request.targets)->id = *id;
    if (request.targets.count)
        client_list_jobs(&request, &others);
    VEC_EACH (dependency, &job->depend.list)
        if (is_shown(dependency))
            write_item(&writer, dependency->kind, name_target(dependency, server));
    VEC_EACH (other, &others.jobs)
        write_mirror(&writer, job, other);
    if (job->depend.awaited)
        buf_printf(&writer.text, "%son:%" PRId64, writer.text.size ? "," : "", job->depend.awaited);
    buf_add_text(out, writer.text.data);
    buf_free(&writer.text);
    request_free(&request);
    reply_free(&others);
}
