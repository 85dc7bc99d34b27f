/* What becomes of the attributes that qmgr prints. One with no row here has a namesake in Berth, or
 * is unknown. */

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/import/pbs.h"

#define OFF "false f no n 0 none"

void pbs_formula(struct import *import, const struct given *given)
{
    struct strings words = {0};
    const char *unknown = NULL;
    words_split(given->value, " \t+-*/(),", &words);
    VEC_EACH (word, &words)
        if (!isdigit((unsigned char)**word) && **word != '.' &&
            !resource_def_named(&import->defs, *word) &&
            !pattern_fits("queue_priority job_priority eligible_time min max pow sqrt log", *word))
            unknown = *word;
    if (unknown)
        import_note(import, NOT_SUPPORTED, "a formula cannot use %.80s: see docs/scheduler.md",
                    unknown);
    else
        import_set(import, CONFIG_SERVER, NULL, "job_sort_formula", "%s", given->value);
    strings_free(&words);
}

void pbs_preempt_prio(struct import *import, const struct given *given)
{
    struct strings levels = {0};
    struct buf kept = {0};
    int ranks[TRAIT_SETS];
    struct error err;
    words_split(given->value, ", ", &levels);
    VEC_EACH (level, &levels) {
        if (pattern_fits("*starving_jobs* *fairshare*", *level)) {
            import_note(import, NOT_SUPPORTED, "no job preempts for its age or its fair share");
        } else {
            buf_separate(&kept, ", ");
            buf_add_text(&kept, *level);
        }
    }
    if (kept.size && !preempt_levels_parse(kept.data, ranks, &err))
        import_fault(import, "%s", err.text);
    import_set(import, CONFIG_SCHED, NULL, "preempt_prio", "%s", buf_text(&kept));
    strings_free(&levels);
    buf_free(&kept);
}

static void set_given(struct import *import, const struct given *given, const char *value)
{
    import_edit(import, given->kind, given->names,
                &(struct edit){(char *)given->rule->text, given->op, (char *)value});
}

/* Torque joins hosts with + too. */
static void host_list(struct import *import, const struct given *given)
{
    char *list = text_copy(given->value);
    for (char *c = list; *c; c++)
        if (*c == '+' && c > list && !strchr(", ", c[-1]))
            *c = ',';
    set_given(import, given, list);
    free(list);
}

static void each_user(struct import *import, const struct given *given)
{
    char *entry = text_format("[u:PBS_GENERIC=%s]", given->value);
    set_given(import, given, entry);
    free(entry);
}

/* Torque bounds a request such as 4:ppn=8 by its count of nodes. */
static void node_count(struct import *import, const struct given *given)
{
    char *count = mem_copy(given->value, strcspn(given->value, ":"));
    set_given(import, given, count);
    free(count);
}

static void node_state(struct import *import, const struct given *given)
{
    if (strcasestr(given->value, "offline") && given->op != EDIT_REMOVE)
        import_set(import, CONFIG_NODE, given->names, "offline", "True");
    else
        import_note(import, NOT_NEEDED, "a node is up once its agent has joined");
}

/* Where PBS books nothing, every job may pass; Berth's 0 lets none. */
static void backfill_depth(struct import *import, const struct given *given)
{
    int64_t depth;
    if (!import_number(import, given->value, &depth))
        return;
    if (depth == 0)
        import_note(import, NOT_SUPPORTED, "the first blocked job always gets a reserved start");
    else
        set_given(import, given, depth > 1000 ? "1000" : given->value);
}

// clang-format off
#define JOB_RULE_ROWS \
    {"acl_hosts", TRANSLATED, "acl_hosts", host_list}, \
    {"max_user_queuable", TRANSLATED, "max_queued", each_user}, \
    {"max_job_array_size", TRANSLATED, "max_array_size"}, \
    {"resources_max.nodes", TRANSLATED, "resources_max.nodect", node_count}, \
    {"resources_min.nodes", TRANSLATED, "resources_min.nodect", node_count}, \
    {"resources_max.procct resources_max.procs", TRANSLATED, "resources_max.ncpus"}, \
    {"resources_min.procct resources_min.procs", TRANSLATED, "resources_min.ncpus"}, \
    {"resources_default.pmem", TRANSLATED, "default_mem_per_cpu"}, \
    {"resources_default.neednodes", TRANSLATED, "default_chunk.features", NULL, "[0-9]*"}, \
    {"resources_default.nodes resources_default.nodect resources_default.procs " \
     "resources_default.procct resources_default.select default_chunk.mpiprocs " \
     "default_chunk.ompthreads default_chunk.nchunk default_node", \
     NEEDS_HOOK, "a queuejob hook can give a job its default shape", NULL, "1 1:ppn=1 1:ncpus=1"}, \
    {"resources_default.place", NEEDS_HOOK, "a queuejob hook can set place", NULL, "free"}, \
    {"default_qsub_arguments", NOT_SUPPORTED, \
     "export BERTH_QSUB_ARGUMENTS with that value in the login profile", NULL, ""}, \
    {"submit_filter max_slot_limit", NEEDS_HOOK, \
     "a queuejob hook can set what qsub can", NULL, ""}, \
    {"node_group_key node_group_enable", NOT_SUPPORTED, \
     "there are no placement sets: jobs ask with place=group=RESOURCE", NULL, OFF}, \
    {"acl_logic_or acl_group_sloppy", NOT_SUPPORTED, \
     "a job must pass each list, by the group that it runs as", NULL, OFF}, \
    {"keep_completed", NOT_NEEDED, "finished jobs are kept for server job_history_duration"}, \
    {"total_jobs state_count resources_assigned* mtime", NOT_NEEDED, "the server works it out"}
// clang-format on

static const struct rule server_rules[] = {
    JOB_RULE_ROWS,
    {"next_job_number", TRANSLATED, "first_job_id"},
    {"job_sort_formula", TRANSLATED, NULL, pbs_formula},
    {"backfill_depth", TRANSLATED, "backfill_depth", backfill_depth},
    {"no_mail_force mail_uid mail_body_fmt mail_subject_fmt email_batch_seconds", NOT_SUPPORTED,
     "mail has one form: see docs/files.md", NULL, OFF},
    {"acl_resv_group* acl_resv_host*", NOT_SUPPORTED,
     "only acl_resv_users limits who may reserve: until it is set, anyone may", NULL, OFF},
    {"power_provisioning", NOT_SUPPORTED, "Berth does not manage power", NULL, OFF},
    {"node_pack", NOT_SUPPORTED, "the fullest node is filled first", NULL, "true t 1"},
    {"kill_delay", NOT_SUPPORTED, "set kill_delay on each queue"},
    {"allow_proxy_user", NOT_SUPPORTED, "a job runs as whoever submits it", NULL, OFF},
    {"job_nanny job_force_cancel_time down_on_error", NOT_NEEDED,
     "a node that cannot end a job, or fails its check, is drained"},
    {"pbs_license_* license_count FLicenses", NOT_NEEDED, "Berth needs no licence"},
    {"log_* record_job_* job_log_* accounting_keep_days", NOT_NEEDED,
     "logs are kept in BERTH_HOME, and have no levels"},
    {"flatuid acl_roots submit_hosts allow_node_submit node_submit_exceptions authorized_users "
     "acl_host_moms_enable disable_server_id_check *krb* single_signon*",
     NOT_NEEDED, "any host that has joined may submit: see docs/trust.md"},
    {"scheduler_iteration job_run_wait throughput_mode", NOT_NEEDED,
     "the scheduler acts on each change"},
    {"eligible_time_enable clear_topjob_estimates_enable est_start_time_freq", NOT_NEEDED,
     "eligible time and estimates are always kept"},
    {"auto_node_np np_default nppcu", NOT_NEEDED, "each agent finds its node's CPUs"},
    {"max_job_sequence_id", NOT_NEEDED, "job ids never wrap"},
    {"reserve_retry_*", NOT_NEEDED, "a degraded reservation is moved as soon as there is room"},
    {"server_state server_host server_name pbs_version net_counter", NOT_NEEDED,
     "the server works it out"},
    {"rpp_* python_* tcp_* *_threads thread_idle_seconds node_check_rate node_ping_rate "
     "job_stat_rate poll_jobs mom_job_sync owner_purge job_*_timeout timeout_for_job_* "
     "resend_term_delay max_concurrent_provision moab_array_compatible clone_batch_* lock_file* "
     "jobscript_max_size sync_mom_hookfiles_timeout default_qdel_arguments "
     "display_job_server_suffix "
     "job_suffix_alias use_jobs_subdirs interactive_jobs_can_roam copy_on_rerun cgroup_per_task "
     "idle_slot_limit legacy_vmem ghost_array_recovery dont_write_nodes_file pass_cpuclock "
     "note_append_on_error automatic_requeue_exit_code checkpoint_dir show_hidden_attribs "
     "resv_post_processing_time default_gpu_mode",
     NOT_NEEDED, "it tunes PBS's own daemons"},
    {0},
};

static const struct rule queue_rules[] = {
    JOB_RULE_ROWS,
    {"resources_default.preempt_targets", TRANSLATED, "preempt_targets"},
    {"features_required", TRANSLATED, "default_chunk.features"},
    {"route_retry_time route_lifetime route_held_jobs route_waiting_jobs alt_router", NOT_NEEDED,
     "a job is routed as soon as a destination takes it"},
    {"hasnodes ghost_queue is_transit", NOT_NEEDED, "the server works it out"},
    {"backfill_depth", NOT_SUPPORTED, "the server's backfill_depth holds for every queue"},
    {"checkpoint_min checkpoint_dir checkpoint_defaults", NOT_SUPPORTED,
     "see sched checkpoint_action and checkpoint_dir in docs/checkpoint.md"},
    {"disallowed_types required_login_property req_information_*", NEEDS_HOOK,
     "a queuejob hook can refuse such jobs"},
    {"partition", NOT_SUPPORTED, "one scheduler serves every queue"},
    {0},
};

static const struct rule node_rules[] = {
    {"state", TRANSLATED, NULL, node_state},
    /* A host whose virtual nodes have everything says 0, and its agent will know better. */
    {"np resources_available.ncpus", TRANSLATED, "resources_available.ncpus", NULL, "0"},
    {"resources_available.mem", TRANSLATED, "resources_available.mem", NULL, "0 0b 0?b"},
    {"properties", TRANSLATED, "resources_available.features"},
    {"note", TRANSLATED, "comment"},
    {"gpus", TRANSLATED, "gpus", NULL, "0"},
    {"Mom Port mom_*_port resources_available.host resources_available.vnode", NOT_NEEDED,
     "each node calls the server: have it join under this name"},
    {"ntype pcpus jobs *status pbs_version license* last_*_time resources_assigned* topology_info "
     "resources_available.arch resources_available.vmem resources_available.hpmem power_state "
     "total_* dedicated_* num_node_boards numa_board_str in_multivnode_host resv maintenance_jobs",
     NOT_NEEDED, "each agent describes its own node"},
    {"resv_enable", NOT_SUPPORTED, "any node that no queue owns may be reserved", NULL, "true t 1"},
    {"sharing", NEEDS_HOOK, "a queuejob hook can set place=excl", NULL, "default_shared"},
    {"max_running max_user_run max_group_run", NOT_SUPPORTED,
     "limits are set on queues and the server"},
    {"provision_enable current_aoe current_eoe power* resources_available.aoe "
     "resources_available.eoe",
     NOT_SUPPORTED, "Berth does not provision nodes or manage power", NULL, OFF},
    {"no_multinode_jobs", NOT_SUPPORTED, "give its queue resources_max.nodect = 1", NULL, OFF},
    {"partition", NOT_SUPPORTED, "one scheduler serves every node"},
    {0},
};

static const struct rule sched_rules[] = {
    {"preempt_prio", TRANSLATED, NULL, pbs_preempt_prio},
    {"do_not_span_psets only_explicit_psets", NOT_SUPPORTED, "there are no placement sets", NULL,
     OFF},
    {"job_sort_formula_threshold", NOT_SUPPORTED, "a job may start whatever its formula gives"},
    {"sched_preempt_enforce_resumption", NOT_NEEDED,
     "a suspended job keeps its place on its nodes"},
    {"log_* sched_* scheduler_iteration throughput_mode job_run_wait server_dyn_res_alarm state "
     "partition opt_backfill_fuzzy attr_update_period comment pbs_version",
     NOT_NEEDED, "the scheduler is part of the server, and acts on each change"},
    {0},
};

const struct rule *pbs_rules(enum config_kind kind)
{
    static const struct rule *const tables[CONFIG_HOOK + 1] = {[CONFIG_SERVER] = server_rules,
                                                               [CONFIG_QUEUE] = queue_rules,
                                                               [CONFIG_NODE] = node_rules,
                                                               [CONFIG_SCHED] = sched_rules};
    return tables[kind];
}
