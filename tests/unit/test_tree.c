#include "../random.h"
#include "base/tree.h"
#include "unit.h"

enum { ITEMS = 200 };

/* An item's key is its place in the array. */
static int compare(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(a - b, 0);
}

static void a_tree_agrees_with_an_array(void **state)
{
    struct tree_link items[ITEMS] = {{0}};
    struct tree tree = {compare};
    uint64_t random = 1;
    for (int round = 0; round < 5000; round++) {
        struct tree_link *item = &items[random_below(&random, ITEMS)];
        if (tree_is_linked(item))
            tree_remove(&tree, item);
        else
            tree_add(&tree, item);
        struct tree_link *next = tree_first(&tree);
        size_t count = 0;
        for (size_t i = 0; i < ITEMS; i++) {
            assert_ptr_equal(tree_seek(&tree, &items[i]), next);
            assert_int_equal(next == &items[i], tree_is_linked(&items[i]));
            if (next == &items[i]) {
                next = tree_next(next);
                count++;
            }
        }
        assert_int_equal(count, tree.count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_tree_agrees_with_an_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
