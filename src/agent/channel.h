/* Messages between an agent and a shepherd: a behest one way and part_status the other, one object
 * to a packet. Neither side ever blocks. */
#pragma once

#include "model/order.h"

struct behest {
    struct steering steering;
    bool is_for_step; /* then only `step` is read */
    struct step_order step;
    bool is_roll_call; /* it asks only to be read */
};

extern const struct schema behest_schema;

enum channel_result { CHANNEL_MESSAGE, CHANNEL_EMPTY, CHANNEL_CLOSED };

/* After a failure errno is EAGAIN if the other side is only slow. */
bool channel_send(int fd, const struct schema *schema, const void *object);
/* Whether the other side has yet to read something that was sent. */
bool channel_has_unread(int fd);
/* Only with CHANNEL_MESSAGE is `object` initialised, for the caller to free. */
enum channel_result channel_receive(int fd, const struct schema *schema, void *object);
