#include "model/dependency.h"

#include "model/resource.h"

static const char *const kind_words[] = {
    "after",  "afterok",  "afternotok",  "afterany",  "aftercorr", "singleton",
    "before", "beforeok", "beforenotok", "beforeany", "runone",    NULL,
};
static const char *const status_words[] = {"unmet", "met", "failed", NULL};

static const struct attr dependency_attrs[] = {
    {ATTR(struct dependency, 1, kind, ENUM), .words = kind_words},
    {ATTR(struct dependency, 2, job, INT)},
    {ATTR(struct dependency, 3, task, INT), .initial = UNSET},
    {ATTR(struct dependency, 4, delay, DURATION), .max = MOST_SECONDS},
    {ATTR(struct dependency, 5, status, ENUM), .words = status_words},
    {ATTR(struct dependency, 10, on_array, BOOL)},
};
const struct schema dependency_schema = SCHEMA("dependency", struct dependency, dependency_attrs);

static const struct attr dependencies_attrs[] = {
    {ATTR(struct dependencies, 1, list, OBJECTS), .schema = &dependency_schema},
    {ATTR(struct dependencies, 2, awaited, INT), .max = MOST_CHUNKS},
    {ATTR(struct dependencies, 3, any, BOOL)},
    {ATTR(struct dependencies, 4, must_have_run, BOOL)},
    {ATTR(struct dependencies, 5, cancel_on_failure, BOOL)},
    {ATTR(struct dependencies, 6, dependents, INTS), .flags = ATTR_DERIVED},
};
const struct schema dependencies_schema =
    SCHEMA("dependencies", struct dependencies, dependencies_attrs);

bool dependency_blocks(enum dependency_kind kind)
{
    return kind <= DEPEND_SINGLETON;
}

bool dependency_is_before(enum dependency_kind kind)
{
    return kind >= DEPEND_BEFORE && kind <= DEPEND_BEFORE_ANY;
}

enum dependency_status dependencies_status(const struct dependencies *dependencies)
{
    size_t counts[DEPEND_FAILED + 1] = {0};
    VEC_EACH (dependency, &dependencies->list) {
        bool by_task = dependency->kind == DEPEND_AFTER_CORR && dependency->status == DEPEND_UNMET;
        if (dependency_blocks(dependency->kind))
            counts[by_task ? DEPEND_MET : dependency->status]++;
    }
    bool open = counts[DEPEND_UNMET] || dependencies->awaited;
    if (dependencies->any && counts[DEPEND_MET])
        return DEPEND_MET;
    if (counts[DEPEND_FAILED] && !(dependencies->any && open))
        return DEPEND_FAILED;
    return open ? DEPEND_UNMET : DEPEND_MET;
}
