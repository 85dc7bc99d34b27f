/* Times what watching over 10,000 nodes costs the core: a heartbeat, with its decoding and a turn
 * of its own, and the tick of each second. Each figure is a mean CPU time. */

#include <stdio.h>
#include <time.h>

#include "../tests/unit/rig.h"
#include "wire/frame.h"

enum { NODES = 10000, ROUNDS = 100 };

static double seconds_used(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void beat(struct rig *rig, int64_t link, const struct frame *frame)
{
    struct report report;
    struct error err;
    assert_true(frame_decode(frame, FRAME_REPORT, &report, &err));
    rig_step(rig, (struct event){EVENT_REPORT, 0, link, &as_root, .report = &report});
    object_free(&report_schema, &report);
}

static void measure(struct rig *rig)
{
    struct report report = {REPORT_STATUS, .load_percent = 100, .free_mem = GIB,
                            .vitals = {INT32_MAX, 8 * GIB}};
    struct buf bytes = {0};
    struct frame frame;
    double beating = 0;
    double ticking = 0;
    frame_encode(FRAME_REPORT, &report, &bytes);
    frame_scan(bytes.data, bytes.size, &frame);
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds_used();
        for (int64_t link = 1; link <= NODES; link++)
            beat(rig, link, &frame);
        double middle = seconds_used();
        rig_step(rig, (struct event){EVENT_TICK});
        beating += middle - start;
        ticking += seconds_used() - middle;
    }
    printf("a heartbeat: %zu bytes, %.1f us\na tick: %.2f ms\n", bytes.size,
           beating / ROUNDS / NODES * 1e6, ticking / ROUNDS * 1e3);
    buf_free(&bytes);
}

int main(void)
{
    void *state;
    rig_set_up(&state);
    struct rig *rig = state;
    while (rig->links < NODES) {
        char name[32];
        snprintf(name, sizeof name, "node%d", (int)rig->links);
        rig_hello(rig, name, "first", NULL);
    }
    measure(rig);
    return rig_tear_down(&state);
}
