#include "server/strangers.h"

#include <string.h>

#include "base/limits.h"
#include "server/join.h"

enum { GRACE_TICKS = 1000 / HOST_TICK_MS };

/* Changes the count of each from that address, and returns how many they are. */
static int count_fellows(const struct strangers *strangers, const char *address, int change)
{
    int count = 0;
    VEC_EACH (each, strangers) {
        if (strcmp((*each)->address, address) == 0) {
            (*each)->fellows += change;
            count++;
        }
    }
    return count;
}

/* The oldest from the busiest address gives way to a quieter address, or once it has had time. */
bool strangers_make_room(struct strangers *strangers, const char *address)
{
    if ((int64_t)strangers->count < descriptors_spare(0, INT32_MAX) / 4 &&
        strangers->count < MOST_STRANGERS)
        return true;
    struct host *worst = NULL;
    VEC_EACH (each, strangers)
        if (!worst || (*each)->fellows > worst->fellows)
            worst = *each;
    if (!worst ||
        (worst->ticks < GRACE_TICKS && worst->fellows <= count_fellows(strangers, address, 0) + 1))
        return false;
    link_close(worst->peer->link);
    strangers_remove(strangers, worst);
    return true;
}

void strangers_add(struct strangers *strangers, struct host *host)
{
    host->fellows = count_fellows(strangers, host->address, 1) + 1;
    *VEC_ADD(strangers) = host;
}

void strangers_remove(struct strangers *strangers, struct host *host)
{
    if (!host->fellows)
        return;
    for (size_t i = strangers->count; i-- > 0;)
        if (strangers->items[i] == host)
            VEC_REMOVE(strangers, i);
    count_fellows(strangers, host->address, -1);
    host->fellows = 0;
}
