#include "cli/pbs/extra_attributes.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "cli/pbs/depend.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_options.h"
#include "cli/pbs/select.h"
#include "cli/pbs/values.h"
#include "cli/shared/signals.h"
#include "model/stage.h"

static bool set_block(struct draft *draft, const char *value, struct error *err)
{
    return boolean_parse(value, &draft->block) || FAIL(err, ERR_USAGE, "block is true or false");
}

static bool set_umask(struct draft *draft, const char *value, struct error *err)
{
    long mask = strtol(value, NULL, 8);
    if (!*value || value[strspn(value, "01234567")] || mask > 0777)
        return FAIL(err, ERR_USAGE, "umask is an octal number from 000 to 777");
    draft->context->umask = mask;
    pairs_set(&draft->job.spellings, "umask", value);
    return true;
}

static bool set_sandbox(struct draft *draft, const char *value, struct error *err)
{
    draft->context->sandbox = strcasecmp(value, "PRIVATE") == 0;
    pairs_set(&draft->job.spellings, "sandbox", value);
    return draft->context->sandbox || strcasecmp(value, "HOME") == 0 ||
           FAIL(err, ERR_USAGE, "sandbox is PRIVATE or HOME");
}

static bool set_array_limit(struct draft *draft, const char *value, struct error *err)
{
    return (number_parse(value, &draft->job.array_limit) && draft->job.array_limit > 0) ||
           FAIL(err, ERR_USAGE, "max_run_subjobs is a whole number, 1 or more");
}

static bool set_depend(struct draft *draft, const char *value, struct error *err)
{
    if (!*value && draft->context) /* most likely a variable that the script failed to set */
        return FAIL(err, ERR_USAGE, "depend is empty: write depend=afterok:12, or leave it out");
    return depend_parse(value, &draft->job.depend, &draft->depend_servers, err);
}

static bool set_tolerance(struct draft *draft, const char *value, struct error *err)
{
    draft->job.outlives_nodes = strcasecmp(value, "all") == 0;
    if (strcasecmp(value, "job_start") == 0)
        no_effect_add(&draft->job.no_effect, "-W", "tolerate_node_failures=job_start");
    else if (!draft->job.outlives_nodes && strcasecmp(value, "none") != 0)
        return FAIL(err, ERR_USAGE, "tolerate_node_failures is all, job_start or none");
    return true;
}

static bool set_suspendable(struct draft *draft, const char *value, struct error *err)
{
    return boolean_parse(value, &draft->job.suspendable) ||
           FAIL(err, ERR_USAGE, "suspendable is true or false");
}

static bool set_preempt_signal(struct draft *draft, const char *value, struct error *err)
{
    int64_t *number = &draft->job.preempt_signal;
    return (signal_parse(value, number) && *number != SIGKILL && *number != SIGSTOP) ||
           FAIL(err, ERR_USAGE, "preempt_signal is a signal that a job can catch, such as USR1");
}

static bool set_files(char **field, const char *value, struct error *err)
{
    text_set(field, *value ? value : NULL);
    return copies_check(value, err) || FAIL(err, ERR_USAGE, "%s", err->text);
}

static bool set_stagein(struct draft *draft, const char *value, struct error *err)
{
    return set_files(&draft->job.stagein, value, err);
}

static bool set_stageout(struct draft *draft, const char *value, struct error *err)
{
    return set_files(&draft->job.stageout, value, err);
}

/* It counts as having no effect until qsub has taken the group, which a hook cannot do. */
static bool set_group(struct draft *draft, const char *value, struct error *err)
{
    bool varies;
    text_give(&draft->group, per_host_choose(value, &varies));
    if (!*value)
        text_set(&draft->group, NULL);
    pairs_set(&draft->job.spellings, "group_list", draft->group ? value : NULL);
    no_effect_add(&draft->job.no_effect, "-W", "group_list");
    return !varies || FAIL(err, ERR_USAGE, "a job has one group on every node: name just that");
}

static bool set_interactive(struct draft *draft, const char *value, struct error *err)
{
    return boolean_parse(value, &draft->interactive) ||
           FAIL(err, ERR_USAGE, "interactive is true or false");
}

static const char *after_word(const char *text, const char *word)
{
    return strncasecmp(text, word, strlen(word)) == 0 ? text + strlen(word) : NULL;
}

/* What Torque passes to the Moab scheduler: KEY:VALUE, between semicolons. */
static bool set_moab_extensions(struct draft *draft, const char *value, struct error *err)
{
    struct strings items = {0};
    bool ok = true;
    strings_split(&items, value, ";");
    VEC_EACH (item, &items) {
        const char *name = after_word(text_or(after_word(*item, "flags:"), *item), "advres:");
        const char *policy = after_word(*item, "naccesspolicy:");
        if (name && *name)
            text_set(&draft->job.reservation, name);
        else if (policy)
            ok = ok && access_policy_parse(policy, &draft->job.demand, err);
        else
            no_effect_add(&draft->job.no_effect, "-W", "x");
    }
    strings_free(&items);
    return ok;
}

static const struct extra {
    const char *name;
    bool (*set)(struct draft *draft, const char *value, struct error *err);
    const char *text; /* what it means; with no function, why it has no effect or is refused */
    enum { ANY_TIME, SUBMIT_ONLY, NEVER_TAKEN } when;
} extras[] = {
    {"depend", set_depend,
     "TYPE:ID[:ID...][,TYPE:ID...], of after, afterok, afternotok, afterany, the same with before, "
     "on:N and runone; Torque's afterokarray and the like mean the same"},
    {"block", set_block, "true: wait, and exit with the job's status, or with 3 if it never ran",
     SUBMIT_ONLY},
    {"group_list", set_group,
     "another of the submitter's groups, to submit and run as; qsub takes it through sg, and "
     "qalter and hooks cannot"},
    {"umask", set_umask, "in octal, for the job and its output", SUBMIT_ONLY},
    {"sandbox", set_sandbox, "PRIVATE: work in a new folder, which is removed afterwards",
     SUBMIT_ONLY},
    {"stagein", set_stagein, "PATH@HOST:PATH[,...], to copy to the node first"},
    {"stageout", set_stageout, "the same, to copy from the node at the end"},
    {"max_run_subjobs", set_array_limit, "the most tasks of an array that run at once"},
    {"suspendable", set_suspendable, "false: never suspend it, lower it or share its cores"},
    {"preempt_signal", set_preempt_signal, "a signal to send with each notice of preemption"},
    {"tolerate_node_failures", set_tolerance,
     "all: run on after losing any node but the first; job_start has no effect"},
    {"interactive", set_interactive, "true is -I", SUBMIT_ONLY},
    {"x", set_moab_extensions,
     "of Moab's extensions, ADVRES:NAME and NACCESSPOLICY:POLICY; the rest have no effect"},
    {"release_nodes_on_stageout", NULL,
     "a job's other nodes are always freed before its stage-out"},
    {"run_count", NULL,
     "it counts the real runs, and qrls lets a job that failed to start try afresh"},
    {"topjob_ineligible", NULL, "any blocked job may get a reserved start"},
    {"no_stdio_sockets", NULL, "the output of tasks always comes through their client"},
    {"create_resv_from_job", NULL, "run pbs_rsub --job $PBS_JOBID from the script", NEVER_TAKEN},
    {"pwd", NULL, "jobs need no password: leave it out", NEVER_TAKEN},
    {"cred", NULL, "no credentials are forwarded: renew them in a hook", NEVER_TAKEN},
};

void extra_attributes_describe(struct entries *entries)
{
    for (const struct extra *extra = extras; extra < extras + COUNT_OF(extras); extra++)
        entries_add(entries, extra->name, extra->text,
                    extra->set                   ? WORKS
                    : extra->when == NEVER_TAKEN ? IS_REFUSED
                                                 : HAS_NO_EFFECT);
}

static bool set_one(struct draft *draft, char *pair, struct error *err)
{
    const char *value = text_or(pair_cut(pair), "");
    struct suggestion near = {.word = pair};
    for (const struct extra *extra = extras; extra < extras + COUNT_OF(extras); extra++) {
        suggestion_offer(&near, extra->name);
        if (strcasecmp(extra->name, pair) != 0)
            continue;
        if (extra->when == NEVER_TAKEN)
            return pbs_unsupported(err, extra->name, extra->text);
        if (extra->when == SUBMIT_ONLY && !draft->context)
            return FAIL_ABOUT(err, ERR_READ_ONLY, pair,
                              "%s is fixed when the job is submitted: submit it again", pair);
        if (!extra->set)
            no_effect_add(&draft->job.no_effect, "-W", extra->name);
        return !extra->set || extra->set(draft, value, err);
    }
    return FAIL_ABOUT(err, ERR_UNKNOWN_ATTRIBUTE, pair, "-W has no attribute '%.80s': try %s", pair,
                      text_or(near.best, "depend, block, umask or sandbox"));
}

/* The clauses of depend have commas between them too, and so have groups and the files to stage. */
static bool continues(const char *pair, const char *next)
{
    if (after_word(pair, "stage"))
        return next[strcspn(next, "=@/")] != '=';
    return (after_word(pair, "depend") || after_word(pair, "group_list")) && !strchr(next, '=');
}

static void rejoin_lists(struct strings *pairs)
{
    for (size_t i = 0; i + 1 < pairs->count;) {
        char **pair = &pairs->items[i];
        if (!continues(pair[0], pair[1])) {
            i++;
            continue;
        }
        text_give(pair, text_format("%s,%s", pair[0], pair[1]));
        free(pair[1]);
        VEC_REMOVE(pairs, i + 1);
    }
}

bool extra_attributes_set(void *draft, const char *text, struct error *err)
{
    struct strings pairs = {0};
    bool ok = list_split(text, ",", &pairs, err);
    rejoin_lists(&pairs);
    VEC_EACH (pair, &pairs)
        ok = ok && set_one(draft, *pair, err);
    strings_free(&pairs);
    return ok;
}
