#include "cli/pbs/resource_list.h"

#include "cli/pbs/resource_table.h"
#include "cli/pbs/select.h"
#include "cli/pbs/values.h"

static void set_limit(struct process_limits *limits, int resource, int64_t amount)
{
    if (amount == 0)
        return;
    for (size_t i = limits->count; i-- > 0;)
        if (limits->items[i].resource == resource)
            VEC_REMOVE(limits, i);
    *VEC_ADD(limits) = (struct process_limit){resource, amount, amount};
}

static bool set_max_walltime(const struct strings *asked, struct job *job, struct error *err)
{
    if (!pairs_get(asked, "max_walltime"))
        return true;
    if (!job->min_walltime || pairs_get(asked, "walltime"))
        return FAIL_ABOUT(err, ERR_BAD_VALUE, SPELT_RESOURCE "max_walltime",
                          "give either walltime, or min_walltime with max_walltime");
    job->walltime = resource_amount(asked, "max_walltime");
    return true;
}

static void set_attribute(const struct strings *asked, const char *name, struct job *job)
{
    const struct attr *attr = schema_find(&job_schema, name);
    void *field = attr_field(attr, job);
    if (attr->type == ATTR_STRINGS) {
        strings_free(field);
        strings_split(field, pairs_get(asked, name), ",");
    } else if (attr->type == ATTR_TEXT) {
        text_set(field, pairs_get(asked, name));
    } else {
        *(int64_t *)field = resource_amount(asked, name);
    }
}

/* With no context, the job has been submitted already. */
static bool set_other(const struct strings *asked, const struct job_resource *row, struct job *job,
                      struct context *context, struct error *err)
{
    const char *name = row->form.name;
    if (!context && (row->use == USE_LIMIT || row->use == USE_CPU_TIME))
        return FAIL_ABOUT(err, ERR_READ_ONLY, name,
                          "%s is fixed when the job is submitted: submit it again", name);
    switch (row->use) {
    case USE_ATTRIBUTE: set_attribute(asked, name, job); return true;
    case USE_RESERVATION: text_set(&job->reservation, pairs_get(asked, name)); break;
    case USE_CPU_TIME: context->cpu_limit = resource_amount(asked, name); break;
    case USE_LIMIT: set_limit(&context->limits, row->limit, resource_amount(asked, name)); break;
    case USE_NONE: no_effect_add(&job->no_effect, "-l", name); break;
    default: return true;
    }
    spelling_set(&job->spellings, SPELT_RESOURCE, name, pairs_get(asked, name));
    return true;
}

static bool set_others(const struct strings *asked, struct job *job, struct context *context,
                       struct error *err)
{
    struct strings names = pair_names(asked, "");
    bool ok = true;
    VEC_EACH (name, &names) {
        const struct job_resource *row = job_resource_find(*name);
        ok = ok && (!row || set_other(asked, row, job, context, err));
    }
    strings_free(&names);
    return ok && set_max_walltime(asked, job, err);
}

bool resource_list_submit(const struct strings *asked, struct job *job, struct context *context,
                          struct error *err)
{
    return resource_demand_set(asked, job, err) && set_others(asked, job, context, err);
}

bool resource_list_alter(const struct strings *asked, struct job *job, struct error *err)
{
    return resource_demand_alter(asked, job, err) && set_others(asked, job, NULL, err);
}
