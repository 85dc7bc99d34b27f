#include "model/reservation.h"

#include "base/limits.h"
#include "base/units.h"

enum { DAY = 86400 };
#define LAST_TIME INT64_C(32503680000) /* the year 3000 */

static const char *const state_words[] = {"waiting", "open", "closing", NULL};
static const char *const overlap_words[] = {"leave",       "requeue", "preempt",
                                            "requeue-now", "refuse",  NULL};

static const struct attr part_attrs[] = {
    {ATTR(struct reserved_part, 1, node, TEXT)},
    {ATTR(struct reserved_part, 2, chunks, INTS)},
    {ATTR(struct reserved_part, 3, cpus, INT)},
    {ATTR(struct reserved_part, 4, mem, SIZE)},
    {ATTR(struct reserved_part, 5, resources, RESOURCES), .schema = &resource_schema},
    {ATTR(struct reserved_part, 6, lost, BOOL)},
};
const struct schema reserved_part_schema = SCHEMA("part", struct reserved_part, part_attrs);

#define KEPT(number, field, kind) ATTR(struct reservation, number, field, kind)
#define ASKED(number, field, kind) KEPT(number, field, kind), .setter = ROLE_OWNER
#define FIXED .flags = ATTR_SUBMIT_ONLY

static const struct attr reservation_attrs[] = {
    {KEPT(1, id, INT)},
    {KEPT(2, queue, TEXT)},
    /* A row called "name" would be its key in the store, and this one need not be unique. */
    {ATTR_AT(struct reservation, 3, "title", name, TEXT), .setter = ROLE_OWNER,
     .max = RESERVATION_NAME_LIMIT},
    {ASKED(4, dialect, ENUM), FIXED, .words = dialect_words},
    {KEPT(5, owner, OBJECT), .schema = &identity_schema},
    {KEPT(6, state, ENUM), .words = state_words},
    {ASKED(7, comment, TEXT), .max = RESERVATION_TEXT_LIMIT},
    {KEPT(8, created, TIME)},
    {KEPT(9, modified, TIME)},
    {KEPT(10, changed_by, OBJECT), .schema = &identity_schema},
    {ASKED(11, start, TIME), .max = LAST_TIME},
    {ASKED(12, end, TIME), .max = LAST_TIME},
    {ASKED(13, duration, DURATION), .max = MOST_SECONDS},
    {ASKED(14, rule, TEXT), .max = RESERVATION_TEXT_LIMIT},
    {ASKED(15, zone, TEXT), .max = RESERVATION_NAME_LIMIT},
    {KEPT(16, later, INTS)},
    {KEPT(17, later_duration, DURATION)},
    {KEPT(18, occurrence, INT), .initial = 1},
    {ASKED(19, idle_limit, DURATION), .max = MOST_SECONDS},
    {KEPT(20, idle_since, TIME)},
    {ASKED(21, demand, OBJECT), .schema = &demand_schema},
    {ASKED(22, partition, TEXT), .max = RESERVATION_NAME_LIMIT},
    {ASKED(23, from_job, INT), FIXED},
    {KEPT(24, parts, OBJECTS), .schema = &reserved_part_schema},
    {KEPT(25, trouble, TEXT)},
    {KEPT(26, moved, TEXT)},
    {ASKED(27, maintenance, BOOL), FIXED},
    {ASKED(28, hosts, STRINGS)},
    {ASKED(29, all_hosts, BOOL)},
    {ASKED(30, except, STRINGS)},
    {ASKED(31, running, ENUM), .words = overlap_words},
    {ASKED(32, users, STRINGS)},
    {ASKED(33, groups, STRINGS)},
    {ASKED(34, origins, STRINGS)},
    {ASKED(35, accounts, STRINGS)},
    {ASKED(36, mail_events, FLAGS), .words = mail_words},
    {ASKED(37, mail_users, TEXT), .max = RESERVATION_TEXT_LIMIT},
    {ASKED(38, spellings, STRINGS)},
    {KEPT(39, any_node, BOOL), .setter = ROLE_OPERATOR},
    {KEPT(40, ignore_jobs, BOOL), .setter = ROLE_OPERATOR},
};
const struct schema reservation_schema =
    SCHEMA("reservation", struct reservation, reservation_attrs);

static const struct attr hit_attrs[] = {
    {ATTR(struct hit_job, 1, id, INT)},          {ATTR(struct hit_job, 2, array_id, INT)},
    {ATTR(struct hit_job, 3, array_index, INT)}, {ATTR(struct hit_job, 4, user, TEXT)},
    {ATTR(struct hit_job, 5, nodes, STRINGS)},   {ATTR(struct hit_job, 6, end, TIME)},
    {ATTR(struct hit_job, 7, can_go, BOOL)},     {ATTR(struct hit_job, 8, is_kept, BOOL)},
};
static const struct schema hit_schema = SCHEMA("job", struct hit_job, hit_attrs);

static const struct attr impact_attrs[] = {
    {ATTR(struct impact, 1, jobs, OBJECTS), .schema = &hit_schema},
    {ATTR(struct impact, 2, reservations, OBJECTS), .schema = &reservation_schema},
    {ATTR(struct impact, 3, idle, INT)},
    {ATTR(struct impact, 4, clear_start, TIME)},
};
const struct schema impact_schema = SCHEMA("impact", struct impact, impact_attrs);

char reservation_letter(const struct reservation *reservation)
{
    if (reservation->maintenance)
        return 'M';
    return reservation->rule ? 'S' : 'R';
}

const char *reservation_label(const struct reservation *reservation)
{
    bool named = reservation->dialect == DIALECT_SLURM && reservation->name;
    return named ? reservation->name : reservation->queue;
}

bool reservation_is_called(const struct reservation *reservation, const char *name)
{
    return text_equal(reservation->queue, name) || text_equal(reservation_label(reservation), name);
}

int64_t reservation_cpus(const struct reservation *reservation)
{
    int64_t cpus = 0;
    VEC_EACH (part, &reservation->parts)
        cpus += part->cpus;
    return cpus;
}

static int64_t days_in(int64_t year, int64_t month)
{
    static const int64_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month] + (month == 1 && leap);
}

void reservation_format_time(int64_t time, struct buf *out)
{
    int64_t day = time / DAY;
    int64_t year = 1970;
    int64_t month = 0;
    while (day >= days_in(year, month)) {
        day -= days_in(year, month);
        year += month == 11;
        month = (month + 1) % 12;
    }
    buf_printf(out, "%d-%02d-%02dT", (int)year, (int)month + 1, (int)day + 1);
    duration_format(time % DAY, out);
    buf_add_char(out, 'Z');
}

bool reservation_settle_times(struct reservation *reservation, struct error *err)
{
    int64_t start = reservation->start;
    int64_t end = reservation->end;
    int64_t duration = reservation->duration;
    if (!start + !end + !duration > 1)
        return FAIL(err, ERR_BAD_TIME, "give two of the start, the end and the duration");
    start = start ? start : end - duration;
    end = end ? end : start + duration;
    if (end <= start)
        return FAIL(err, ERR_BAD_TIME, "the end is not after the start: give a later end");
    if (duration && duration != end - start)
        return FAIL(err, ERR_BAD_TIME,
                    "the start, the end and the duration disagree: give just two of them");
    if (start <= 0 || end > LAST_TIME || end - start > MOST_SECONDS)
        return FAIL(err, ERR_BAD_TIME,
                    "it must lie between 1970 and 3000, and last under 100 years");
    reservation->start = start;
    reservation->end = end;
    reservation->duration = end - start;
    return true;
}
