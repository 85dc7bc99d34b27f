/* The Unix socket that a host's commands call on. The kernel says who each is from. */
#pragma once

#include "link/names.h"

/* Set the first three; the rest starts as zeros. */
struct door {
    struct names *names;
    /* Takes over the connection. */
    void (*on_caller)(void *context, int fd, const struct identity *caller);
    void *context;
    struct listener *listening;
};

/* Replaces any socket in that folder, and any that this door had. */
bool door_open(struct door *door, const char *folder, struct error *err);
/* Leaves the socket's file. The loop must then run once more. */
void door_close(struct door *door);

/* Tells a caller why no server will hear it, and closes the connection. */
void door_turn_away(int fd, const struct error *why);
