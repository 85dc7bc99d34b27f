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
    RENAMED,
    OF_SERVER,
};

#define OFF "false f no n 0"

/* A row that gains a namesake in the model's tables gives way to it, unless it has `first`. */
static const struct foreign {
    unsigned kinds;
    enum treatment treatment;
    const char *patterns;
    const char *text;     /* what it means; or why it has no effect, or is refused */
    const char *harmless; /* values that ask for what happens anyway, and so are not refused */
    bool first;
} foreigners[] = {
    {NODE, NODE_STATE, "state", "free, offline or down"},
    {NODE, RENAMED, "np", "resources_available.ncpus"},
    {NODE, RENAMED, "properties", "resources_available.features"},
    {NODE, RENAMED, "note", "comment"},
    {QUEUE, RENAMED, PBS_DEFAULT_TARGETS, "preempt_targets", .first = true},
    {SERVER | QUEUE, RENAMED, "max_job_array_size", "max_array_size"},
    {QUEUE, QUEUE_TYPE, "queue_type", "any start of execution or route", .first = true},
    {SCHED, OF_SERVER, "scheduling", "the server's attribute of that name"},
    {SERVER | QUEUE | NODE | SCHED, READ_ONLY,
     "total_jobs state_count server_state server_host license* FLicenses resources_assigned* "
     "pbs_version pcpus jobs hasnodes resv maintenance_jobs last_*_time topology_info"},
    {NODE, NO_EFFECT, "resources_available.arch resources_available.host resources_available.vnode",
     "each agent describes its own node", .first = true},
    {NODE, NO_EFFECT, "mom port ntype lictype in_multivnode_host vnode_pool pnames",
     "a host is one node, which calls the server under its own name"},
    {SERVER | SCHED, NO_EFFECT,
     "sched_* scheduler_iteration throughput_mode job_run_wait server_dyn_res_alarm state "
     "opt_backfill_fuzzy attr_update_period comment",
     "the scheduler is part of the server, and acts on each change"},
    {SCHED, NO_EFFECT, "partition", "there is one scheduler"},
    {SERVER | SCHED, NO_EFFECT, "log_*", "logs are kept in BERTH_HOME, and have no levels"},
    {SERVER, NO_EFFECT, "pbs_license_*", "Berth needs no licence"},
    {SERVER, NO_EFFECT, "flatuid acl_roots acl_host_moms_enable single_signon*",
     "any host that has joined may submit, and a user is the same on all"},
    {SERVER, NO_EFFECT, "eligible_time_enable clear_topjob_estimates_enable est_start_time_freq",
     "eligible time and estimates are always kept"},
    {SERVER, NO_EFFECT, "reserve_retry_*",
     "a degraded reservation is moved as soon as there is room"},
    {SERVER, NO_EFFECT, "max_job_sequence_id next_job_number",
     "job ids never wrap; first_job_id sets the next"},
    {SERVER, NO_EFFECT, "keep_completed", "finished jobs are kept for job_history_duration"},
    {SERVER, NO_EFFECT, "mail* default_qdel_arguments",
     "mail has one form, and mail_limit bounds it"},
    {SERVER, NO_EFFECT,
     "resend_term_delay max_concurrent_provision rpp_* python_* tcp_timeout node_check_rate "
     "job_stat_rate poll_jobs "
     "mom_job_sync job_requeue_timeout jobscript_max_size resv_post_processing_time "
     "resources_cost* system_cost "
     "sync_mom_hookfiles_timeout",
     "it tunes PBS's own daemons"},
    {SERVER | NODE, NO_EFFECT,
     "power_provisioning poweroff_eligible provision_enable current_aoe current_eoe",
     "Berth does not provision nodes or manage power"},
    {QUEUE, NO_EFFECT,
     "route_retry_time route_lifetime route_held_jobs route_waiting_jobs alt_router",
     "a job is routed as soon as a destination takes it"},
    {QUEUE, NO_EFFECT, "checkpoint_min", "each job's -c gives its interval"},
    {QUEUE, REFUSED, "backfill_depth", "set the server's, which holds for every queue"},
    {QUEUE, REFUSED, "require_cred*", "no credentials are forwarded: renew them in a hook", OFF},
    {SERVER | QUEUE | SCHED, REFUSED, "node_group_* do_not_span_psets only_explicit_psets",
     "jobs ask for place=group=RESOURCE, which a queuejob hook can add", OFF},
    {SERVER, REFUSED, "default_qsub_arguments",
     "set BERTH_QSUB_ARGUMENTS in the login profile, or use a queuejob hook"},
    {SERVER, REFUSED, "default_node", "set resources_default, or use a queuejob hook"},
    {SERVER | QUEUE, REFUSED, "acl_*", "use acl_users, acl_groups, acl_hosts or acl_resv_users",
     OFF},
    {SCHED, REFUSED, "job_sort_formula_threshold", "hold such jobs in a hook"},
    {QUEUE | NODE, REFUSED, "partition",
     "there is one scheduler: give nodes to queues with a node's queue"},
    {NODE, REFUSED, "sharing", "jobs ask for place=excl, which a queuejob hook can add",
     "default_shared"},
    {NODE, REFUSED, "resv_enable", "give the node to a queue, which keeps reservations off it",
     "true t yes y 1"},
    {NODE, REFUSED, "no_multinode_jobs", "give its queue resources_max.nodect = 1", OFF},
    {SERVER | QUEUE | NODE, REFUSED, "max_*run* max_*_res* max_user_queuable",
     "set max_run, max_queued and the like on a queue or the server"},
};

static void describe_row(const struct foreign *row, struct entries *entries)
{
    struct buf term = {0};
    for (enum config_kind kind = CONFIG_SERVER; kind <= CONFIG_SCHED; kind++) {
        if (row->kinds >> kind & 1) {
            buf_separate(&term, ", ");
            buf_add_text(&term, config_schema(kind)->name);
        }
    }
    buf_printf(&term, ": %s", row->patterns);
    char *text = text_format("%s%s", row->treatment == RENAMED ? "the same as " : "",
                             text_or(row->text, "the server alone sets them"));
    entries_add(entries, term.data, text,
                row->treatment == NO_EFFECT                                ? HAS_NO_EFFECT
                : row->treatment == REFUSED || row->treatment == READ_ONLY ? IS_REFUSED
                                                                           : WORKS);
    free(text);
    buf_free(&term);
}

void edit_describe_foreign(struct entries *entries)
{
    for (size_t i = 0; i < COUNT_OF(foreigners); i++)
        describe_row(&foreigners[i], entries);
}

void edit_describe_native(struct entries *entries)
{
    for (enum config_kind kind = CONFIG_SERVER; kind <= CONFIG_QOS; kind++) {
        struct buf names = {0};
        ATTR_EACH (attr, config_schema(kind)) {
            if (attr->setter != ROLE_NONE) {
                buf_separate(&names, ", ");
                buf_add_text(&names, attr_label(attr));
            }
        }
        entries_add(entries, config_schema(kind)->name, buf_text(&names), WORKS);
        buf_free(&names);
    }
}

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
    case REFUSED:
        return edit->op == EDIT_UNSET ||
               matches_any(text_or(row->harmless, ""), text_or(edit->value, "")) ||
               pbs_unsupported(err, edit->name, row->text);
    case NODE_STATE: return translate_state(edit, &change->edits, err);
    case QUEUE_TYPE:
        edits_add(&change->edits, edit->name, edit->op, whole_type(edit->value));
        return true;
    case OF_SERVER:
        change->kind = CONFIG_SERVER;
        edits_add(&change->edits, edit->name, edit->op, edit->value);
        return true;
    case RENAMED: edits_add(&change->edits, row->text, edit->op, edit->value);
    }
    return true;
}
