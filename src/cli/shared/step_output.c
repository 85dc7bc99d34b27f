/* The tasks' output and the client's own messages, on their way to the printer. */

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "cli/shared/step_traffic.h"
#include "cli/shared/terminal.h"

enum { HURRIED_PATIENCE_MS = 2000 };

void step_client_note(struct step_client *client, const char *format, ...)
{
    struct buf line = {0};
    va_list args;
    /* In a local pipeline too, nothing is said when the reader leaves. */
    if (client->own_status == step_exit_status(0, SIGPIPE))
        return;
    va_start(args, format);
    buf_vprintf(&line, format, args);
    va_end(args);
    buf_add_printable(&client->printer.text, buf_text(&line));
    buf_add_text(&client->printer.text, terminal_is_raw() ? "\r\n" : "\n");
    printer_mark(&client->printer, SINK_NOTES);
    buf_free(&line);
}

static void print_node_lines(struct step_client *client, const struct buf *text)
{
    struct strings lines = {0};
    strings_split(&lines, buf_text(text), "\n");
    strings_remove(&lines, "");
    VEC_EACH (line, &lines)
        step_client_note(client, "%s", *line);
    strings_free(&lines);
}

static void print(struct step_client *client, const struct message *message)
{
    enum sink_kind sink = message->kind == MESSAGE_OUTPUT ? SINK_OUTPUT : SINK_ERROR;
    if (message->task == UNSET) {
        print_node_lines(client, &message->data);
    } else if (message->task >= 0 && message->task < client->step.tasks) {
        step_lines_add(&client->lines[sink], message->task, message->data.data, message->data.size,
                       &client->printer.text);
        printer_mark(&client->printer, sink);
    }
}

bool step_output_take(struct step_client *client, struct step_node *node)
{
    struct message message;
    while (printer_has_room(&client->printer)) {
        if (!stream_take(&node->stream, LANE_DATA, &message))
            return true;
        print(client, &message);
        object_free(&message_schema, &message);
    }
    return false;
}

/* With nobody left to read, the tasks end as they would in a local pipeline. After any other
 * failure they go on, since their other work may be worth having. */
static void answer_failure(struct step_client *client, int cause)
{
    if (cause == EPIPE && !client->is_stopped) {
        client->own_status = (int)step_exit_status(0, SIGPIPE);
        step_client_signal(client, SIGPIPE);
        step_client_stop(client, OUTCOME_CANCELLED, true);
    } else if (cause != EPIPE && cause != ECANCELED) {
        step_client_note(client, "%s: error: cannot write the output: %s",
                         program_invocation_short_name, strerror(cause));
    }
}

int step_output_write(struct step_client *client, int64_t *deadline)
{
    struct printer *printer = &client->printer;
    size_t before = printer->written;
    int blocked = printer_write(printer);
    for (int sink = SINK_OUTPUT; sink <= SINK_ERROR; sink++) {
        if (printer->sinks[sink].failure && !client->told_of_sink[sink]) {
            client->told_of_sink[sink] = true;
            answer_failure(client, printer->sinks[sink].failure);
            blocked = printer_write(printer);
            *deadline = 0;
        }
    }
    if (blocked < 0 || !client->is_hurried) {
        client->stalled_at = 0;
        return blocked;
    }
    int64_t now = clock_steady_ms();
    if (!client->stalled_at || printer->written != before)
        client->stalled_at = now;
    if (now - client->stalled_at >= HURRIED_PATIENCE_MS)
        printer_abandon(printer);
    *deadline = MIN_OF(*deadline, client->stalled_at + HURRIED_PATIENCE_MS);
    return blocked;
}

void step_output_finish(struct step_client *client)
{
    for (int sink = SINK_OUTPUT; sink <= SINK_ERROR; sink++) {
        step_lines_finish(&client->lines[sink], &client->printer.text);
        printer_mark(&client->printer, (enum sink_kind)sink);
    }
}
