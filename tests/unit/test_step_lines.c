#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../random.h"
#include "base/text.h"
#include "cli/shared/step_lines.h"
#include "unit.h"

enum { TASKS = 12, LINES = 30 };

static void add(struct step_lines *lines, int64_t task, const char *text, struct buf *out)
{
    step_lines_add(lines, task, text, strlen(text), out);
}

static void make_text(uint64_t *random, struct buf *text)
{
    for (int line = 0; line < LINES; line++) {
        for (int64_t left = random_below(random, 40); left > 0; left--)
            buf_add_char(text, (char)('a' + random_below(random, 26)));
        buf_add_char(text, '\n');
    }
}

static void check_labelled(const struct buf *out, const struct buf printed[TASKS])
{
    struct buf seen[TASKS] = {0};
    for (const char *line = buf_text(out); *line; line = strchr(line, '\n') + 1) {
        long task = strtol(line, NULL, 10);
        assert_memory_equal(line + 2, ": ", 2);
        buf_add(&seen[task], line + 4, strcspn(line, "\n") - 3);
    }
    for (int task = 0; task < TASKS; task++)
        assert_built(&seen[task], buf_text(&printed[task]));
}

static void lines_stay_whole_however_they_are_cut(void **state)
{
    for (uint64_t seed = 1; seed <= 50; seed++) {
        uint64_t random = seed;
        struct step_lines lines = {TASKS, .label = true};
        struct buf printed[TASKS] = {0};
        size_t given[TASKS] = {0};
        struct buf out = {0};
        size_t left = 0;
        for (int task = 0; task < TASKS; task++) {
            make_text(&random, &printed[task]);
            left += printed[task].size;
        }
        while (left) {
            int64_t task = random_below(&random, TASKS);
            size_t size = (size_t)random_below(&random, 60);
            size = MIN_OF(size, printed[task].size - given[task]);
            step_lines_add(&lines, task, printed[task].data + given[task], size, &out);
            given[task] += size;
            left -= size;
        }
        step_lines_finish(&lines, &out);
        check_labelled(&out, printed);
        for (int task = 0; task < TASKS; task++)
            buf_free(&printed[task]);
        buf_free(&out);
    }
}

static void only_labels_add_a_newline(void **state)
{
    for (int label = 0; label < 2; label++) {
        struct step_lines lines = {2, label};
        struct buf out = {0};
        add(&lines, 1, "b", &out);
        add(&lines, 0, "a", &out);
        assert_int_equal(out.size, 0);
        step_lines_finish(&lines, &out);
        assert_built(&out, label ? "0: a\n1: b\n" : "ab");
    }
}

static void an_unbuffered_piece_is_labelled_again_after_another_task(void **state)
{
    struct step_lines lines = {2, .label = true, .eager = true};
    struct buf out = {0};
    add(&lines, 0, "a", &out);
    add(&lines, 0, "b", &out);
    add(&lines, 1, "x\n", &out);
    add(&lines, 0, "c\n", &out);
    step_lines_finish(&lines, &out);
    assert_built(&out, "0: ab\n1: x\n0: c\n");
}

static void an_endless_line_is_not_held_without_bound(void **state)
{
    static char piece[65536];
    struct step_lines lines = {2};
    struct buf out = {0};
    for (size_t total = sizeof piece; total < 4 * LONGEST_HELD_LINE; total += sizeof piece) {
        step_lines_add(&lines, 0, piece, sizeof piece, &out);
        assert_true(total - out.size <= LONGEST_HELD_LINE);
    }
    step_lines_finish(&lines, &out);
    buf_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_stay_whole_however_they_are_cut),
        cmocka_unit_test(only_labels_add_a_newline),
        cmocka_unit_test(an_unbuffered_piece_is_labelled_again_after_another_task),
        cmocka_unit_test(an_endless_line_is_not_held_without_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
