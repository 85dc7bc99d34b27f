#include "cli/slurm/depend.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/limits.h"
#include "base/ranges.h"
#include "base/units.h"
#include "cli/slurm/names.h"
#include "cli/slurm/program.h"

static const char *const kinds[] = {
    [DEPEND_AFTER] = "after",
    [DEPEND_AFTER_OK] = "afterok",
    [DEPEND_AFTER_NOT_OK] = "afternotok",
    [DEPEND_AFTER_ANY] = "afterany",
    [DEPEND_AFTER_CORR] = "aftercorr",
    [DEPEND_SINGLETON] = "singleton",
};

static bool skip(const char **text, const char *prefix)
{
    size_t size = strlen(prefix);
    bool found = strncasecmp(*text, prefix, size) == 0;
    *text += found ? size : 0;
    return found;
}

/* Nothing, _*, _3 or _[1-4]. The whole job is UNSET. */
static bool scan_tasks(const char **text, struct ints *tasks)
{
    struct buf list = {0};
    struct error ignored;
    if (skip(text, "_*") || !skip(text, "_")) {
        *VEC_ADD(tasks) = UNSET;
        return true;
    }
    if (!skip(text, "["))
        return number_scan(text, VEC_ADD(tasks));
    buf_add(&list, *text, strcspn(*text, "]"));
    *text += list.size;
    bool ok = skip(text, "]") && ranges_parse(buf_text(&list), MOST_NAMED_TASKS, tasks, &ignored);
    buf_free(&list);
    return ok;
}

/* JOB[_TASKS][+MINUTES]. */
static bool scan_job(const char **text, enum dependency_kind kind, struct dependencies *depend)
{
    struct ints tasks = {0};
    int64_t id = 0;
    int64_t minutes = 0;
    bool ok = number_scan(text, &id) && scan_tasks(text, &tasks);
    if (ok && kind == DEPEND_AFTER && skip(text, "+"))
        ok = number_scan(text, &minutes) && minutes <= MOST_SECONDS / 60;
    for (size_t i = 0; ok && i < tasks.count; i++)
        *VEC_ADD(&depend->list) = (struct dependency){kind, id, tasks.items[i], 60 * minutes};
    VEC_FREE(&tasks);
    return ok;
}

/* A bare id is waited for however it ends. */
static bool scan_kind(const char **text, enum dependency_kind *kind)
{
    size_t size = strcspn(*text, ":");
    for (*kind = DEPEND_AFTER; *kind < DEPEND_SINGLETON; ++*kind)
        if (size == strlen(kinds[*kind]) && skip(text, kinds[*kind]))
            return skip(text, ":");
    /* With no burst buffer, there is nothing to wait for beyond the job's end. */
    skip(text, "afterburstbuffer:");
    *kind = DEPEND_AFTER_ANY;
    return true;
}

static bool scan_term(const char **text, struct dependencies *depend)
{
    enum dependency_kind kind;
    if (skip(text, kinds[DEPEND_SINGLETON])) {
        *VEC_ADD(&depend->list) = (struct dependency){DEPEND_SINGLETON, 0, UNSET};
        return true;
    }
    if (!scan_kind(text, &kind))
        return false;
    do {
        if (!scan_job(text, kind, depend))
            return false;
    } while (skip(text, ":"));
    return true;
}

/* Returns what is wrong with the text, or NULL. */
static const char *parse(const char *text, struct dependencies *depend)
{
    bool ok;
    depend->any = strchr(text, '?');
    do
        ok = scan_term(&text, depend);
    while (ok && skip(&text, depend->any ? "?" : ","));
    if (ok && *text == ',')
        return "mixes , with ?: use , if all must hold, or ? if one is enough";
    return ok && !*text ? NULL
                        : "is not singleton or TYPE:JOB[:JOB...], with a type of after, afterok, "
                          "afternotok, afterany or aftercorr";
}

bool set_dependency(void *target, const char *value, struct error *err)
{
    struct job *job = target;
    bool none = !*value || text_equal(value, "0") || strcasecmp(value, "none") == 0;
    VEC_FREE(&job->depend.list);
    job->depend.awaited = 0;
    pairs_set(&job->spellings, "dependency", none ? NULL : value);
    const char *fault = none ? NULL : parse(value, &job->depend);
    return !fault || FAIL(err, ERR_BAD_VALUE, BATCH_REFUSED "Job dependency problem\n'%.80s' %s",
                          value, fault);
}

bool set_kill_on_invalid(void *target, const char *value, struct error *err)
{
    struct job *job = target;
    job->depend.cancel_on_failure = word_starts(value, "yes");
    return job->depend.cancel_on_failure || word_starts(value, "no") ||
           FAIL(err, ERR_USAGE, "Invalid --kill-on-invalid-dep specification\ngive yes or no");
}

static void add_dependency(const struct dependency *dependency, struct buf *out)
{
    buf_add_text(out, kinds[dependency->kind]);
    if (dependency->job)
        buf_printf(out, ":%" PRId64, dependency->job);
    if (dependency->task != UNSET)
        buf_printf(out, "_%" PRId64, dependency->task);
    else if (dependency->on_array)
        buf_add_text(out, "_*");
    if (dependency->delay)
        buf_printf(out, "+%" PRId64, dependency->delay / 60);
    buf_add_text(out, dependency->status == DEPEND_FAILED ? "(failed)" : "(unfulfilled)");
}

/* The server turns a delay into a start time, once the other job has started. */
static bool is_pending(const struct row *row, const struct dependency *dependency)
{
    return dependency->status != DEPEND_MET ||
           (dependency->delay && row->job->begin > row->reply->now);
}

void job_dependency(const struct row *row, struct buf *out)
{
    const struct dependencies *depend = &row->job->depend;
    const char *separator = "";
    if (row->run->started || (depend->any && dependencies_status(depend) == DEPEND_MET))
        return;
    VEC_EACH (dependency, &depend->list) {
        if (dependency_blocks(dependency->kind) && is_pending(row, dependency)) {
            buf_add_text(out, separator);
            add_dependency(dependency, out);
            separator = depend->any ? "?" : ",";
        }
    }
}
