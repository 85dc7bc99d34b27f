#include "cli/slurm/reservation.h"

#include <inttypes.h>
#include <strings.h>

#include "base/hostlist.h"
#include "cli/shared/client.h"
#include "cli/slurm/program.h"
#include "cli/slurm/times.h"

static const char *const repeats[][2] = {
    {"HOURLY", "FREQ=HOURLY"},
    {"DAILY", "FREQ=DAILY"},
    {"WEEKDAY", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"},
    {"WEEKEND", "FREQ=WEEKLY;BYDAY=SA,SU"},
    {"WEEKLY", "FREQ=WEEKLY"},
};

const char *reservation_rule_of(const char *flag)
{
    for (size_t i = 0; i < COUNT_OF(repeats); i++)
        if (strcasecmp(flag, repeats[i][0]) == 0)
            return repeats[i][1];
    return NULL;
}

bool reservations_fetch(const char *name, struct reply *reply)
{
    struct request request;
    request_init(&request, REQUEST_LIST_RESERVATIONS);
    request.reservation.queue = text_copy(name);
    bool ok = client_call(&request, reply);
    for (size_t i = reply->reservations.count; i-- > 0;) {
        if (reply->reservations.items[i].state != RESERVATION_CLOSING)
            continue;
        object_free(&reservation_schema, &reply->reservations.items[i]);
        VEC_REMOVE(&reply->reservations, i);
    }
    request_free(&request);
    return ok && (!name || reply->reservations.count ||
                  FAIL(&reply->error, ERR_UNKNOWN_RESERVATION, "reservation %.80s is over", name));
}

static void add_nodes(const struct reservation *reservation, struct buf *out)
{
    struct strings hosts = {0};
    VEC_EACH (part, &reservation->parts)
        strings_add(&hosts, part->node);
    hostlist_sort(&hosts);
    hostlist_format(&hosts, out);
    strings_free(&hosts);
}

static void add_flag(bool is_set, const char *name, struct strings *flags)
{
    if (is_set)
        strings_add(flags, name);
}

static void add_flags(const struct reservation *reservation, struct buf *out)
{
    bool maintenance = reservation->maintenance;
    bool names_all = reservation->all_hosts || pairs_get(&reservation->spellings, "all_nodes");
    struct strings flags = {0};
    add_flag(maintenance, "MAINT", &flags);
    add_flag(maintenance ? reservation->running != OVERLAP_REFUSE : reservation->ignore_jobs,
             "IGNORE_JOBS", &flags);
    for (size_t i = 0; i < COUNT_OF(repeats); i++)
        add_flag(text_equal(reservation->rule, repeats[i][1]), repeats[i][0], &flags);
    add_flag(maintenance || reservation->demand.required_hosts.count, "SPEC_NODES", &flags);
    add_flag(names_all, "ALL_NODES", &flags);
    strings_join(&flags, ",", out);
    if (reservation->idle_limit) {
        buf_add_text(out, flags.count ? ",PURGE_COMP=" : "PURGE_COMP=");
        span_format(reservation->idle_limit, out);
    }
    strings_free(&flags);
}

static void add_text(const char *name, const char *text, struct buf *out)
{
    buf_printf(out, "%s=", name);
    buf_add_printable(out, text && *text ? text : "(null)");
}

/* A list that only refuses ends in a *, which Slurm leaves unsaid. */
static void add_list(const char *name, const struct strings *list, struct buf *out)
{
    struct strings said = *list;
    struct buf text = {0};
    said.count -= said.count > 1 && text_equal(said.items[said.count - 1], "*");
    strings_join(&said, ",", &text);
    add_text(name, buf_text(&text), out);
    buf_free(&text);
}

static void add_licenses(const struct demand *demand, struct buf *out)
{
    struct buf text = {0};
    VEC_EACH (resource, &demand->resources) {
        buf_separate(&text, ",");
        buf_printf(&text, "%s:%s", resource->name, resource->text);
    }
    add_text(" Licenses", buf_text(&text), out);
    buf_free(&text);
}

static const char *state_of(const struct reservation *reservation)
{
    return reservation->state == RESERVATION_OPEN ? "ACTIVE" : "INACTIVE";
}

static void format(const struct reservation *reservation, const char *gap, struct buf *out)
{
    int64_t cpus = reservation_cpus(reservation);
    add_text("ReservationName", reservation_label(reservation), out);
    buf_add_text(out, " StartTime=");
    date_format(reservation->start, out);
    buf_add_text(out, " EndTime=");
    date_format(reservation->end, out);
    buf_add_text(out, " Duration=");
    span_format(reservation->duration, out);
    buf_printf(out, "%sNodes=", gap);
    add_nodes(reservation, out);
    buf_printf(out, " NodeCnt=%zu CoreCnt=%" PRId64, reservation->parts.count, cpus);
    add_text(" Features", reservation->demand.constraint, out);
    add_text(" PartitionName", reservation->partition, out);
    buf_add_text(out, " Flags=");
    add_flags(reservation, out);
    buf_printf(out, "%sTRES=cpu=%" PRId64 "%s", gap, cpus, gap);
    add_list("Users", &reservation->users, out);
    add_list(" Groups", &reservation->groups, out);
    add_list(" Accounts", &reservation->accounts, out);
    add_licenses(&reservation->demand, out);
    buf_printf(out, " State=%s BurstBuffer=(null) Watts=n/a%sMaxStartDelay=(null)",
               state_of(reservation), gap);
    buf_add_text(out, reservation->comment ? gap : NULL);
    if (reservation->comment)
        add_text("Comment", reservation->comment, out);
    buf_add_text(out, reservation->trouble ? gap : NULL);
    if (reservation->trouble)
        add_text("Degraded", reservation->trouble, out);
}

int reservations_show(const struct scontrol *scontrol, const char *name)
{
    struct reply reply;
    struct buf text = {0};
    int status = !reservations_fetch(name, &reply);
    if (reply.error.code == ERR_UNKNOWN_RESERVATION) {
        say_not_found("Reservation", name);
    } else if (status) {
        complain_of_refusal("slurm_load_reservations error: ", &reply.error);
    } else if (reply.reservations.count == 0 && !scontrol->quiet) {
        puts("No reservations in the system");
    }
    VEC_EACH (reservation, &reply.reservations) {
        format(reservation, scontrol->style.one_line ? " " : "\n   ", &text);
        printf("%s\n%s", buf_text(&text), scontrol->style.one_line ? "" : "\n");
        buf_clear(&text);
    }
    buf_free(&text);
    reply_free(&reply);
    return status;
}

static void print_row(const struct reservation *reservation)
{
    struct buf cells[5] = {0};
    buf_add_printable(&cells[0], reservation_label(reservation));
    date_format(reservation->start, &cells[1]);
    date_format(reservation->end, &cells[2]);
    span_format(reservation->duration, &cells[3]);
    add_nodes(reservation, &cells[4]);
    printf("%-9s  %8s  %19s  %19s  %11s  %s\n", buf_text(&cells[0]), state_of(reservation),
           buf_text(&cells[1]), buf_text(&cells[2]), buf_text(&cells[3]), buf_text(&cells[4]));
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        buf_free(&cells[i]);
}

int reservations_list(bool with_titles)
{
    struct reply reply;
    int status = reservations_fetch(NULL, &reply)
                     ? 0
                     : complain_of_refusal("slurm_load_reservations: ", &reply.error);
    if (with_titles && reply.reservations.count)
        puts(
            "RESV_NAME     STATE           START_TIME             END_TIME     DURATION  NODELIST");
    VEC_EACH (reservation, &reply.reservations)
        print_row(reservation);
    reply_free(&reply);
    return status;
}
