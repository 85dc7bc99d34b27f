#include "model/deadline.h"

int64_t deadline_expiry(const struct job *job)
{
    bool waits = job->state == JOB_PENDING && (!job_is_array(job) || job->array.waiting.count);
    int64_t least = job->min_walltime ? job->min_walltime : MAX_OF(job->walltime, 1);
    return job->deadline && waits ? job->deadline - least + 1 : INT64_MAX;
}

bool deadline_was_missed(const struct job *job)
{
    return job->state == JOB_FINISHED && text_equal(job->run.note, DEADLINE_NOTE);
}

int64_t deadline_walltime(const struct job *job, int64_t now)
{
    int64_t left = MAX_OF(job->deadline - now, 1);
    return job->deadline && (!job->walltime || job->walltime > left) ? left : job->walltime;
}
