#include "core/stage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "core/claim.h"
#include "core/hold.h"
#include "core/jobs.h"

enum { MOST_STAGE_INS = 3 };

static const struct live_node *node_named(const struct core *core, const char *host)
{
    char *brief = mem_copy(host, strcspn(host, "."));
    const struct live_node *node = cluster_node(&core->cluster, host);
    node = node ? node : cluster_node(&core->cluster, brief);
    free(brief);
    return node;
}

/* A name that nothing here can reach is most likely another for the host that the job came from. */
static bool is_third_host(const struct core *core, const struct job *job, const char *host)
{
    return host && !copy_same_host(host, job->owner.host) &&
           (core->cluster.settings.copy_command || node_named(core, host) ||
            copy_same_host(host, core->options.host));
}

struct copy_rules stage_rules(struct core *core, const struct job *job, const char *node)
{
    struct settings *settings = &core->cluster.settings;
    struct error checked_when_set;
    if (settings->unshared_nodes && !settings->unshared_names.count) {
        hostlist_expand(settings->unshared_nodes, &settings->unshared_names, &checked_when_set);
        hostlist_sort_unique(&settings->unshared_names);
    }
    bool unshared = hostlist_sorted_has(&settings->unshared_names, node) ||
                    is_third_host(core, job, job->output_host) ||
                    is_third_host(core, job, job->error_host);
    return (struct copy_rules){settings->copy_command, settings->copy_timeout, unshared};
}

bool stage_check_settings(const struct settings *settings, struct error *err)
{
    struct strings names = {0};
    bool ok = hostlist_expand(text_or(settings->unshared_nodes, ""), &names, err);
    strings_free(&names);
    return ok;
}

static bool names_host(const struct job *job, enum copy_purpose purpose, const char *host)
{
    if (purpose == COPY_OUTPUT)
        return text_equal(host, text_or(job->output_host, job->owner.host)) ||
               text_equal(host, text_or(job->error_host, job->owner.host));
    struct copies copies = {0};
    struct error ignored;
    bool found = false;
    copies_parse(purpose == COPY_STAGE_IN ? job->stagein : job->stageout, &copies, &ignored);
    VEC_EACH (copy, &copies)
        found = found || text_equal(copy->host, host);
    copies_free(&copies);
    return found;
}

static bool find_host(const struct core *core, const char *host, int64_t *link, struct error *err)
{
    const struct live_node *node = node_named(core, host);
    *link = node ? node->link : 0;
    if (*link || copy_same_host(host, core->options.host))
        return true;
    if (node)
        return FAIL(err, ERR_BUSY, "%s is down", host);
    return FAIL(err, ERR_UNKNOWN_NODE,
                "%s is not a host of this cluster; name one that is, or ask a manager to set "
                "copy_command",
                host);
}

bool stage_permit(const struct core *core, const struct identity *caller,
                  const struct copy_message *call, struct order *order, int64_t *link,
                  struct error *err)
{
    const struct live_job *live = job_find(core, call->job_id);
    const struct job *job = live ? &live->job : NULL;
    if (!job || job->owner.uid != caller->uid || job->run.number != call->run ||
        (job->state != JOB_RUNNING && job->state != JOB_ENDING))
        return FAIL(err, ERR_DENIED, "job %" PRId64 " is not a running job of %s", call->job_id,
                    text_or(caller->user, "yours"));
    if (!call->host || !names_host(job, call->purpose, call->host))
        return FAIL(err, ERR_DENIED, "the job asked for no such copy");
    const char *first = job->run.parts.items->node;
    const char *host = text_equal(call->host, "localhost") ? first : call->host;
    object_init(&order_schema, order);
    order->kind = ORDER_COPY;
    order->job.owner = job->owner;
    order->copying.timeout = core->cluster.settings.copy_timeout;
    return find_host(core, host, link, err);
}

static bool has_job_on(const struct core *core, const struct live_node *node, int64_t uid)
{
    VEC_EACH (tenant, &node->node.tenants) {
        const struct live_job *live = tenant->run ? job_find(core, tenant->job) : NULL;
        if (live && live->job.owner.uid == uid)
            return true;
    }
    return false;
}

bool stage_check_host(const struct core *core, const struct copy_message *call, bool is_far,
                      struct error *err)
{
    const struct identity *owner = &job_find(core, call->job_id)->job.owner;
    const struct live_node *node = node_named(core, call->host);
    if (text_equal(call->host, "localhost") || copy_same_host(call->host, owner->host) ||
        (!is_far && copy_same_host(core->options.host, owner->host)) ||
        (node && (node->node.facts.login || has_job_on(core, node, owner->uid))))
        return true;
    return FAIL(err, ERR_DENIED,
                "%s is closed to you; name a login host, the one that the job came from, or a "
                "node where you have a job",
                call->host);
}

/* The hold is the user's kind, since it is the user who can put the file right. */
static void put_off(struct core *core, struct live_job *live, const char *fault)
{
    struct job *job = &live->job;
    claim_drop(core, live);
    if (job->start_failures + 1 < MOST_STAGE_INS) {
        job->begin = core->now + core->cluster.settings.stagein_retry;
        return;
    }
    char *by =
        text_format("the server, after %" PRId64 " tries (%s)", job->start_failures + 1, fault);
    job_hold(core, job, HOLD_USER, by);
    free(by);
}

void stage_hear_end(struct core *core, struct live_job *job, const struct part_status *status)
{
    struct run *run = &job->job.run;
    const char *fault = status->copy_fault;
    if (!fault)
        return;
    run->copy_failed = true;
    text_give(&run->note, run->note ? text_format("%s; %s", run->note, fault) : text_copy(fault));
    if (status->outcome == OUTCOME_START_FAILED && run->requeue)
        put_off(core, job, fault);
    core_log(core, "job %" PRId64 ": %s", job->job.id, fault);
    job_record(core, job, (struct incident){.kind = INCIDENT_COPY, .text = (char *)fault});
}
