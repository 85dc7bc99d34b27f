/* A step's record at the server: asking for it, rejoining it, and how it ended. */

#include "cli/shared/step_client.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/shared/client.h"
#include "cli/shared/interrupts.h"
#include "cli/shared/step_traffic.h"
#include "cli/shared/terminal.h"
#include "command/report.h"

enum { FIND_PAUSE_MS = 500 };

char *step_random_key(void)
{
    uint64_t halves[2] = {(uint64_t)getpid(), (uint64_t)clock_wall_ms()};
    while (getrandom(halves, sizeof halves, 0) < 0 && errno == EINTR)
        continue;
    return text_format("%016" PRIx64 "%016" PRIx64, halves[0], halves[1]);
}

static void make_nodes(struct step_client *client)
{
    const struct step *step = &client->step;
    client->node_count = step->parts.count;
    client->nodes = mem_alloc(client->node_count, sizeof *client->nodes);
    client->tasks = mem_alloc((size_t)step->tasks, sizeof *client->tasks);
    client->tasks_left = step->tasks;
    for (size_t i = 0; i < client->node_count; i++) {
        const struct spans *tasks = &step->parts.items[i].tasks;
        struct stream_address address = {step->job, step->run, step->id, (int64_t)i};
        stream_init(&client->nodes[i].stream, address, (int64_t)client->node_count);
        client->nodes[i].tasks_left = spans_size(tasks);
        VEC_EACH (span, tasks)
            for (int64_t task = span->first; task <= span->last; task += span->step)
                client->tasks[task].node = (uint32_t)i;
    }
}

static void take_place(struct step_client *client)
{
    struct request *request = &client->tie.request;
    request->kind = REQUEST_REJOIN_STEP;
    request->step.run = client->step.run;
    request->step.id = client->step.id;
    client->phase = STEP_PLACED;
    make_nodes(client);
}

static void hear_reply(struct tie *tie, struct reply *reply)
{
    struct step_client *client = CONTAINER_OF(tie, struct step_client, tie);
    const struct step *step = reply->steps.items;
    client->error = reply->error;
    client->sweep_at = 0;
    /* The parts are kept from the first reply, since events point at their names. */
    if (step && client->phase == STEP_ASKED) {
        object_free(&step_schema, &client->step);
        object_copy(&step_schema, &client->step, step);
        take_place(client);
    } else if (step) {
        client->step.outcome = step->outcome;
        text_set(&client->step.note, step->note);
        for (size_t i = 0; i < client->node_count; i++)
            stream_reconnect(&client->nodes[i].stream);
    }
    if (step && !step->ended)
        return;
    client->phase = STEP_OVER;
    if (client->error.code != ERR_NO_ROOM)
        tie_close(tie);
}

static void hear_stream(struct tie *tie, const struct frame *frame)
{
    struct step_client *client = CONTAINER_OF(tie, struct step_client, tie);
    struct stream_frame piece;
    struct error err;
    if (frame_decode(frame, FRAME_STREAM, &piece, &err) &&
        (size_t)piece.address.index < client->node_count) {
        stream_hear(&client->nodes[piece.address.index].stream, &piece);
        step_node_activate(client, (size_t)piece.address.index);
    }
    object_free(&stream_frame_schema, &piece);
}

void step_fill_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

void step_catch_signals(void)
{
    interrupts_catch((const int[]){SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, 0});
}

bool step_term_is_notice(void)
{
    const char *path = getenv("BERTH_NOTICE");
    return path && access(path, F_OK) == 0;
}

void step_client_init(struct step_client *client, const struct job *job,
                      const struct context *context)
{
    *client = (struct step_client){
        .fds = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO},
        .tie = {.on_reply = hear_reply, .on_stream = hear_stream},
    };
    request_init(&client->tie.request, REQUEST_START_STEP);
    object_init(&step_schema, &client->step);
    object_init(&step_plan_schema, &client->plan);
    object_copy(&context_schema, &client->plan.context, context);
    client->step.job = job->id;
    client->step.key = step_random_key();
    step_catch_signals();
}

void step_client_free(struct step_client *client)
{
    terminal_restore();
    tie_free(&client->tie);
    step_output_finish(client);
    printer_free(&client->printer);
    for (size_t i = 0; i < client->node_count; i++)
        stream_free(&client->nodes[i].stream);
    for (size_t i = 0; i < COUNT_OF(client->fds); i++)
        if (client->fds[i] > STDERR_FILENO)
            close(client->fds[i]);
    if (client->hub)
        pmi_hub_free(client->hub);
    free(client->nodes);
    free(client->tasks);
    VEC_FREE(&client->active);
    object_free(&step_schema, &client->step);
    object_free(&step_plan_schema, &client->plan);
}

void step_client_ask(struct step_client *client, bool immediate)
{
    struct request *request = &client->tie.request;
    object_free(&step_schema, &request->step);
    object_copy(&step_schema, &request->step, &client->step);
    request->immediate = immediate;
    client->phase = STEP_ASKED;
    client->error = (struct error){0};
    tie_ask(&client->tie);
}

int step_client_await(struct step_client *client, int64_t deadline)
{
    int number = 0;
    while (client->phase == STEP_ASKED && clock_steady_ms() < deadline &&
           !(number = interrupts_take()))
        ties_wait(NULL, 0, deadline);
    return number;
}

const char *step_client_fault(const struct step_client *client)
{
    if (client->tasks && !client->tasks_left)
        return NULL;
    if (client->error.code)
        return client->error.text;
    if (client->step.outcome == OUTCOME_NODE_FAILED)
        return text_or(client->step.note, "a node failed");
    return text_or(client->step.note, "it was stopped before all its tasks were seen to end");
}

int step_client_status(const struct step_client *client)
{
    int status = (int)step_exit_status(client->step.exit_code, client->step.exit_signal);
    const struct sink *sinks = client->printer.sinks;
    if (client->own_status)
        return client->own_status;
    bool failed =
        step_client_fault(client) || sinks[SINK_OUTPUT].failure || sinks[SINK_ERROR].failure;
    return status ? status : failed;
}

bool step_find_job(int64_t id, struct reply *reply)
{
    bool is_patient = getenv("BERTH_PART") && tie_patience_ms() == NEVER;
    for (bool told = false; !client_get_job(id, reply); told = true) {
        if (!is_patient || reply->error.code != ERR_UNREACHABLE)
            return false;
        if (!told)
            report("%s: cannot reach the server; still trying", program_invocation_short_name);
        reply_free(reply);
        poll(NULL, 0, FIND_PAUSE_MS);
    }
    return true;
}
