#include "model/roll.h"

#include "base/limits.h"
#include "base/units.h"

enum { MOST_AT_ONCE = 1000000 };

const char *const roll_state_words[] = {"active", "paused", "stopped", "cancelled",
                                        "done",   "failed", NULL};
const char *const turn_state_words[] = {"waiting", "booked", "command", "reboot",  "booting",
                                        "check",   "done",   "failed",  "skipped", NULL};
static const char *const after_words[] = {"keep", "resume", "offline", NULL};

static const struct attr turn_attrs[] = {
    {ATTR(struct turn, 1, node, TEXT)},
    {ATTR(struct turn, 2, state, ENUM), .words = turn_state_words},
    {ATTR(struct turn, 3, start, TIME)},
    {ATTR(struct turn, 4, end, TIME)},
    {ATTR(struct turn, 5, since, TIME)},
    {ATTR(struct turn, 6, window, INT)},
    {ATTR(struct turn, 7, job, INT)},
    {ATTR(struct turn, 8, boot_id, TEXT)},
    {ATTR(struct turn, 9, note, TEXT)},
};
static const struct schema turn_schema = SCHEMA("turn", struct turn, turn_attrs);

#define KEPT(number, field, kind) ATTR(struct roll, number, field, kind)
#define ASKED(number, field, kind) KEPT(number, field, kind), .setter = ROLE_OPERATOR

static const struct attr roll_attrs[] = {
    {KEPT(1, id, INT)},
    {KEPT(2, owner, OBJECT), .schema = &identity_schema},
    {KEPT(3, state, ENUM), .words = roll_state_words},
    {KEPT(4, created, TIME)},
    {KEPT(5, ended, TIME)},
    {ASKED(6, comment, TEXT), .max = RESERVATION_TEXT_LIMIT},
    {ASKED(7, at_once, INT), .initial = 1, .min = 1, .max = MOST_AT_ONCE},
    {ASKED(8, duration, DURATION), .max = MOST_SECONDS},
    {ASKED(9, deadline, TIME)},
    {ASKED(10, most_failures, INT), .initial = 1, .min = 1, .max = MOST_AT_ONCE},
    {KEPT(11, failures, INT)},
    {ASKED(12, only_idle, BOOL)},
    {ASKED(13, afterwards, ENUM), .words = after_words},
    {ASKED(14, has_command, BOOL)},
    {ASKED(15, reboot, BOOL)},
    {ASKED(16, has_reboot, BOOL)},
    {ASKED(17, has_check, BOOL)},
    {KEPT(18, job, OBJECT), .schema = &job_schema},
    {KEPT(19, files, OBJECT), .schema = &job_files_schema},
    {KEPT(20, turns, OBJECTS), .schema = &turn_schema},
};
const struct schema roll_schema = SCHEMA("roll", struct roll, roll_attrs);

const char *roll_step_name(enum turn_state step)
{
    static const char *const names[TURN_SKIPPED + 1] = {
        [TURN_COMMAND] = "roll", [TURN_REBOOT] = "roll-reboot", [TURN_CHECK] = "roll-check"};
    return names[step];
}

bool turn_is_under_way(const struct turn *turn)
{
    return turn->state >= TURN_COMMAND && turn->state <= TURN_CHECK;
}

int64_t roll_count(const struct roll *roll, enum turn_state first, enum turn_state last)
{
    int64_t count = 0;
    VEC_EACH (turn, &roll->turns)
        count += turn->state >= first && turn->state <= last;
    return count;
}
