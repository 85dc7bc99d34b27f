#include "model/hook_state.h"

static const char *const wish_words[] = {"none", "rerun", "remove", "no_launch", "fail", NULL};

static const struct attr job_attrs[] = {
    {ATTR(struct job_hooks, 1, screening, BOOL)},
    {ATTR(struct job_hooks, 2, refusal, TEXT)},
    {ATTR(struct job_hooks, 3, refusals, INT)},
    {ATTR(struct job_hooks, 4, next_try, TIME)},
};
const struct schema job_hooks_schema = SCHEMA("hooks", struct job_hooks, job_attrs);

static const struct attr run_attrs[] = {
    {ATTR(struct run_hooks, 1, vetting, BOOL)},
    {ATTR(struct run_hooks, 2, asked, BOOL), .flags = ATTR_DERIVED},
    {ATTR(struct run_hooks, 3, unsent, BOOL), .flags = ATTR_DERIVED},
    {ATTR(struct run_hooks, 4, gated, BOOL)},
    {ATTR(struct run_hooks, 5, wish, ENUM), .words = wish_words},
};
const struct schema run_hooks_schema = SCHEMA("hooks", struct run_hooks, run_attrs);

static const struct attr part_attrs[] = {
    {ATTR(struct part_hooks, 1, serial, INT)},
    {ATTR(struct part_hooks, 2, prepared, BOOL)},
    {ATTR(struct part_hooks, 3, used, RESOURCES), .schema = &resource_schema},
};
const struct schema part_hooks_schema = SCHEMA("hooks", struct part_hooks, part_attrs);
