/* The notations of single values. What can be written is checked to read back the same. */

#include <ctype.h>

#include "base/hostlist.h"
#include "base/ranges.h"
#include "base/units.h"
#include "cli/pbs/depend.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/values.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/layout.h"
#include "cli/slurm/tables.h"
#include "cli/slurm/times.h"
#include "model/pattern.h"
#include "model/stage.h"
#include "model/step_plan.h"
#include "sched/constraint.h"
#include "sched/formula.h"
#include "targets.h"

enum { NOW = 1800000000, MOST_NUMBERS = 200 };

void fuzz_hosts(const struct buf *input)
{
    struct strings hosts = {0};
    struct strings again = {0};
    struct buf text = {0};
    struct error err;
    if (!is_crowded(input) && hostlist_expand(input->data, &hosts, &err)) {
        hostlist_format(&hosts, &text);
        REQUIRE(hostlist_expand(buf_text(&text), &again, &err) && again.count == hosts.count);
        for (size_t i = 0; i < hosts.count; i++)
            REQUIRE(text_equal(hosts.items[i], again.items[i]));
        hostlist_sort_unique(&hosts);
    }
    strings_free(&hosts);
    strings_free(&again);
    buf_free(&text);
}

static void check_number(const char *text, bool (*parse)(const char *, int64_t *),
                         void (*format)(int64_t, struct buf *))
{
    struct buf written = {0};
    int64_t number;
    int64_t again;
    if (!parse(text, &number))
        return;
    format(number, &written);
    REQUIRE(parse(written.data, &again) && again == number);
    buf_free(&written);
}

static bool bytes_parse(const char *text, int64_t *bytes)
{
    return size_parse(text, 1, bytes);
}

void fuzz_units(const struct buf *input)
{
    struct error err;
    int64_t number;
    check_number(input->data, bytes_parse, size_format);
    check_number(input->data, duration_parse, duration_format);
    check_number(input->data, span_parse, span_format);
    number_parse(input->data, &number);
    time_limit_parse(input->data, &number);
    date_parse(input->data, DATE_NEXT, &number);
    pbs_date_parse(input->data, NOW, &number, &err);
    free(size_made_whole(input->data));
}

void fuzz_formula(const struct buf *input)
{
    static const struct cluster cluster;
    struct job job;
    struct strings features = {0};
    struct error err;
    object_init(&job_schema, &job);
    if (formula_check(input->data, &cluster, &err)) {
        double value = formula_value(input->data, &(struct formula_input){&cluster, &job, 1, NOW});
        REQUIRE(value == value); // NOLINT(misc-redundant-expression): it is a number
    }
    if (constraint_check(input->data, &features, &err))
        constraint_holds(input->data, NULL);
    strings_free(&features);
}

static void read_for_a_job(const char *text)
{
    struct job job;
    struct strings servers = {0};
    struct buf path = {0};
    struct error err;
    object_init(&job_schema, &job);
    depend_parse(text, &job.depend, &servers, &err);
    gres_parse(text, &job.demand.node_resources, &err);
    pattern_expand(text, &job, "head", &path);
    route_expand(text, &job, (struct task_place){.node = "node"}, &path);
    object_free(&job_schema, &job);
    strings_free(&servers);
    buf_free(&path);
}

static void read_formats(const char *text)
{
    struct layout letters = {0};
    struct layout names = {0};
    layout_parse_letters(&letters, &squeue_fields, text);
    /* Each unknown name costs a search of all the fields, and other lists are full of those. */
    if (isupper((unsigned char)*text))
        layout_parse_names(&names, &squeue_fields, text);
    layout_free(&letters);
    layout_free(&names);
}

void fuzz_lists(const struct buf *input)
{
    struct ints numbers = {0};
    struct job_id id;
    struct copies copies = {0};
    struct error err;
    if (is_crowded(input))
        return;
    ranges_parse(input->data, MOST_NUMBERS, &numbers, &err);
    job_id_parse(input->data, &id);
    copies_parse(input->data, &copies, &err);
    read_for_a_job(input->data);
    read_formats(input->data);
    VEC_FREE(&numbers);
    job_id_free(&id);
    copies_free(&copies);
}
