/* Configuring the server and the scheduler, which are stored as one record. */

#include "base/hostlist.h"
#include "core/configure.h"
#include "core/mail.h"
#include "core/stage.h"
#include "sched/formula.h"

static void *find_server(struct core *core, const char *name)
{
    return &core->cluster.settings;
}

static bool check_server(const struct core *core, const void *old, const void *draft,
                         struct error *err)
{
    const struct settings *settings = draft;
    const char *queue = settings->default_queue;
    if (queue && !cluster_queue(&core->cluster, queue))
        return FAIL_ABOUT(err, ERR_UNKNOWN_QUEUE, queue,
                          "there is no queue '%.80s': create it first", queue);
    if (settings->cluster_name && !host_name_is_valid(settings->cluster_name))
        return FAIL(err, ERR_BAD_NAME, "a cluster's name is letters, digits, '.', '-' and '_'");
    if (!node_policy_check(&settings->nodes, err))
        return false;
    VEC_EACH (name, &settings->restrict_res_to_release_on_suspend) {
        const struct resource_def *def = resource_def_named(&core->cluster.resources, *name);
        if (!def || !(def->flag & RESOURCE_COUNTED))
            return FAIL_ABOUT(
                err, ERR_UNKNOWN_RESOURCE, *name,
                "'%.80s' is not a counted resource, so a suspended job cannot release it", *name);
    }
    if (!mail_check_settings(settings, err) || !stage_check_settings(settings, err))
        return false;
    return !settings->job_sort_formula ||
           formula_check(settings->job_sort_formula, &core->cluster, err);
}

static void save(struct core *core)
{
    core->last_job_id = MAX_OF(core->last_job_id, core->cluster.settings.first_job_id - 1);
    core_save(core, RECORD_SETTINGS, &core->cluster.settings);
    config_took_effect(core);
}

static void commit_server(struct call *call, const char *name, void *draft)
{
    config_replace(&settings_schema, &call->core->cluster.settings, draft);
    strings_free(&call->core->cluster.settings.unshared_names);
    save(call->core);
}

const struct config_type server_type = {
    &settings_schema, ERR_NONE, find_server, NULL, check_server, commit_server,
};

static void *find_sched(struct core *core, const char *name)
{
    return &core->cluster.settings.sched;
}

static bool check_sched(const struct core *core, const void *old, const void *draft,
                        struct error *err)
{
    const struct sched_settings *sched = draft;
    const char *action = sched->checkpoint_action;
    int64_t timeouts[METHODS];
    int levels[TRAIT_SETS];
    if (sched->checkpoint_dir && sched->checkpoint_dir[0] != '/')
        return FAIL_ABOUT(err, ERR_BAD_VALUE, "checkpoint_dir",
                          "give the full path of a folder that all nodes share");
    if (action && action[0] != '/' && !text_equal(action, "signal"))
        return FAIL_ABOUT(err, ERR_BAD_VALUE, "checkpoint_action",
                          "'%.80s' is not an action: give a program's full path, or signal",
                          action);
    return preempt_order_check(sched->preempt_order, err) &&
           preempt_timeouts_parse(sched->preempt_timeout, timeouts, err) &&
           preempt_levels_parse(text_or(sched->preempt_prio, DEFAULT_PREEMPT_PRIO), levels, err);
}

static void commit_sched(struct call *call, const char *name, void *draft)
{
    config_replace(&sched_settings_schema, &call->core->cluster.settings.sched, draft);
    save(call->core);
}

const struct config_type sched_type = {
    &sched_settings_schema, ERR_NONE, find_sched, NULL, check_sched, commit_sched,
};
