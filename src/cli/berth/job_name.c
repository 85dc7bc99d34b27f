#include "cli/berth/job_name.h"

#include <inttypes.h>

#include "base/units.h"
#include "cli/shared/client.h"

char *job_name(const struct job *job)
{
    if (job->array.id)
        return text_format("%" PRId64 "_%" PRId64, job->array.id, job->array.index);
    return text_format("%" PRId64 "%s", job->id, job_is_array(job) ? "_[]" : "");
}

/* A task that was run again has several records, of which the last counts. */
static bool find_task(int64_t index, int64_t *id, struct error *err)
{
    struct reply reply;
    bool ok = client_get_job(*id, &reply);
    bool waits = ok && spans_contain(&reply.jobs.items[0].array.waiting, index);
    if (ok &&
        !(job_is_array(reply.jobs.items) && spans_contain(&reply.jobs.items[0].array.all, index)))
        ok =
            FAIL(&reply.error, ERR_UNKNOWN_JOB, "job %" PRId64 " has no task %" PRId64, *id, index);
    ok = ok && (waits || client_add_tasks(*id, 0, &reply));
    VEC_EACH (job, &reply.jobs)
        if (ok && job->array.id && job->array.index == index)
            *id = job->id;
    *err = reply.error;
    reply_free(&reply);
    return ok;
}

bool job_name_resolve(const char *word, int64_t *id, struct error *err)
{
    const char *c = word;
    int64_t index = UNSET;
    bool ok = number_scan(&c, id);
    bool underscore = *c == '_';
    c += underscore;
    bool bracket = *c == '[';
    c += bracket;
    if (underscore || bracket)
        ok = ok && (number_scan(&c, &index) || bracket);
    ok = ok && bracket == (*c == ']');
    c += ok && bracket;
    if (!ok || (*c && *c != '.'))
        return FAIL(err, ERR_USAGE, "'%.80s' is not a job: give its number, such as 12 or 12_3",
                    word);
    return index == UNSET || find_task(index, id, err);
}
