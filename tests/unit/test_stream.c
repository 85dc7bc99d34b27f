/* Two ends of a stream, across a path that loses frames and behind readers that stall. */

#include <string.h>

#include "../random.h"
#include "unit.h"
#include "wire/frame.h"
#include "wire/stream.h"

enum { SEEDS = 60, TURNS = 600, LARGE = 300 << 10 };

struct end {
    struct stream stream;
    int64_t put[LANES];
    int64_t taken[LANES];
};

static const enum message_kind kinds[LANES] = {MESSAGE_OUTPUT, MESSAGE_SIGNAL, MESSAGE_PMI};

static size_t size_of(int64_t serial)
{
    return serial % 41 == 40 ? LARGE : (size_t)(serial * 7919 % 9000);
}

static void put(struct end *end, enum lane lane)
{
    static char bytes[LARGE];
    int64_t serial = end->put[lane]++;
    for (size_t i = 0; i < size_of(serial); i += 251)
        bytes[i] = (char)(serial + (int64_t)i);
    stream_put_data(&end->stream, kinds[lane], serial, bytes, size_of(serial));
}

static bool take(struct end *end, enum lane lane)
{
    struct message message;
    if (!stream_take(&end->stream, lane, &message))
        return false;
    assert_int_equal(message.task, end->taken[lane]++);
    assert_int_equal(message.data.size, size_of(message.task));
    for (size_t i = 0; i < message.data.size; i += 251)
        assert_int_equal(message.data.data[i], (char)(message.task + (int64_t)i));
    object_free(&message_schema, &message);
    return true;
}

/* With odds of 0 nothing is lost. Returns how many frames were sent. */
static size_t carry(struct end *from, struct end *to, int64_t now, uint64_t *seed, int64_t odds)
{
    struct buf bytes = {0};
    struct frame frame;
    size_t count = 0;
    stream_speak(&from->stream, now, &bytes);
    for (size_t at = 0; at < bytes.size; at += FRAME_HEADER + frame.size, count++) {
        struct stream_frame piece;
        struct error err;
        assert_int_equal(frame_scan(bytes.data + at, bytes.size - at, &frame), FRAME_WHOLE);
        assert_true(frame.size <= STREAM_FRAME_LIMIT);
        assert_true(frame_decode(&frame, FRAME_STREAM, &piece, &err));
        if (!odds || !random_one_in(seed, odds))
            stream_hear(&to->stream, &piece);
        object_free(&stream_frame_schema, &piece);
    }
    buf_free(&bytes);
    return count;
}

static void open_ends(struct end ends[2], int64_t nodes)
{
    for (int i = 0; i < 2; i++) {
        ends[i] = (struct end){0};
        stream_init(&ends[i].stream, (struct stream_address){1, 1}, nodes);
    }
    stream_reconnect(&ends[1].stream);
}

static void play(uint64_t seed)
{
    struct end ends[2];
    int64_t now = 1;
    int64_t odds = 2 + random_below(&seed, 12);
    open_ends(ends, 1 + random_below(&seed, 500));
    for (int turn = 0; turn < 2 * TURNS; turn++) {
        bool is_calm = turn >= TURNS;
        int side = is_calm ? turn % 2 : (int)random_below(&seed, 2);
        struct end *end = &ends[side];
        for (enum lane lane = 0; lane <= LANE_PMI; lane++) {
            if (!is_calm && random_one_in(&seed, 3) && stream_has_room(&end->stream, lane))
                put(end, lane);
            while ((is_calm || !random_one_in(&seed, 2)) && take(end, lane))
                continue;
            const struct stream_lane *state = &end->stream.lanes[lane];
            assert_true((int64_t)state->untaken.size <= 2 * (end->stream.window + LARGE + 64));
            assert_true((int64_t)state->unreceived.size <= 2 * (end->stream.window + LARGE + 64));
        }
        now += random_below(&seed, 300);
        carry(end, &ends[!side], now, &seed, is_calm ? 0 : odds);
    }
    for (int side = 0; side < 2; side++) {
        assert_true(stream_is_delivered(&ends[side].stream));
        assert_memory_equal(ends[side].put, ends[!side].taken, sizeof ends->put);
        stream_free(&ends[side].stream);
    }
}

static void every_message_arrives_once_and_in_order(void **state)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        play(seed);
}

static void a_full_lane_holds_up_no_other_and_goes_quiet(void **state)
{
    struct end ends[2];
    uint64_t seed = 0;
    open_ends(ends, 1);
    for (int turn = 0; turn < 200; turn++) {
        while (stream_has_room(&ends[1].stream, LANE_DATA))
            put(&ends[1], LANE_DATA);
        carry(&ends[turn % 2], &ends[!(turn % 2)], 1, &seed, 0);
    }
    assert_true(ends[1].put[LANE_DATA] < 100);
    assert_int_equal(carry(&ends[1], &ends[0], 1, &seed, 0), 0);
    put(&ends[1], LANE_CONTROL);
    carry(&ends[1], &ends[0], 1, &seed, 0);
    assert_true(take(&ends[0], LANE_CONTROL));
    stream_free(&ends[0].stream);
    stream_free(&ends[1].stream);
}

static void an_end_that_lies_gains_nothing(void **state)
{
    static char bytes[STREAM_PIECE];
    struct end ends[2];
    struct message message;
    uint64_t seed = 0;
    open_ends(ends, 1);
    carry(&ends[1], &ends[0], 1, &seed, 0);
    struct stream *stream = &ends[1].stream;
    memset(bytes, 0xff, sizeof bytes);
    for (int64_t i = 0; i < 1000; i++)
        stream_hear(stream, &(struct stream_frame){.offset = i * STREAM_PIECE,
                                                   .data = {bytes, sizeof bytes},
                                                   .received = i % 2 ? -1 : INT64_MAX,
                                                   .limit = INT64_MAX});
    assert_int_equal(stream->lanes[LANE_DATA].untaken.size, stream->window);
    assert_int_equal(stream->lanes[LANE_DATA].received, 0);
    assert_false(stream_take(stream, LANE_DATA, &message));
    assert_true(stream->is_broken);
    stream_free(&ends[0].stream);
    stream_free(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_message_arrives_once_and_in_order),
        cmocka_unit_test(a_full_lane_holds_up_no_other_and_goes_quiet),
        cmocka_unit_test(an_end_that_lies_gains_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
