/* pbs_rstat: lists reservations. */

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/record.h"
#include "cli/pbs/reservation.h"
#include "cli/pbs/site.h"
#include "cli/shared/client.h"
#include "model/value.h"
#include "notation/pbs_reservation.h"

enum { DAY = 86400 };

struct rstat {
    bool brief, full, summary, is_json;
    bool headed;
    struct listing listing;
};

#define FLAG(field) NULL, OPTION_SETS_FLAG(struct rstat, field), NULL

static const struct option_def defs[] = {
    {'S', FLAG(summary), "a line for each, as by default"},
    {'B', FLAG(brief), "only their ids"},
    {'f', FLAG(full), "every attribute"},
    {'F', FLAG(full)},
    {0, "json", OPTION_SETS_FLAG(struct rstat, is_json), NULL, "the same, as JSON"},
};
static const struct option_table options = OPTION_TABLE(defs);

const struct manual pbs_rstat_manual = {
    "[-B | -f | -S | --json] [resv_id...]",
    "Lists reservations.",
    "pbs_rstat -f R3",
    &options,
    .differences =
        (const char *const[]){
            "A reservation that has ended or is deleted goes at once, and a degraded one moves as "
            "soon as there is room, so there is no state BD and no reserve_retry.",
            "-f adds degraded_because, moved_because and running_jobs, and has no partition or "
            "schedselect, since there is one scheduler.",
            NULL},
};
static const struct syntax syntax = {&pbs_rstat_manual, OPTIONS_ANYWHERE, EXIT_USAGE};

/* The nearer the day, the less is said of it. */
static void format_briefly(int64_t when, int64_t now, char *text, size_t size)
{
    struct tm date;
    struct tm today;
    *text = '\0';
    if (!localtime_r(&(time_t){when}, &date) || !localtime_r(&(time_t){now}, &today))
        return;
    bool same_year = date.tm_year == today.tm_year;
    if (same_year && date.tm_yday == today.tm_yday)
        strftime(text, size, "Today %H:%M", &date);
    else if (when > now && when < now + 6L * DAY)
        strftime(text, size, "%a %H:%M", &date);
    else if (same_year)
        strftime(text, size, "%a %b %d %H:%M", &date);
    else
        strftime(text, size, "%a %b %d %Y %H:%M", &date);
}

static void print_summary(struct rstat *rstat, const struct reservation *reservation,
                          const char *id, int64_t now)
{
    struct buf users = {0};
    struct buf safe = {0};
    char start[32];
    char end[32];
    if (!rstat->headed)
        puts("Resv ID    Queue    User     State             Start / Duration / End              \n"
             "---------------------------------------------------------------------");
    rstat->headed = true;
    strings_join(&reservation->users, ",", &users);
    buf_add_printable(&safe, users.size ? users.data : reservation->owner.user);
    format_briefly(reservation->start, now, start, sizeof start);
    format_briefly(reservation->end, now, end, sizeof end);
    printf("%-10s %-8s %-8.8s %-5s %17s / %" PRId64 " / %-17s\n", id, reservation->queue,
           buf_text(&safe), pbs_reservation_state(reservation)->letters, start,
           reservation->duration, end);
    buf_free(&users);
    buf_free(&safe);
}

static void add_list(json_t *record, const char *name, const struct strings *list)
{
    struct buf text = {0};
    strings_join(list, ",", &text);
    record_take(record, name, &text);
}

static void add_resources(json_t *record, const struct reservation *reservation)
{
    struct resources list = {0};
    struct buf nodes = {0};
    pbs_reservation_resources(reservation, site_resources(), &list);
    VEC_EACH (resource, &list)
        record_resource(record, "Resource_List", resource);
    pbs_list_free(&list);
    pbs_reservation_nodes(reservation, &nodes);
    record_take(record, "resv_nodes", &nodes);
}

static void add_owner(json_t *record, const struct reservation *reservation)
{
    const struct identity *owner = &reservation->owner;
    struct buf text = {0};
    buf_printf(&text, "PBS_O_LOGNAME=%s,PBS_O_HOST=%s", owner->user, owner->host);
    if (reservation->zone)
        buf_printf(&text, ",PBS_TZID=%s", reservation->zone);
    record_take(record, "Variable_List", &text);
    record_text(record, "euser", owner->user);
    record_text(record, "egroup", owner->group);
    record_text(record, "Submit_Host", owner->host);
}

static void add_notes(json_t *record, const struct reservation *reservation)
{
    struct buf text = {0};
    if (reservation->maintenance) {
        attr_format(schema_find(&reservation_schema, "running"), reservation, &text);
        record_take(record, "running_jobs", &text);
    }
    record_text(record, "comment", reservation->comment);
    record_text(record, "degraded_because", reservation->trouble);
    record_text(record, "moved_because", reservation->moved);
}

static json_t *record_of(const struct reservation *reservation, const char *server)
{
    const struct pbs_reservation_state *state = pbs_reservation_state(reservation);
    json_t *record = json_object();
    struct buf owner = {0};
    buf_printf(&owner, "%s@%s", reservation->owner.user, reservation->owner.host);
    record_text(record, "Reserve_Name", text_or(reservation->name, "NULL"));
    record_take(record, "Reserve_Owner", &owner);
    record_text(record, "reserve_state", state->name);
    record_number(record, "reserve_substate", state->substate);
    record_date(record, "reserve_start", reservation->start);
    record_date(record, "reserve_end", reservation->end);
    record_number(record, "reserve_duration", reservation->duration);
    record_text(record, "queue", reservation->queue);
    add_resources(record, reservation);
    add_list(record, "Authorized_Users", &reservation->users);
    add_list(record, "Authorized_Groups", &reservation->groups);
    add_list(record, "Authorized_Hosts", &reservation->origins);
    record_text(record, "server", server);
    record_date(record, "ctime", reservation->created);
    record_date(record, "mtime", reservation->modified);
    add_owner(record, reservation);
    record_text(record, "reserve_rrule", reservation->rule);
    if (reservation->rule)
        record_number(record, "reserve_index", reservation->occurrence);
    record_number(record, "reserve_count",
                  reservation->occurrence + (int64_t)reservation->later.count);
    if (reservation->idle_limit)
        record_duration(record, "delete_idle_time", reservation->idle_limit);
    if (reservation->from_job)
        json_object_set_new(record, "reserve_job",
                            json_sprintf("%" PRId64 ".%s", reservation->from_job, server));
    add_notes(record, reservation);
    return record;
}

static void show(struct rstat *rstat, const struct reservation *reservation,
                 const struct reply *reply)
{
    char *id = text_format("%s.%s", reservation->queue, reply->server);
    if (rstat->full || rstat->is_json)
        listing_add(&rstat->listing, id, record_of(reservation, reply->server));
    else if (rstat->brief)
        printf("Resv ID: %s\n", id);
    else
        print_summary(rstat, reservation, id, reply->now);
    free(id);
}

/* With no id, all. */
static int list(struct rstat *rstat, const char *id, const char *server)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_LIST_RESERVATIONS);
    object_init(&reply_schema, &reply);
    bool ok = (!id || reservation_request(&request, request.kind, id, server, &reply.error)) &&
              client_call(&request, &reply);
    VEC_EACH (reservation, &reply.reservations)
        show(rstat, reservation, &reply);
    int status = ok ? 0 : reservation_report(&reply.error, NULL);
    /* PBS succeeds even so, and scripts that wait for one to go rely on that. */
    if (reply.error.code == ERR_UNKNOWN_RESERVATION)
        status = 0;
    request_free(&request);
    reply_free(&reply);
    return status;
}

static int run(struct rstat *rstat, const struct strings *ids)
{
    struct reply cluster;
    int status = client_list_cluster(false, &cluster) ? 0 : pbs_report(&cluster.error, NULL);
    rstat->listing.cluster = &cluster;
    rstat->listing.form = rstat->is_json ? FORM_JSON : FORM_LINES;
    if (status == 0 && ids->count == 0)
        status = list(rstat, NULL, cluster.server);
    for (size_t i = 0; status == 0 && i < ids->count; i++)
        status = list(rstat, ids->items[i], cluster.server);
    listing_end(&rstat->listing, status == 0);
    reply_free(&cluster);
    return status;
}

int pbs_rstat_main(int argc, char **argv)
{
    struct rstat rstat = {
        .listing = {
            .title = "Resv ID: ", .plural = "Reservations", .indent = "", .unwrapped = true}};
    struct command_line line = {0};
    int status;
    if (usage_parse(&syntax, argc, argv, &rstat, &line, &status))
        status = run(&rstat, &line.operands);
    command_line_free(&line);
    return status;
}
