/* A manual's options and topics, as entries that are ready to print. */
#pragma once

#include "command/manual.h"

/* Each term is like "-t, --time=1:00:00". */
void list_options(const struct manual *manual, enum support support, struct entries *entries);
void list_topic(const struct topic *topic, struct entries *entries);
/* The row that describes the option: itself, or the one that it is a second name for. */
const struct option_def *option_described_by(const struct manual *manual,
                                             const struct option_def *def);

#define TOPIC_EACH(item, manual) \
    for (const struct topic *(item) = (manual)->topics; (item) && (item)->title; (item)++)
