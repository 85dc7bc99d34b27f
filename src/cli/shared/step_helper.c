#include "cli/shared/step_helper.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/shared/step_client.h"
#include "cli/shared/submission.h"
#include "command/report.h"

static bool ends_it(int64_t number)
{
    return number == SIGINT || number == SIGHUP || number == SIGQUIT ||
           (number == SIGTERM && !step_term_is_notice());
}

/* Hanging up cancels it. */
static int see_through(struct step_client *client, const char *name)
{
    struct step_event event;
    int number;
    step_client_ask(client, false);
    while ((number = step_client_await(client, NEVER)))
        if (ends_it(number))
            return (int)step_exit_status(0, number);
    if (client->error.code) {
        report("%s: error: %s", name, client->error.text);
        return 1;
    }
    step_client_launch(client);
    while (step_client_next(client, NEVER, &event))
        if (event.kind == EVENT_INTERRUPT && ends_it(event.signal))
            return (int)step_exit_status(0, event.signal);
    if (step_client_fault(client))
        report("%s: error: %s", name, step_client_fault(client));
    return step_client_status(client);
}

int step_helper_run(const struct job *job, const struct strings *hosts, const struct strings *words,
                    int input)
{
    struct step_client client;
    struct step_demand *demand = &client.step.demand;
    struct context context;
    submission_context(&context);
    step_client_init(&client, job, &context);
    object_free(&context_schema, &context);
    text_set(&client.step.name, words->items[0]);
    demand->distribution = DISTRIBUTE_ARBITRARY;
    demand->overlap = demand->overcommit = true;
    VEC_EACH (host, hosts)
        strings_add(&demand->hosts, *host);
    VEC_EACH (word, words)
        strings_add(&client.plan.context.args, *word);
    text_set(&client.plan.workdir, "/");
    client.plan.binding = BIND_NONE;
    client.plan.mpi = PMI_NONE;
    client.plan.input.kind = input < 0 ? ROUTE_NONE : ROUTE_CLIENT;
    client.fds[STDIN_FILENO] = input;
    int status = see_through(&client, words->items[0]);
    step_client_free(&client);
    return status;
}

static bool find_step(int64_t id, struct reply *found)
{
    const struct job *job = found->jobs.items;
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_LIST_STEPS);
    VEC_ADD(&request.targets)->id = job->id;
    request.step_filter = (struct step_filter){job->id, job->run.number, id - 1};
    const struct step *step = client_call(&request, &reply) ? reply.steps.items : NULL;
    found->error = reply.error;
    if (step && step->id == id && !step->ended)
        object_copy(&step_schema, VEC_ADD(&found->steps), step);
    else if (!reply.error.code)
        error_set(&found->error, ERR_UNKNOWN_STEP, "",
                  "job %" PRId64 " has no running step %" PRId64 ": squeue -s lists them", job->id,
                  id);
    reply_free(&reply);
    request_free(&request);
    return found->steps.count;
}

bool step_helper_find(const char *name, struct reply *reply)
{
    const char *c = name;
    int64_t id;
    int64_t step = UNSET;
    if (!number_scan(&c, &id) || (*c && (*c++ != '.' || !number_scan(&c, &step) || *c))) {
        object_init(&reply_schema, reply);
        return FAIL(&reply->error, ERR_USAGE,
                    "'%.80s' is not JOB or JOB.STEP, in numbers; squeue -o %%A gives a task's",
                    name);
    }
    if (!step_find_job(id, reply))
        return false;
    if (reply->jobs.items[0].state != JOB_RUNNING)
        return FAIL(&reply->error, ERR_JOB_STATE, "job %" PRId64 " is not running", id);
    return step == UNSET || find_step(step, reply);
}
