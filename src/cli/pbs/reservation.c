#include "cli/pbs/reservation.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/record.h"
#include "cli/pbs/values.h"
#include "cli/shared/client.h"
#include "command/report.h"

bool reservation_request(struct request *request, enum request_kind kind, const char *id,
                         const char *server, struct error *err)
{
    size_t size = *id && strchr("RSM", *id) ? 1 + strspn(id + 1, "0123456789") : 0;
    bool has_server = size > 1 && (id[size] == '.' || id[size] == '@');
    request->kind = kind;
    text_give(&request->reservation.queue, has_server ? mem_copy(id, size) : text_copy(id));
    return !has_server || server_is_named(id + size + 1, server) ||
           FAIL(err, ERR_UNKNOWN_RESERVATION, "it is another server's: this one is %s", server);
}

static const struct {
    enum error_code code;
    int status;
    const char *subject; /* NULL: any */
    const char *words;
} wordings[] = {
    {ERR_BAD_TIME, 238, NULL, "Bad time specification(s)"},
    {ERR_UNKNOWN_RESERVATION, 236, NULL, "Unknown Reservation Id"},
    {ERR_BUSY, 74, NULL, "Reservation not empty"},
    {ERR_BAD_RULE, 31, "zone", "Unrecognized PBS_TZID environment variable"},
    {ERR_BAD_RULE, 26, "duration",
     "Recurrence duration cannot exceed the time between occurrences"},
    {ERR_BAD_RULE, 30, NULL, "Undefined iCalendar syntax. A valid COUNT or UNTIL is required"},
};

int reservation_report(const struct error *err, const char *object)
{
    const char *program = program_invocation_short_name;
    if (err->code == ERR_UNKNOWN_NODE || err->code == ERR_EXISTS) {
        report("%s: %s: %s\n%s: %s", program,
               err->code == ERR_EXISTS ? "Duplicate host" : "Host with resources not found",
               err->subject, program, err->text);
        return EXIT_USAGE;
    }
    for (size_t i = 0; i < COUNT_OF(wordings); i++) {
        if (wordings[i].code != err->code ||
            (wordings[i].subject && !text_equal(wordings[i].subject, err->subject)))
            continue;
        report("%s: %s%s%s", program, wordings[i].words, object ? " " : "", text_or(object, ""));
        if (err->code != ERR_UNKNOWN_RESERVATION)
            report("%s: %s", program, err->text);
        return wordings[i].status;
    }
    return pbs_report(err, object);
}

void reservation_id_of_job(const struct job *job, json_t *known, struct buf *out)
{
    const char *queue = text_or(job->queue, "");
    bool may_be_one = *queue && strchr("RSM", *queue) && isdigit((unsigned char)queue[1]);
    if (!job->reservation && !may_be_one)
        return;
    char *key = text_format("reservation %s", text_or(job->reservation, queue));
    if (!json_object_get(known, key)) {
        struct request request;
        struct reply reply;
        request_init(&request, REQUEST_LIST_RESERVATIONS);
        request.reservation.queue = text_copy(text_or(job->reservation, queue));
        bool found = client_call(&request, &reply) && reply.reservations.count &&
                     (job->reservation || text_equal(reply.reservations.items[0].queue, queue));
        json_object_set_new_nocheck(
            known, key,
            found ? json_sprintf("%s.%s", reply.reservations.items[0].queue, reply.server)
                  : json_null());
        request_free(&request);
        reply_free(&reply);
    }
    buf_add_text(out, json_string_value(json_object_get(known, key)));
    free(key);
}

static const char *fate_of(const struct hit_job *job, enum overlap running)
{
    if (job->is_kept)
        return "an admin has suspended it, and it stays so";
    if (running == OVERLAP_PREEMPT)
        return job->can_go
                   ? "it is preempted as the window opens"
                   : "its preemption order has no way for it to leave, and so it is left to run";
    if (running != OVERLAP_REQUEUE && running != OVERLAP_REQUEUE_NOW)
        return "it is left to run";
    if (!job->can_go)
        return "it is not rerunnable, and so is left to run";
    return running == OVERLAP_REQUEUE ? "it is requeued as the window opens"
                                      : "it is requeued at once";
}

static void describe_job(const struct hit_job *job, const struct reply *reply, struct buf *out)
{
    if (job->array_id)
        buf_printf(out, "job %" PRId64 "[%" PRId64 "]", job->array_id, job->array_index);
    else
        buf_printf(out, "job %" PRId64, job->id);
    buf_printf(out, ".%s of %s on ", reply->server, job->user);
    hostlist_format(&job->nodes, out);
    buf_add_text(out, job->end ? " may run until " : " has no walltime");
    if (job->end)
        pbs_date_format(job->end, out);
    buf_printf(out, ": %s", fate_of(job, reply->reservations.items[0].running));
}

static void describe_reservation(const struct reservation *other, const struct reply *reply,
                                 bool dry_run, struct buf *out)
{
    buf_printf(out, "reservation %s.%s of %s ", other->queue, reply->server, other->owner.user);
    if (dry_run)
        buf_add_text(out, "overlaps: it moves to other nodes if it can, or else is degraded");
    else if (other->trouble)
        buf_printf(out, "is degraded: %s", other->trouble);
    else
        buf_add_text(out, "has moved to other nodes");
}

static void say(struct buf *line, bool dry_run)
{
    if (dry_run)
        print_line("  ", buf_text(line));
    else
        report("%s: %s", program_invocation_short_name, buf_text(line));
    buf_clear(line);
}

static void print_plan(const struct reservation *reservation)
{
    struct strings hosts = {0};
    struct buf line = {0};
    VEC_EACH (part, &reservation->parts)
        strings_add(&hosts, part->node);
    hostlist_format(&hosts, &line);
    buf_add_text(&line, " from ");
    pbs_date_format(reservation->start, &line);
    buf_add_text(&line, " until ");
    pbs_date_format(reservation->end, &line);
    if (reservation->later.count)
        buf_printf(&line, ", the first of %zu occurrences", reservation->later.count + 1);
    print_line("Dry run, so nothing was changed. It would have ", buf_text(&line));
    strings_free(&hosts);
    buf_free(&line);
}

static void print_cost(const struct impact *impact, int64_t now)
{
    struct buf line = {0};
    printf("Idle core-hours while draining: %.2f, less any that short jobs fill\n",
           (double)impact->idle / 3600);
    if (impact->clear_start)
        pbs_date_format(impact->clear_start, &line);
    else
        buf_add_text(&line, "none, since a job has no walltime");
    buf_add_text(&line, impact->clear_start == now ? " (now)" : NULL);
    print_line("Earliest start that hits nothing: ", buf_text(&line));
    buf_free(&line);
}

/* Says what maintenance hits: on standard error, or in full on standard output for a dry run. */
static void print_impact(const struct reply *reply, bool dry_run)
{
    const struct impact *impact = &reply->impact;
    struct buf line = {0};
    /* The answer to a retry has only the id. */
    if (reply->reservations.count == 0)
        return;
    if (dry_run)
        print_plan(reply->reservations.items);
    if (!reply->reservations.items[0].maintenance)
        return;
    if (dry_run)
        printf("Jobs hit: %zu\n", impact->jobs.count);
    VEC_EACH (job, &impact->jobs) {
        describe_job(job, reply, &line);
        say(&line, dry_run);
    }
    if (dry_run)
        printf("Reservations hit: %zu\n", impact->reservations.count);
    VEC_EACH (other, &impact->reservations) {
        describe_reservation(other, reply, dry_run, &line);
        say(&line, dry_run);
    }
    if (dry_run)
        print_cost(impact, reply->now);
    buf_free(&line);
}

/* With -I, scripts read DENIED and expect success. */
int reservation_conclude(const struct reservation_draft *draft, const struct reply *reply)
{
    bool dry_run = draft->request.dry_run;
    if (reply->error.code == ERR_NONE) {
        print_impact(reply, dry_run);
        return 0;
    }
    if (reply->error.code != ERR_NO_ROOM)
        return reservation_report(&reply->error, NULL);
    report("%s: %s", program_invocation_short_name, reply->error.text);
    return draft->waits && !dry_run ? 0 : EXIT_FAILURE;
}
