/* The accounting records of reservations. */

#include <stdlib.h>

#include "notation/pbs_reservation.h"
#include "server/accounting.h"
#include "server/accounting_line.h"

static void add_period(const struct reservation *reservation, bool in_full, struct buf *lines)
{
    struct buf nodes = {0};
    line_number(lines, "start", reservation->start);
    line_number(lines, "end", reservation->end);
    if (in_full)
        line_number(lines, "duration", reservation->duration);
    pbs_reservation_nodes(reservation, &nodes);
    line_notation(lines, "nodes", &nodes);
}

static void add_list(const char *name, const struct strings *items, struct buf *lines)
{
    struct buf text = {0};
    strings_join(items, ",", &text);
    line_text(lines, name, text.data);
    buf_free(&text);
}

static void add_description(const struct effect *news, struct buf *lines)
{
    const struct reservation *reservation = news->object;
    struct resources asked = {0};
    line_identity(lines, "owner", reservation->owner.user, reservation->owner.host);
    line_text(lines, "name", reservation->name);
    line_text(lines, "queue", reservation->queue);
    line_number(lines, "ctime", reservation->created);
    add_period(reservation, true, lines);
    add_list("Authorized_Users", &reservation->users, lines);
    add_list("Authorized_Groups", &reservation->groups, lines);
    pbs_reservation_resources(reservation, news->resources, &asked);
    line_resources(lines, "Resource_List", &asked);
}

static void add_requestor(const struct effect *news, struct buf *lines)
{
    const struct reservation *reservation = news->object;
    enum reservation_news what = news->reservation_news;
    bool by_owner =
        what == RESERVATION_ASKED || (what == RESERVATION_CONFIRMED && reservation->maintenance);
    const struct identity *by = by_owner ? &reservation->owner : &reservation->changed_by;
    if (by_owner || (what == RESERVATION_DELETED && by->user))
        line_identity(lines, "requestor", by->user, by->host);
    else
        line_identity(lines, "requestor", what == RESERVATION_ENDED ? "root" : "Scheduler",
                      news->settings->name);
}

void accounting_record_reservation(const struct effect *news, struct buf *lines)
{
    static const char types[] = {
        [RESERVATION_ASKED] = 'U', [RESERVATION_DENIED] = 'K', [RESERVATION_CONFIRMED] = 'Y',
        [RESERVATION_BEGAN] = 'B', [RESERVATION_ENDED] = 'K',  [RESERVATION_DELETED] = 'k',
    };
    const struct reservation *reservation = news->object;
    enum reservation_news what = news->reservation_news;
    if (what >= COUNT_OF(types) || !types[what])
        return;
    /* K says that it is gone, so an occurrence with more to follow has F, for finished. */
    bool goes_on = what == RESERVATION_ENDED && reservation->state != RESERVATION_CLOSING;
    char *id = text_format("%s.%s", text_or(reservation->queue, ""), news->settings->name);
    line_begin(lines, news->now, (char)(goes_on ? 'F' : types[what]), id);
    if (what == RESERVATION_BEGAN)
        add_description(news, lines);
    else
        add_requestor(news, lines);
    if (what == RESERVATION_ASKED)
        line_text(lines, "recurrence_rrule", reservation->rule);
    if (what == RESERVATION_CONFIRMED)
        add_period(reservation, false, lines);
    line_end(lines);
    free(id);
}
