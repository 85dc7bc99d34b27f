/* libical, loaded when a reservation first has a rule. Linked, it brings ICU and libstdc++ into
 * every agent, where they make a third of the cost of each job's two forks. */
#pragma once

#include <libical/ical.h>

#include "base/error.h"

// clang-format off
#define LIBICAL_FUNCTIONS(X) \
    X(recur_iterator_free) X(recur_iterator_new) X(recur_iterator_next) \
    X(recurrencetype_day_position) X(recurrencetype_from_string) X(time_as_timet) \
    X(time_from_timet_with_zone) X(time_is_null_time) X(time_is_utc) \
    X(timezone_get_builtin_timezone) X(timezone_get_utc_offset_of_utc_time)
// clang-format on

#define LIBICAL_POINTER(name) __typeof__(ical##name) *(name);

/* ical.time_is_utc is icaltime_is_utc, and so on. */
extern struct libical {
    LIBICAL_FUNCTIONS(LIBICAL_POINTER)
} ical;

bool libical_load(struct error *err);
