#include "cli/pbs/job_resources.h"

#include <string.h>

#include "cli/pbs/site.h"
#include "cli/shared/client.h"
#include "notation/pbs_job.h"
#include "wire/transfer.h"

/* A summary that cannot be had is shown as that, so that the rest of the listing goes on. */
static void add_stored(const struct job *job, struct resources *list)
{
    struct buf summary = {0};
    struct error err;
    if (!client_fetch(&(struct fetch){FETCH_SUMMARY, job->id}, &summary, &err)) {
        resources_ask(list, "stored_values", err.text);
        buf_clear(&summary);
    }
    for (size_t at = 0; at < summary.size;) {
        char *name = summary.data + at;
        char *equals = strchrnul(name, '=');
        at += strlen(name) + 1;
        if (*equals) {
            *equals = '\0';
            resources_ask(list, name, equals + 1);
        }
    }
    buf_free(&summary);
}

void record_job_resources(json_t *record, const struct job *job)
{
    struct resources list = {0};
    struct buf targets = {0};
    pbs_resource_list(job, pbs_list_needs_defs(job) ? site_resources() : NULL, &list);
    strings_join(&job->preempt_targets, ",", &targets);
    if (targets.size)
        resources_ask(&list, "preempt_targets", targets.data);
    if (job->values.set)
        add_stored(job, &list);
    VEC_EACH (resource, &list)
        record_resource(record, "Resource_List", resource);
    pbs_list_free(&list);
    buf_free(&targets);
}
