#include "cli/berth/logs_far.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/pbs/pbsdsh_tasks.h"
#include "cli/shared/submission.h"

enum { TAKE_EVERY_MS = 50, PIPE_SIZE = 1 << 20, KILLED = 128 };

/* See agent/stage_output.h for the spool. */
static const char script[] =
    "file=$1 from=$2\n"
    "for spool in /var/tmp/berth.$3.*.$4; do [ -O \"$spool\" ] && file=$spool from=$5; done\n"
    "shift 5; exec tail -c \"+$from\" \"$@\" -- \"$file\"";

static void compose(const struct far_reading *reading, struct context *context)
{
    const struct job *job = reading->job;
    struct strings *args = &context->args;
    submission_context(context);
    strings_add(&context->env, "PATH=/usr/bin:/bin");
    strings_split(args, "/bin/sh -c", " ");
    strings_add(args, script);
    strings_add(args, "berth-logs");
    strings_add(args, reading->path);
    strings_give(args, text_format("%" PRId64, reading->file_offset + 1));
    strings_give(args, text_format("%" PRId64 ".%" PRId64, job->id, job->run.number));
    strings_add(args, reading->is_error ? "ER" : "OU");
    strings_give(args, text_format("%" PRId64, reading->spool_offset + 1));
    if (reading->follow)
        strings_split(args, "-f -s0.1", " ");
}

static bool ends_us(int64_t number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

static bool judge(const struct step_client *client, struct error *err)
{
    int status = step_client_status(client);
    if (client->error.code)
        *err = client->error;
    else if (status > KILLED || (status && client->is_stopped_elsewhere) ||
             (step_client_fault(client) && client->step.outcome != OUTCOME_LAUNCH_FAILED))
        error_set(err, ERR_JOB_FINISHED, "", "the reading was cut short");
    else if (status)
        error_set(err, ERR_SYSTEM, "", "%s", text_or(step_client_fault(client), ""));
    return !client->error.code && !status;
}

static bool carry(struct step_client *client, const struct far_reading *reading, int fd,
                  int *signal_number, struct error *err)
{
    struct step_event event;
    step_client_ask(client, true);
    while ((*signal_number = step_client_await(client, NEVER)))
        if (ends_us(*signal_number))
            return false;
    if (client->error.code)
        return judge(client, err);
    step_client_launch(client);
    client->printer.sinks[SINK_NOTES] = client->printer.sinks[SINK_ERROR];
    while (step_client_next(client, clock_steady_ms() + TAKE_EVERY_MS, &event)) {
        if (event.kind == EVENT_INTERRUPT && ends_us(event.signal))
            *signal_number = (int)event.signal;
        if (*signal_number || !reading->take(reading->context, fd, err))
            return false;
    }
    return reading->take(reading->context, fd, err) && judge(client, err);
}

static void add_complaint(int fd, struct error *err)
{
    char text[sizeof err->text] = "";
    if (err->code == ERR_SYSTEM && !*err->text && read(fd, text, sizeof text - 1) >= 0)
        error_set(err, ERR_SYSTEM, "", "%.*s", (int)strcspn(text, "\n"), text);
}

/* The step's output comes through a pipe, so that it can be counted. Its errors are held back,
 * since the end of the job, which kills it, is not one. */
bool far_read(const struct far_reading *reading, struct error *err)
{
    struct step_client client;
    struct context context;
    struct strings hosts = {0};
    int signal_number = 0;
    int ends[2];
    int complaints[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0 || pipe2(complaints, O_CLOEXEC | O_NONBLOCK) != 0)
        return FAIL_ERRNO(err, "cannot make a pipe");
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
    compose(reading, &context);
    strings_add(&hosts, reading->job->run.parts.items[0].node);
    tasks_init(&client, reading->job, &context, &hosts);
    text_set(&client.step.name, "berth-logs");
    client.plan.workdir = text_copy("/");
    client.plan.input.kind = ROUTE_NONE;
    client.fds[STDOUT_FILENO] = ends[1];
    client.fds[STDERR_FILENO] = complaints[1];
    client.unbuffered = true;
    bool ok = carry(&client, reading, ends[0], &signal_number, err);
    step_client_free(&client);
    if (!ok && !signal_number)
        add_complaint(complaints[0], err);
    close(complaints[0]);
    close(ends[0]);
    object_free(&context_schema, &context);
    strings_free(&hosts);
    for (int number = 1; number <= SIGTERM; number++)
        if (ends_us(number))
            signal(number, SIG_DFL);
    if (signal_number)
        raise(signal_number);
    return ok;
}
