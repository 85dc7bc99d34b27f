#include "cli/pbs/pbsdsh_tasks.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/pbs/job_id.h"
#include "cli/shared/client.h"
#include "cli/shared/submission.h"
#include "command/report.h"

#define PROGRAM program_invocation_short_name

/* A task of an array is known to its script only by its index. */
static bool find_task(const char *tasks, struct reply *reply)
{
    int64_t index = UNSET;
    int64_t id = 0;
    number_parse(tasks, &index);
    if (!client_add_tasks(reply->jobs.items[0].id, UNSET, reply))
        return false;
    VEC_EACH (job, &reply->jobs)
        id = job->array.id && job->array.index == index ? job->id : id;
    reply_free(reply);
    return id ? step_find_job(id, reply)
              : FAIL(&reply->error, ERR_JOB_FINISHED, "this task of the array has ended");
}

bool tasks_find_job(struct reply *reply)
{
    struct job_id id = {0};
    object_init(&reply_schema, reply);
    bool ok = job_id_parse(text_or(getenv("PBS_JOBID"), ""), &id)
                  ? step_find_job(id.number, reply) && (!id.tasks || find_task(id.tasks, reply))
                  : FAIL(&reply->error, ERR_USAGE,
                         "not executing under PBS: it starts tasks within a job from qsub, and "
                         "PBS_JOBID names none");
    job_id_free(&id);
    return ok;
}

void tasks_context(struct context *context)
{
    submission_context(context);
    submission_add_variables(context);
}

void tasks_init(struct step_client *client, const struct job *job, const struct context *context,
                const struct strings *hosts)
{
    struct step_demand *demand = &client->step.demand;
    step_client_init(client, job, context);
    text_set(&client->step.name, context->args.count ? basename(context->args.items[0]) : "shell");
    demand->distribution = DISTRIBUTE_ARBITRARY;
    demand->overlap = demand->overcommit = true;
    VEC_EACH (host, hosts)
        strings_add(&demand->hosts, *host);
    client->plan.binding = BIND_NONE;
    client->plan.mpi = PMI_NONE;
    if (job->attended)
        pairs_set(&client->plan.variables, "PBS_ENVIRONMENT", "PBS_INTERACTIVE");
}

int tasks_launch(struct step_client *client)
{
    int number;
    step_client_ask(client, false);
    while ((number = step_client_await(client, NEVER)) == SIGUSR1 || number == SIGUSR2)
        continue;
    if (number)
        return (int)step_exit_status(0, number);
    if (client->error.code) {
        report("%s: %s", PROGRAM, client->error.text);
        return EXIT_FAILURE;
    }
    step_client_launch(client);
    return 0;
}

/* Returns false if the user will wait no longer. */
static bool pass_on(struct step_client *client, int number)
{
    bool ends = number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
    if (number == SIGINT && client->is_hurried)
        return false;
    if (number == SIGTERM && step_term_is_notice())
        return true;
    if (number != SIGTERM)
        step_client_signal(client, number);
    if (ends)
        step_client_stop(client, OUTCOME_CANCELLED, true);
    return true;
}

bool tasks_next(struct step_client *client, struct step_event *event)
{
    while (step_client_next(client, NEVER, event)) {
        if (event->kind != EVENT_INTERRUPT)
            return true;
        client->is_left = !pass_on(client, (int)event->signal);
    }
    return false;
}

int tasks_finish(struct step_client *client)
{
    struct step_event event;
    while (tasks_next(client, &event))
        continue;
    if (step_client_fault(client))
        step_client_note(client, "%s: %s", PROGRAM, step_client_fault(client));
    tasks_next(client, &event);
    return step_client_status(client);
}
