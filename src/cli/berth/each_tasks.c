#include "cli/berth/each_tasks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hostlist.h"
#include "cli/shared/client.h"
#include "cli/shared/nodes.h"
#include "cli/shared/submission.h"

void task_abandon(struct task *task, const char *result)
{
    struct request request;
    struct reply reply;
    if (task->result)
        return;
    task->result = text_copy(result);
    if (!task->job)
        return;
    request_init(&request, REQUEST_CANCEL);
    VEC_ADD(&request.targets)->id = task->job;
    if (!client_call(&request, &reply))
        text_give(&task->result,
                  text_format("%s, but job %" PRId64 " may run on: cancel it", result, task->job));
    reply_free(&reply);
    request_free(&request);
}

static void abandon_down(struct tasks *tasks, const struct reply *cluster)
{
    VEC_EACH (task, tasks) {
        const struct node *node = node_named(cluster, task->node);
        if (!node || !node->connected || node->halted)
            task_abandon(task, "down");
    }
}

static bool choose_hosts(const char *list, const struct reply *cluster, struct strings *hosts,
                         struct error *err)
{
    if (list && !hostlist_expand(list, hosts, err))
        return false;
    for (size_t i = 0; !list && i < cluster->nodes.count; i++)
        if (!cluster->nodes.items[i].facts.login)
            strings_add(hosts, cluster->nodes.items[i].name);
    hostlist_sort_unique(hosts);
    VEC_EACH (host, hosts)
        if (!node_named(cluster, *host))
            return FAIL(err, ERR_UNKNOWN_NODE, "there is no node '%.80s': berth status lists them",
                        *host);
    return hosts->count ||
           FAIL(err, ERR_USAGE, "there is no node to run on: name some with --hosts");
}

static bool check_cluster(const struct reply *cluster, struct error *err)
{
    if (cluster->role < ROLE_OPERATOR)
        return FAIL(err, ERR_DENIED,
                    "only an operator or a manager may run a task beside other people's jobs");
    return history_life(&cluster->settings) > 0 ||
           FAIL(err, ERR_UNSUPPORTED,
                "the results are read from the job history, which is off: "
                "qmgr -c 'set server job_history_enable=true'");
}

bool tasks_make(const char *hosts, struct tasks *tasks, struct error *err)
{
    struct strings names = {0};
    struct reply cluster;
    bool ok = client_list_cluster(true, &cluster) && check_cluster(&cluster, &cluster.error) &&
              choose_hosts(hosts, &cluster, &names, &cluster.error);
    for (size_t i = 0; ok && i < names.count; i++)
        *VEC_ADD(tasks) = (struct task){text_copy(names.items[i]), .exit_status = UNSET};
    abandon_down(tasks, &cluster);
    *err = cluster.error;
    reply_free(&cluster);
    strings_free(&names);
    return ok;
}

void tasks_free(struct tasks *tasks)
{
    VEC_EACH (task, tasks) {
        free(task->node);
        free(task->result);
        free(task->output);
    }
    VEC_FREE(tasks);
}

bool tasks_check_nodes(struct tasks *tasks, struct error *err)
{
    struct reply cluster;
    bool ok = client_list_cluster(true, &cluster);
    if (ok)
        abandon_down(tasks, &cluster);
    *err = cluster.error;
    reply_free(&cluster);
    return ok;
}

bool task_submit(struct task *task, struct request *request, const struct context *context,
                 struct error *err)
{
    struct reply reply;
    text_set(&request->job.demand.chunks.items[0].host, task->node);
    if (submission_send(request, context, &reply))
        task->job = reply.job_id;
    else
        task->result = text_format("refused: %s", reply.error.text);
    *err = reply.error;
    reply_free(&reply);
    return err->code != ERR_UNREACHABLE && err->code != ERR_STORE;
}

static void take_result(struct task *task, const struct run *run)
{
    bool by_itself = run->outcome == OUTCOME_COMPLETED || run->outcome == OUTCOME_FAILED;
    task->output = text_copy(run->output);
    if (!by_itself || !run->has_status) {
        task->result = text_format("%s%s%s", outcome_words[run->outcome], run->note ? ": " : "",
                                   text_or(run->note, ""));
    } else if (run->exit_signal) {
        task->exit_status = step_exit_status(0, run->exit_signal);
        task->result = text_format("signal %" PRId64, run->exit_signal);
    } else {
        task->exit_status = run->exit_code;
        task->result = text_format("exit %" PRId64, run->exit_code);
    }
}

/* It waits only for a pass, or for the node's jobs to make way. */
static bool will_start(const struct job *job)
{
    return job->reason == REASON_NONE || job->reason == REASON_PREEMPTING;
}

static void follow(struct task *task, const struct job *job)
{
    if (!job) {
        task->result = text_copy("its record has left the history");
    } else if (job->state == JOB_FINISHED) {
        take_result(task, &job->run);
    } else if (job->state == JOB_PENDING && !will_start(job)) {
        char *result = text_format("not started: %s", text_or(job->reason_text, ""));
        task_abandon(task, result);
        free(result);
    }
}

bool tasks_poll(struct tasks *tasks, struct error *err)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_LIST_JOBS);
    object_init(&reply_schema, &reply);
    VEC_EACH (task, tasks)
        if (!task->result)
            VEC_ADD(&request.targets)->id = task->job;
    bool ok = request.targets.count == 0 || client_list_jobs(&request, &reply);
    size_t next = 0; /* both lists are in order of id */
    VEC_EACH (task, tasks) {
        if (!ok || task->result)
            continue;
        bool listed = next < reply.jobs.count && reply.jobs.items[next].id == task->job;
        follow(task, listed ? &reply.jobs.items[next++] : NULL);
    }
    *err = reply.error;
    reply_free(&reply);
    request_free(&request);
    return ok;
}
