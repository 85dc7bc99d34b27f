/* The client's standard input and terminal, on their way to the tasks. */

#include <errno.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/shared/step_traffic.h"
#include "cli/shared/terminal.h"

enum { FOREGROUND_CHECK_MS = 250 };

bool step_client_use_terminal(struct step_client *client)
{
    struct step_plan *plan = &client->plan;
    struct termios settings = {0};
    plan->pty = terminal_size(&plan->rows, &plan->columns);
    if (plan->pty && tcgetattr(STDIN_FILENO, &settings) == 0)
        buf_add(&plan->termios, &settings, sizeof settings);
    return plan->pty;
}

void step_input_start(struct step_client *client)
{
    const struct step_plan *plan = &client->plan;
    int64_t only = plan->pty ? 0 : plan->input.task;
    client->has_input = plan->pty || plan->input.kind == ROUTE_CLIENT;
    for (size_t i = 0; i < client->node_count; i++)
        client->nodes[i].reads_input =
            only == UNSET || spans_contain(&client->step.parts.items[i].tasks, only);
    if (!plan->pty)
        return;
    /* The window may have changed while the job waited. */
    terminal_size(&client->plan.rows, &client->plan.columns);
    terminal_make_raw();
}

static bool takes_input(const struct step_node *node)
{
    return node->reads_input && node->tasks_left;
}

int step_input_wanted(const struct step_client *client, int64_t *deadline)
{
    bool has_reader = false;
    if (!client->has_input || client->phase != STEP_PLACED)
        return -1;
    for (size_t i = 0; i < client->node_count; i++) {
        const struct step_node *node = &client->nodes[i];
        if (takes_input(node) && !stream_has_room(&node->stream, LANE_DATA))
            return -1;
        has_reader = has_reader || takes_input(node);
    }
    if (has_reader && client->fds[STDIN_FILENO] == STDIN_FILENO && terminal_is_elsewhere()) {
        /* Nothing tells a running process that it has come to the foreground. */
        *deadline = MIN_OF(*deadline, clock_steady_ms() + FOREGROUND_CHECK_MS);
        return -1;
    }
    return has_reader ? client->fds[STDIN_FILENO] : -1;
}

void step_input_read(struct step_client *client)
{
    char bytes[STREAM_PIECE];
    /* Stopped and put in the background since it began to wait. */
    if (client->fds[STDIN_FILENO] == STDIN_FILENO && terminal_is_elsewhere())
        return;
    ssize_t got = read(client->fds[STDIN_FILENO], bytes, sizeof bytes);
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return;
    /* The last two come from a terminal that has gone, and from nohup's input. */
    if (got < 0 && errno != EIO && errno != EBADF)
        step_client_note(client, "%s: error: cannot read the input: %s",
                         program_invocation_short_name, strerror(errno));
    client->has_input = got > 0;
    for (size_t i = 0; i < client->node_count; i++) {
        if (!takes_input(&client->nodes[i]))
            continue;
        stream_put_data(&client->nodes[i].stream, MESSAGE_INPUT, UNSET, bytes,
                        (size_t)MAX_OF(got, 0));
        step_node_activate(client, i);
    }
    /* A raw terminal has no end but its loss, of which only the session's leader hears. */
    if (client->plan.pty && !client->has_input)
        step_client_stop(client, OUTCOME_CANCELLED, true);
}

void step_input_resize(struct step_client *client)
{
    struct message message;
    object_init(&message_schema, &message);
    message.kind = MESSAGE_RESIZE;
    if (client->plan.pty && terminal_size(&message.rows, &message.columns))
        step_put_for_all(client, &message);
}
