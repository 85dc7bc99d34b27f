#include "cli/berth/advice.h"

#include <inttypes.h>

#include "base/units.h"

/* NULL stands for the resource's own name. */
static const struct spelling {
    enum remedy_scope scope;
    const char *resource;
    const char *pbs;
    const char *slurm;
} spellings[] = {
    {SCOPE_JOB, "walltime", NULL, "--time"},
    {SCOPE_JOB, "min_walltime", NULL, "--time-min"},
    {SCOPE_NODE, "mem", NULL, "--mem"},
    {SCOPE_CPU, "mem", NULL, "--mem-per-cpu"},
    {SCOPE_CHUNK, "ncpus", NULL, "--cpus-per-task"},
    {SCOPE_LAYOUT, "chunks", NULL, "--ntasks"},
    {SCOPE_LAYOUT, "nodes", NULL, "--nodes"},
    {SCOPE_LAYOUT, "exclusive", "place=excl", "--exclusive"},
    {SCOPE_LAYOUT, "all_mem", "all of each node's memory", "--mem=0"},
    {SCOPE_LAYOUT, "constraint", "the features that it asks of nodes", "--constraint"},
    {SCOPE_LAYOUT, "group", "place=group", "place=group"},
    {SCOPE_LAYOUT, "required_hosts", "its list of nodes", "--nodelist"},
    {SCOPE_LAYOUT, "excluded_hosts", "its list of nodes to avoid", "--exclude"},
    {SCOPE_LAYOUT, "max_nodes", "place=pack", "an upper bound on --nodes"},
    {SCOPE_LAYOUT, "per_node", "place=scatter", "--ntasks-per-node"},
};

static const char *own_words(const struct job *job, const struct remedy *remedy)
{
    for (const struct spelling *row = spellings; row < spellings + COUNT_OF(spellings); row++)
        if (row->scope == remedy->scope && text_equal(row->resource, remedy->resource))
            return job->dialect == DIALECT_SLURM ? row->slurm : row->pbs;
    return NULL;
}

static void add_option_value(const struct remedy *remedy, struct buf *text)
{
    if (!text_equal(remedy->resource, "mem"))
        buf_printf(text, "=%s", remedy->value);
    else if (remedy->amount % (1024 * MIB))
        buf_printf(text, "=%" PRId64 "M", remedy->amount / MIB);
    else
        buf_printf(text, "=%" PRId64 "G", remedy->amount / (1024 * MIB));
}

static void add_place(const struct job *job, const struct remedy *remedy, struct buf *text)
{
    size_t groups = job->demand.chunks.count;
    bool in_group = remedy->group > 0 && (size_t)remedy->group <= groups;
    if (remedy->scope == SCOPE_NODE)
        buf_add_text(text, " on each node");
    else if (remedy->scope == SCOPE_CPU)
        buf_add_text(text, " for each CPU");
    else if (remedy->scope == SCOPE_CHUNK && in_group &&
             job->demand.chunks.items[remedy->group - 1].count != 1)
        buf_printf(text, " for each %s", job->dialect == DIALECT_SLURM ? "task" : "chunk");
    if (in_group && groups > 1)
        buf_printf(text, " in part %" PRId64 " of select", remedy->group);
}

static void add_change(const struct job *job, const struct remedy *remedy, struct buf *text)
{
    const char *words = own_words(job, remedy);
    if (words) {
        buf_add_text(text, words);
        if (remedy->value)
            add_option_value(remedy, text);
        return;
    }
    if (remedy->scope == SCOPE_LAYOUT && text_equal(remedy->resource, "chunks"))
        buf_printf(text, "%s chunk%s%s", remedy->value, remedy->amount == 1 ? "" : "s",
                   job->demand.chunks.count > 1 ? "" : " in select");
    else if (remedy->value)
        buf_printf(text, "%s=%s", remedy->resource, remedy->value);
    else
        buf_add_text(text, remedy->resource);
    add_place(job, remedy, text);
}

static void add_shorter_time(const struct job *job, int64_t seconds, struct buf *text)
{
    struct remedy time = {(char *)(job->min_walltime ? "min_walltime" : "walltime")};
    buf_printf(text, ", with %s=", text_or(own_words(job, &time), time.resource));
    duration_format(seconds, text);
}

void advice_spell(const struct job *job, struct why *why)
{
    VEC_EACH (remedy, &why->remedies) {
        struct buf text = {0};
        buf_add_text(&text, remedy->value ? "ask for " : "do without ");
        add_change(job, remedy, &text);
        if (remedy->with_time)
            add_shorter_time(job, remedy->with_time, &text);
        buf_add_text(&text, text_or(why->caveat, ""));
        text_give(&remedy->text, buf_take(&text));
    }
}
