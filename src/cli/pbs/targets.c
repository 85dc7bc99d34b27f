#include "cli/pbs/targets.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/ranges.h"
#include "base/units.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/shared/client.h"
#include "command/report.h"

static void add_target(struct targets *targets, const char *operand, const char *server,
                       json_t *seen)
{
    struct job_id id;
    bool formed = job_id_parse(operand, &id);
    char *name = job_id_text(&id, server);
    if (!formed) {
        report("%s: illegally formed job identifier: %s", program_invocation_short_name, operand);
        targets->status = EXIT_FAILURE;
    } else if (!job_id_is_local(&id, server)) {
        targets->status = pbs_report(&(struct error){ERR_UNKNOWN_JOB}, name);
    } else if (!json_object_get(seen, name)) {
        json_object_set_new_nocheck(seen, name, json_true());
        *VEC_ADD(&targets->refs) = (struct job_ref){id.number, text_copy(id.tasks)};
        strings_add(&targets->names, name);
    }
    free(name);
    job_id_free(&id);
}

void targets_find(const struct syntax *syntax, const struct strings *operands,
                  struct targets *targets)
{
    struct reply reply;
    if (operands->count == 0) {
        targets->status = usage_fail(syntax, NULL);
        return;
    }
    json_t *seen = json_object();
    if (client_list_cluster(false, &reply))
        VEC_EACH (operand, operands)
            add_target(targets, *operand, reply.server, seen);
    else
        targets->status = pbs_report(&reply.error, NULL);
    targets->server = text_copy(reply.server);
    targets->role = reply.role;
    json_decref(seen);
    reply_free(&reply);
}

void targets_find_after_first(const struct syntax *syntax, const struct strings *operands,
                              struct targets *targets)
{
    struct strings ids = {0};
    if (operands->count)
        ids = (struct strings){operands->items + 1, operands->count - 1};
    targets_find(syntax, &ids, targets);
}

/* `indices` gets what comes before any %. */
static bool read_tasks(const char *text, char **indices, int64_t *limit, struct error *err)
{
    const char *percent = strchrnul(text, '%');
    struct ints tasks = {0};
    *indices = percent > text || !*percent ? mem_copy(text, (size_t)(percent - text)) : NULL;
    bool ok = (!*indices || ranges_parse(*indices, MOST_CHUNKS, &tasks, err)) &&
              (!*percent || (number_parse(percent + 1, limit) && *limit > 0) ||
               FAIL(err, ERR_USAGE, "after %% give the most tasks that may run at once"));
    VEC_FREE(&tasks);
    return ok;
}

/* So that a mistaken -t never acts on the whole of a job. */
static bool check_array(const struct job_ref *ref, struct error *err)
{
    struct reply reply;
    bool ok = client_get_job(ref->id, &reply) &&
              ((!ref->tasks && job_is_array(reply.jobs.items)) ||
               FAIL(&reply.error, ERR_USAGE, "-t is for a whole array: name one, as 12[]"));
    *err = reply.error;
    reply_free(&reply);
    return ok;
}

static bool set_limit(struct targets *targets, size_t index, int64_t limit)
{
    struct request request;
    request_init(&request, REQUEST_ALTER);
    request.job.array_limit = limit;
    strings_add(&request.changed, "array_limit");
    bool ok = targets_send(&request, targets, index, 1);
    request_free(&request);
    return ok;
}

static bool narrow(struct targets *targets, size_t index, const char *indices, int64_t limit)
{
    struct job_ref *ref = &targets->refs.items[index];
    struct error err;
    if (!check_array(ref, &err)) {
        targets_fail(targets, index, &err);
        return false;
    }
    if (limit && !set_limit(targets, index, limit))
        return false;
    text_set(&ref->tasks, indices);
    text_give(&targets->names.items[index],
              text_format("%" PRId64 "[%s].%s", ref->id, text_or(indices, ""), targets->server));
    return true;
}

void targets_find_tasks(const struct syntax *syntax, const struct command_line *line,
                        struct targets *targets)
{
    const char *text = usage_value(line, 't');
    char *indices = NULL;
    int64_t limit = 0;
    struct error err;
    if (text && !read_tasks(text, &indices, &limit, &err))
        targets->status = usage_fail(syntax, err.text);
    else
        targets_find(syntax, &line->operands, targets);
    for (size_t i = text ? targets->refs.count : 0; i-- > 0;) {
        if (narrow(targets, i, indices, limit))
            continue;
        free(targets->refs.items[i].tasks);
        free(targets->names.items[i]);
        VEC_REMOVE(&targets->refs, i);
        VEC_REMOVE(&targets->names, i);
    }
    free(indices);
}

void targets_free(struct targets *targets)
{
    VEC_EACH (ref, &targets->refs)
        free(ref->tasks);
    VEC_FREE(&targets->refs);
    strings_free(&targets->names);
    free(targets->server);
}

void targets_fail(struct targets *targets, size_t index, const struct error *err)
{
    targets->status = pbs_report(err, targets->names.items[index]);
}

bool targets_send(struct request *request, struct targets *targets, size_t first, size_t count)
{
    struct reply reply;
    request->targets = (struct job_refs){targets->refs.items + first, count};
    bool ok = client_call(request, &reply);
    request->targets = (struct job_refs){0};
    if (!ok)
        targets->status = pbs_report(&reply.error, NULL);
    VEC_EACH (failure, &reply.failures) {
        pbs_name_subject(&failure->error);
        if ((size_t)failure->target < count)
            targets_fail(targets, first + (size_t)failure->target, &failure->error);
        ok = false;
    }
    reply_free(&reply);
    return ok;
}
