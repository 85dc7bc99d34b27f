/* How listings give way to changes, and the names and memory of blobs. */

#include <stdlib.h>
#include <string.h>

#include "server/blobs.h"
#include "server/lane.h"
#include "unit.h"

enum { SECOND = 1000000, PAGE_US = 1000 };

static bool offer(struct lane *lane, enum request_kind kind, int64_t peer, int64_t now)
{
    struct request request;
    object_init(&request_schema, &request);
    request.kind = kind;
    return lane_offer(lane, peer, NULL, &request, now);
}

/* Eight listers ask again as soon as they are served. Returns the pages of one second. */
static int64_t pages_beside_changes(int64_t every_us)
{
    struct lane lane = {0};
    int64_t pages = 0;
    for (int64_t peer = 0; peer < 8; peer++)
        assert_true(offer(&lane, REQUEST_LIST_JOBS, peer, 0));
    for (int64_t now = SECOND; now < 2 * SECOND; now += PAGE_US) {
        if (now % every_us == 0)
            assert_false(offer(&lane, REQUEST_SUBMIT, 8, now));
        if (lane_next_time(&lane) > now)
            continue;
        struct lane_entry *entry = lane_take(&lane);
        assert_int_equal(entry->peer, pages % 8);
        lane_served(&lane, entry, now, now + PAGE_US);
        offer(&lane, REQUEST_LIST_JOBS, pages++ % 8, now);
    }
    lane_free(&lane);
    return pages;
}

static void listings_have_what_changes_leave_and_never_starve(void **state)
{
    assert_in_range(pages_beside_changes(SECOND), 940, 970);
    assert_in_range(pages_beside_changes(SECOND / 10), 450, 600);
    assert_in_range(pages_beside_changes(PAGE_US), 50, 70);
}

static char *name_of(struct blobs *blobs, size_t number, size_t padding)
{
    struct buf bytes = {0};
    buf_printf(&bytes, "%*zu", (int)padding, number);
    char *name = blobs_name(blobs, &bytes, 1);
    const struct buf *found = blobs_find(blobs, name);
    if (found)
        assert_string_equal(found->data, bytes.data);
    buf_free(&bytes);
    return name;
}

static void small_blobs_are_named_in_order_and_a_large_one_for_good(void **state)
{
    struct blobs *blobs = blobs_new();
    char *large = name_of(blobs, 0, 100000);
    char *last = NULL;
    for (size_t number = 1; number <= 10000; number++) {
        char *name = name_of(blobs, number, 0);
        assert_non_null(blobs_find(blobs, name));
        assert_true(!last || strcmp(last, name) < 0);
        text_give(&last, name_of(blobs, number, 0));
        assert_string_equal(last, name);
        free(name);
    }
    text_give(&last, name_of(blobs, 0, 100000));
    assert_string_equal(last, large);
    assert_null(blobs_find(blobs, large));
    free(last);
    free(large);
    blobs_free(blobs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listings_have_what_changes_leave_and_never_starve),
        cmocka_unit_test(small_blobs_are_named_in_order_and_a_large_one_for_good),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
