#include "cli/pbs/qmgr_edits.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/pbs/errors.h"

enum {
    SERVER = 1 << CONFIG_SERVER,
    QUEUE = 1 << CONFIG_QUEUE,
    NODE = 1 << CONFIG_NODE,
    SCHED = 1 << CONFIG_SCHED,
    WITH_USAGE = 1 << CONFIG_ACCOUNT | 1 << CONFIG_QOS,
};

enum treatment {
    NO_EFFECT,
    READ_ONLY,
    REFUSED, /* ignoring it would let through what the site means to stop */
    NODE_STATE,
    QUEUE_TYPE,
    TORQUE_CPUS,
    TORQUE_PROPERTIES,
    OF_SERVER,
    DEFAULT_TARGETS,
};

/* A row that gains a namesake in the model's tables gives way to it, unless it has `first`. */
static const struct foreign {
    unsigned kinds;
    enum treatment treatment;
    const char *patterns;
    bool first;
} foreigners[] = {
    {NODE, NODE_STATE, "state"},
    {NODE, TORQUE_CPUS, "np"},
    {QUEUE, QUEUE_TYPE, "queue_type", true},
    {NODE, TORQUE_PROPERTIES, "properties"},
    {SCHED, OF_SERVER, "scheduling"},
    {SCHED, NO_EFFECT,
     "log_* sched_* scheduler_iteration throughput_mode job_run_wait server_dyn_res_alarm state "
     "partition opt_backfill_fuzzy attr_update_period comment"},
    {SCHED, REFUSED, "do_not_span_psets only_explicit_psets job_sort_formula_threshold"},
    {QUEUE, DEFAULT_TARGETS, PBS_DEFAULT_TARGETS, true},
    {QUEUE, NO_EFFECT, "route_retry_time"},
    {SERVER | QUEUE, READ_ONLY, "total_jobs state_count server_state server_host license_count"},
    {SERVER | QUEUE | NODE, READ_ONLY, "resources_assigned* pbs_version pcpus jobs"},
    {NODE, NO_EFFECT, "resources_available.arch resources_available.host resources_available.vnode",
     true},
    {NODE, NO_EFFECT, "mom port ntype resv_enable"},
    {SERVER, NO_EFFECT,
     "log_* mail* scheduler_iteration pbs_license_* flatuid "
     "resend_term_delay eligible_time_enable max_concurrent_provision max_job_sequence_id "
     "clear_topjob_estimates_enable rpp_* python_* power_provisioning sched_* "
     "throughput_mode job_run_wait server_dyn_res_alarm tcp_timeout node_check_rate "
     "job_stat_rate poll_jobs mom_job_sync keep_completed next_job_number"},
    {SERVER | QUEUE | NODE, REFUSED,
     "max_*run* max_*_res* route_* acl_* node_group_* "
     "backfill_depth default_qsub_arguments partition sharing"},
};

const struct schema *config_schema(enum config_kind kind)
{
    static const struct schema *const schemas[] = {[CONFIG_SERVER] = &settings_schema,
                                                   [CONFIG_QUEUE] = &queue_schema,
                                                   [CONFIG_NODE] = &node_schema,
                                                   [CONFIG_RESOURCE] = &resource_def_schema,
                                                   [CONFIG_SCHED] = &sched_settings_schema,
                                                   [CONFIG_ACCOUNT] = &account_schema,
                                                   [CONFIG_USER] = &user_schema,
                                                   [CONFIG_QOS] = &qos_schema};
    return schemas[kind];
}

bool config_is_single(enum config_kind kind)
{
    return kind == CONFIG_SERVER || kind == CONFIG_SCHED;
}

static bool is_native(enum config_kind kind, const char *name)
{
    char *head = mem_copy(name, strcspn(name, "."));
    bool found = schema_find(config_schema(kind), head);
    free(head);
    return found || (1U << kind & (SERVER | QUEUE) && quota_kind_named(name)) ||
           (1U << kind & WITH_USAGE && text_equal(name, "raw_usage"));
}

static bool matches_any(const char *patterns, const char *name)
{
    struct strings list = {0};
    bool found = false;
    strings_split(&list, patterns, " ");
    VEC_EACH (pattern, &list)
        found = found || fnmatch(*pattern, name, FNM_CASEFOLD) == 0;
    strings_free(&list);
    return found;
}

static const struct foreign *find_foreign(enum config_kind kind, const char *name)
{
    bool native = is_native(kind, name);
    for (const struct foreign *row = foreigners; row < foreigners + COUNT_OF(foreigners); row++)
        if (row->kinds >> kind & 1 && (row->first || !native) && matches_any(row->patterns, name))
            return row;
    return NULL;
}

bool edit_is_known(enum config_kind kind, const char *name, struct error *err)
{
    if (is_native(kind, name) || find_foreign(kind, name))
        return true;
    char *head = mem_copy(name, strcspn(name, "."));
    struct suggestion near = {.word = head};
    ATTR_EACH (attr, config_schema(kind))
        if (attr->setter != ROLE_NONE)
            suggestion_offer(&near, attr->name);
    error_set(err, ERR_UNKNOWN_ATTRIBUTE, name, "a %s has no attribute '%.80s'%s%s",
              config_schema(kind)->name, head, near.best ? ": try " : "", text_or(near.best, ""));
    free(head);
    return false;
}

static bool translate_state(const struct edit *edit, struct edits *edits, struct error *err)
{
    struct strings words = {0};
    bool ok = true;
    strings_split(&words, text_or(edit->value, ""), ",");
    if (edit->op == EDIT_SET || edit->op == EDIT_UNSET) {
        edits_add(edits, "offline", EDIT_SET, "False");
        edits_add(edits, "halted", EDIT_SET, "False");
    }
    VEC_EACH (word, &words) {
        bool down = strcasecmp(*word, "down") == 0;
        if (down || strcasecmp(*word, "offline") == 0)
            edits_add(edits, down ? "halted" : "offline", EDIT_SET,
                      edit->op == EDIT_REMOVE ? "False" : "True");
        else if (strcasecmp(*word, "free") != 0 || edit->op != EDIT_SET)
            ok = FAIL(err, ERR_NODE_STATE, "set a node's state to free, offline or down");
    }
    strings_free(&words);
    return ok;
}

/* Any start of the word will do. */
static const char *whole_type(const char *value)
{
    static const char *const types[] = {"Execution", "Route"};
    for (size_t i = 0; value && *value && i < COUNT_OF(types); i++)
        if (strncasecmp(value, types[i], strlen(value)) == 0)
            return types[i];
    return value;
}

bool edit_translate(const struct edit *edit, struct config_change *change,
                    struct strings *no_effect, struct error *err)
{
    const struct foreign *row = find_foreign(change->kind, edit->name);
    if (!row) {
        edits_add(&change->edits, edit->name, edit->op, edit->value);
        return true;
    }
    switch (row->treatment) {
    case NO_EFFECT: strings_add(no_effect, edit->name); return true;
    case READ_ONLY:
        return FAIL_ABOUT(err, ERR_READ_ONLY, edit->name, "%s is set by the server alone",
                          edit->name);
    case REFUSED: return edit->op == EDIT_UNSET || pbs_unsupported(err, edit->name, "leave it out");
    case NODE_STATE: return translate_state(edit, &change->edits, err);
    case QUEUE_TYPE:
        edits_add(&change->edits, edit->name, edit->op, whole_type(edit->value));
        return true;
    case OF_SERVER:
        change->kind = CONFIG_SERVER;
        edits_add(&change->edits, edit->name, edit->op, edit->value);
        return true;
    case DEFAULT_TARGETS:
        edits_add(&change->edits, "preempt_targets", edit->op, edit->value);
        return true;
    case TORQUE_PROPERTIES:
        edits_add(&change->edits, "resources_available.features", edit->op, edit->value);
        return true;
    case TORQUE_CPUS: edits_add(&change->edits, "resources_available.ncpus", edit->op, edit->value);
    }
    return true;
}
