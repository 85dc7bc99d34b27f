#include "sim/history.h"

#include "cli/shared/client.h"

static void drop_derived(const struct schema *schema, void *object)
{
    ATTR_EACH (attr, schema)
        if (attr->flags & ATTR_DERIVED)
            attr_reset(attr, object);
}

static void lift_access_lists(struct job_rules *rules)
{
    rules->acl_user_enable = rules->acl_group_enable = rules->acl_host_enable = false;
}

/* These jobs were let in and were run, whatever happens to be closed or down today. */
static void open_cluster(struct workload *workload)
{
    struct reply *cluster = &workload->cluster;
    drop_derived(&settings_schema, &cluster->settings);
    lift_access_lists(&cluster->settings.rules);
    cluster->settings.scheduling = true;
    strings_free(&cluster->settings.operators);
    VEC_EACH (queue, &cluster->queues) {
        drop_derived(&queue_schema, queue);
        lift_access_lists(&queue->rules);
        queue->enabled = queue->started = true;
        queue->from_route_only = false;
    }
    VEC_EACH (node, &cluster->nodes) {
        drop_derived(&node_schema, node);
        node->offline = node->halted = false;
        workload->procs += node_cpus(node);
    }
}

/* When it became free to start, which stands in for its holds and dependencies. No record says when
 * an array's cap let a task go, and all at once would flood the replay. */
static int64_t freed_at(const struct job *job)
{
    int64_t eligible = MAX_OF(job->eligible, job->submitted);
    return job->array.id && job->array_limit ? job->run.started
                                             : MIN_OF(eligible, job->run.started);
}

static void add_arrival(struct workload *workload, const struct job *job)
{
    const struct run *run = &job->run;
    *VEC_ADD(&workload->arrivals) = (struct arrival){
        .id = job->id,
        .submit = freed_at(job),
        .run = MAX_OF(run->ended - run->started, 1),
        .estimate = job->min_walltime ? job->max_walltime : job->walltime,
        .procs = job_amount(job, "ncpus"),
        .user = job->owner.uid,
        .order = job->position,
        .record = job,
    };
    /* An operator may have given the job what its owner could not ask for. */
    if (!strings_contain(&workload->cluster.settings.operators, job->owner.user))
        strings_add(&workload->cluster.settings.operators, job->owner.user);
}

static bool fetch(int64_t seconds, struct workload *workload, struct error *err)
{
    struct request request;
    if (!client_list_cluster(true, &workload->cluster)) {
        *err = workload->cluster.error;
        return false;
    }
    request_init(&request, REQUEST_LIST_JOBS);
    request.filter.finished_since = seconds ? MAX_OF(workload->cluster.now - seconds, 0) : 0;
    bool ok = client_list_jobs(&request, &workload->history);
    *err = workload->history.error;
    request_free(&request);
    return ok;
}

bool history_read(int64_t seconds, struct workload *workload, struct error *err)
{
    if (!fetch(seconds, workload, err))
        return false;
    workload->name = text_format("History of %s", workload->cluster.server);
    open_cluster(workload);
    VEC_EACH (job, &workload->history.jobs) {
        if (job->state != JOB_FINISHED || job_is_array(job))
            continue;
        if (job->run.parts.count)
            add_arrival(workload, job);
        else
            workload->skipped++;
    }
    workload_sort(workload);
    return workload->arrivals.count ||
           FAIL(err, ERR_UNKNOWN_JOB, "no job has run to its end%s: there is nothing to replay",
                seconds ? " in that time" : " here yet");
}

void history_add_actual(const struct workload *workload, struct schedules *schedules)
{
    struct schedule *schedule = schedules_add(schedules, workload);
    struct stay *stay = schedule->stays;
    schedule->label = text_copy("actual");
    VEC_EACH (job, &workload->arrivals) {
        int64_t start = job->record->run.started;
        *stay++ = (struct stay){start, start + job->run, job->procs};
    }
}
