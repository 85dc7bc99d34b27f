/* The loop of a step's client. */

#include "cli/shared/step_traffic.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/shared/interrupts.h"

void step_node_activate(struct step_client *client, size_t index)
{
    if (!client->nodes[index].is_active)
        *VEC_ADD(&client->active) = (int64_t)index;
    client->nodes[index].is_active = true;
}

void step_put_for_all(struct step_client *client, const struct message *message)
{
    for (size_t i = 0; i < client->node_count; i++)
        stream_put(&client->nodes[i].stream, message);
    client->sweep_at = 0;
}

void step_client_signal(struct step_client *client, int number)
{
    struct message message;
    object_init(&message_schema, &message);
    message.kind = MESSAGE_SIGNAL;
    message.signal = number;
    step_put_for_all(client, &message);
}

void step_client_stop(struct step_client *client, enum outcome outcome, bool hurried)
{
    struct message message;
    object_init(&message_schema, &message);
    message.kind = MESSAGE_STOP;
    message.outcome = outcome;
    if (!client->is_stopped)
        step_put_for_all(client, &message);
    client->is_stopped = true;
    client->is_hurried |= hurried;
}

void step_client_launch(struct step_client *client)
{
    struct message message;
    bool pty = client->plan.pty;
    signal(SIGPIPE, SIG_IGN);
    if (pty)
        interrupts_catch((const int[]){SIGWINCH, 0});
    printer_init(&client->printer, client->fds[STDOUT_FILENO], client->fds[STDERR_FILENO]);
    for (size_t i = 0; i < COUNT_OF(client->lines); i++)
        client->lines[i] = (struct step_lines){client->step.tasks, client->label && !pty,
                                               client->unbuffered || pty};
    client->hub = pmi_hub_new(client->node_count, (size_t)client->step.tasks);
    text_give(&client->plan.mpi_key, step_random_key());
    step_input_start(client);
    step_plan_lay_out(&client->plan, &client->step);
    object_init(&message_schema, &message);
    message.kind = MESSAGE_PLAN;
    message.plan = client->plan;
    step_put_for_all(client, &message);
}

static void kill_for(struct step_client *client, const char *cause, int status)
{
    if (client->is_stopped)
        return;
    step_client_note(client, "%s: error: %s", program_invocation_short_name, cause);
    client->own_status = status;
    step_client_signal(client, SIGKILL);
    step_client_stop(client, OUTCOME_FAILED, false);
}

/* Ranks that a stop has ended are no fault, and the others may be saving their work. */
static void heed_hub(struct step_client *client)
{
    const struct pmi_verdict *verdict = pmi_hub_verdict(client->hub);
    if (verdict && !client->is_stopped_elsewhere)
        kill_for(client, verdict->text, verdict->status);
}

static void take_pmi(struct step_client *client, size_t index)
{
    struct message message;
    while (stream_take(&client->nodes[index].stream, LANE_PMI, &message)) {
        pmi_hub_hear(client->hub, index, message.data.data, message.data.size);
        object_free(&message_schema, &message);
        client->sweep_at = 0;
    }
}

static void put_pmi(struct step_client *client, size_t index)
{
    struct stream *stream = &client->nodes[index].stream;
    const char *bytes;
    size_t size;
    while (stream_has_room(stream, LANE_PMI) &&
           (size = pmi_hub_output(client->hub, index, &bytes))) {
        size = MIN_OF(size, STREAM_PIECE);
        stream_put_data(stream, MESSAGE_PMI, UNSET, bytes, size);
        pmi_hub_sent(client->hub, index, size);
    }
}

static bool note_exit(struct step_client *client, size_t index, const struct message *message)
{
    if (message->task < 0 || message->task >= client->step.tasks)
        return false;
    struct step_task *task = &client->tasks[message->task];
    int64_t status = step_exit_status(message->exit_code, message->signal);
    if (task->has_ended || task->node != index)
        return false;
    task->has_ended = true;
    task->has_failed = status != 0;
    client->tasks_left--;
    client->nodes[index].tasks_left--;
    if (status > step_exit_status(client->step.exit_code, client->step.exit_signal)) {
        client->step.exit_code = message->exit_code;
        client->step.exit_signal = message->signal;
    }
    pmi_hub_task_ended(client->hub, (size_t)message->task, (int)status);
    return true;
}

static bool take_event(struct step_client *client, size_t index, struct step_event *event)
{
    struct message message;
    bool found = false;
    while (!found && stream_take(&client->nodes[index].stream, LANE_CONTROL, &message)) {
        *event = (struct step_event){
            .node = client->step.parts.items[index].node,
            .task = message.task,
            .exit_code = message.exit_code,
            .signal = message.signal,
            .outcome = message.outcome,
        };
        found = true;
        if (message.kind == MESSAGE_STARTED) {
            event->kind = EVENT_STARTED;
            client->nodes_started++;
        } else if (message.kind == MESSAGE_EXIT) {
            event->kind = EVENT_EXIT;
            found = note_exit(client, index, &message);
        } else {
            event->kind = EVENT_STOPPING;
            found = message.kind == MESSAGE_STOPPING;
            client->is_stopped_elsewhere |= found;
        }
        object_free(&message_schema, &message);
    }
    return found;
}

static void speak(struct step_client *client, size_t index, int64_t now)
{
    struct buf unsent = {0};
    put_pmi(client, index);
    int64_t due = stream_speak(&client->nodes[index].stream, now,
                               client->tie.is_answered ? &client->tie.out : &unsent);
    client->sweep_at = MIN_OF(client->sweep_at, due);
    buf_free(&unsent);
}

/* Takes what the active nodes have sent, as far as the first event. A node whose output finds no
 * room stays active, and goes ahead of those that were served. */
static bool serve_nodes(struct step_client *client, struct step_event *event)
{
    struct ints *active = &client->active;
    int64_t now = clock_steady_ms();
    size_t kept = 0;
    size_t next = 0;
    bool found = false;
    if (now >= client->sweep_at) {
        client->sweep_at = NEVER;
        for (size_t i = 0; i < client->node_count; i++)
            step_node_activate(client, i);
    }
    for (; next < active->count; next++) {
        size_t index = (size_t)active->items[next];
        struct step_node *node = &client->nodes[index];
        bool was_served = printer_has_room(&client->printer);
        bool is_drained = step_output_take(client, node);
        take_pmi(client, index);
        if ((found = take_event(client, index, event)))
            break;
        if (node->stream.is_broken)
            kill_for(client, "a node sent a message that cannot be read", 1);
        speak(client, index, now);
        node->is_active = !is_drained && !was_served;
        if (node->is_active)
            active->items[kept++] = (int64_t)index;
        else if (!is_drained)
            step_node_activate(client, index);
    }
    while (next < active->count)
        active->items[kept++] = active->items[next++];
    active->count = kept;
    return found;
}

static bool take_interrupt(struct step_client *client, struct step_event *event)
{
    int number;
    while ((number = interrupts_take()) == SIGWINCH)
        step_input_resize(client);
    *event = (struct step_event){EVENT_INTERRUPT, .signal = number};
    return number != 0;
}

bool step_client_next(struct step_client *client, int64_t deadline, struct step_event *event)
{
    while (!client->is_left && !serve_nodes(client, event)) {
        heed_hub(client);
        if (take_interrupt(client, event))
            return true;
        if (clock_steady_ms() >= deadline) {
            event->kind = EVENT_DEADLINE;
            return true;
        }
        bool is_drained = client->phase == STEP_OVER && !client->active.count;
        int64_t wake_at = MIN_OF(deadline, client->sweep_at);
        if (is_drained)
            step_output_finish(client);
        int blocked = step_output_write(client, &wake_at);
        if (is_drained && blocked < 0)
            return false;
        struct pollfd polls[] = {{blocked, POLLOUT}, {step_input_wanted(client, &wake_at), POLLIN}};
        ties_wait(polls, COUNT_OF(polls), client->active.count && blocked < 0 ? 0 : wake_at);
        if (polls[1].revents)
            step_input_read(client);
    }
    return !client->is_left;
}
