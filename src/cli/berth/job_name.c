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

bool job_check_task(const struct job *job, int64_t index, struct error *err)
{
    return (job_is_array(job) && spans_contain(&job->array.all, index)) ||
           FAIL(err, ERR_UNKNOWN_JOB, "job %" PRId64 " has no task %" PRId64, job->id, index);
}

void jobs_pick_task(const struct jobs *jobs, int64_t index, int64_t *id)
{
    VEC_EACH (job, jobs)
        if (job->array.id && job->array.index == index)
            *id = job->id;
}

static bool find_task(int64_t index, int64_t *id, struct error *err)
{
    struct reply reply;
    bool ok = client_get_job(*id, &reply) &&
              job_check_task(reply.jobs.items, index, &reply.error) &&
              (spans_contain(&reply.jobs.items[0].array.waiting, index) ||
               client_add_tasks(*id, 0, &reply));
    if (ok)
        jobs_pick_task(&reply.jobs, index, id);
    *err = reply.error;
    reply_free(&reply);
    return ok;
}

bool job_name_parse(const char *word, int64_t *id, int64_t *index)
{
    const char *c = word;
    *index = UNSET;
    bool ok = number_scan(&c, id);
    bool underscore = *c == '_';
    c += underscore;
    bool bracket = *c == '[';
    c += bracket;
    if (underscore || bracket)
        ok = ok && (number_scan(&c, index) || bracket);
    ok = ok && bracket == (*c == ']');
    c += ok && bracket;
    return ok && (!*c || *c == '.');
}

bool job_name_resolve(const char *word, int64_t *id, struct error *err)
{
    int64_t index;
    if (!job_name_parse(word, id, &index))
        return FAIL(err, ERR_USAGE, "'%.80s' is not a job: give its number, such as 12 or 12_3",
                    word);
    return index == UNSET || find_task(index, id, err);
}
