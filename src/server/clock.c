#include "server/clock.h"

#include <stdlib.h>

#include "base/clock.h"

enum { TICK_MS = 1000, NOISE_MS = 20 };

static int64_t date_at_boot_ms; /* 0 until it is first needed */
static uv_timer_t ticker;

/* A pause between the two readings would look like a jump. */
static int64_t measure_boot_date(void)
{
    for (;;) {
        int64_t before = clock_steady_ms();
        int64_t date = clock_wall_ms();
        if (clock_steady_ms() - before < NOISE_MS / 2)
            return date - before;
    }
}

int64_t daemon_now_ms(void)
{
    if (!date_at_boot_ms)
        date_at_boot_ms = measure_boot_date();
    return date_at_boot_ms + clock_steady_ms();
}

int64_t daemon_now(void)
{
    return daemon_now_ms() / 1000;
}

/* Returns the jump, to the nearest second. */
static int64_t follow_date(void)
{
    int64_t jump_ms = date_at_boot_ms ? measure_boot_date() - date_at_boot_ms : 0;
    if (llabs(jump_ms) < NOISE_MS)
        return 0;
    date_at_boot_ms += jump_ms;
    return (jump_ms + (jump_ms < 0 ? -500 : 500)) / 1000;
}

/* libuv does not make up for missed repeats, so time spent stopped is one tick. */
static void on_tick(uv_timer_t *timer)
{
    struct daemon *daemon = timer->data;
    int64_t jump = follow_date();
    if (daemon->engine)
        engine_step(daemon->engine, (struct event){EVENT_TICK, daemon_now(), .jump = jump});
}

void daemon_start_ticking(struct daemon *daemon)
{
    uv_timer_init(&daemon->loop, &ticker);
    ticker.data = daemon;
    uv_timer_start(&ticker, on_tick, TICK_MS, TICK_MS);
}
