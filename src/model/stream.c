#include "model/stream.h"

#include <signal.h>

static const char *const lane_words[] = {"data", "control", "pmi", NULL};
static const char *const kind_words[] = {"none",     "plan",   "input", "resize",  "signal",
                                         "stop",     "output", "error", "started", "exit",
                                         "stopping", "pmi",    NULL};

static const struct attr message_attrs[] = {
    {ATTR(struct message, 1, kind, ENUM), .words = kind_words},
    {ATTR(struct message, 2, task, INT), .initial = UNSET},
    {ATTR(struct message, 3, data, BYTES)},
    {ATTR(struct message, 4, exit_code, INT), .max = UINT8_MAX},
    {ATTR(struct message, 5, signal, INT), .max = NSIG - 1},
    {ATTR(struct message, 6, outcome, ENUM), .words = outcome_words},
    {ATTR(struct message, 7, rows, INT), .max = UINT16_MAX},
    {ATTR(struct message, 8, columns, INT), .max = UINT16_MAX},
    {ATTR(struct message, 9, plan, OBJECT), .schema = &step_plan_schema},
};
const struct schema message_schema = SCHEMA("message", struct message, message_attrs);

static const struct attr frame_attrs[] = {
    {ATTR_AT(struct stream_frame, 1, "job", address.job, INT)},
    {ATTR_AT(struct stream_frame, 2, "run", address.run, INT)},
    {ATTR_AT(struct stream_frame, 3, "step", address.step, INT)},
    {ATTR_AT(struct stream_frame, 4, "index", address.index, INT)},
    {ATTR(struct stream_frame, 5, lane, ENUM), .words = lane_words},
    {ATTR(struct stream_frame, 6, offset, INT)},
    {ATTR(struct stream_frame, 7, data, BYTES)},
    {ATTR(struct stream_frame, 8, asks, BOOL)},
    {ATTR(struct stream_frame, 9, received, INT)},
    {ATTR(struct stream_frame, 10, limit, INT)},
    {ATTR(struct stream_frame, 11, again, BOOL)},
};
const struct schema stream_frame_schema = SCHEMA("stream frame", struct stream_frame, frame_attrs);

enum lane message_lane(enum message_kind kind)
{
    if (kind == MESSAGE_INPUT || kind == MESSAGE_OUTPUT || kind == MESSAGE_ERROR)
        return LANE_DATA;
    return kind == MESSAGE_PMI ? LANE_PMI : LANE_CONTROL;
}
