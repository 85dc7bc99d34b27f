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

/* Of what Torque passes to the Moab scheduler, only the reservation means something here. */
static bool set_moab_extension(struct draft *draft, const char *value, struct error *err)
{
    static const char prefix[] = "advres:";
    const char *name = strncasecmp(value, prefix, strlen(prefix)) ? "" : value + strlen(prefix);
    if (*name && !strchr(name, ';') && draft->context)
        text_set(&draft->job.reservation, name);
    else
        no_effect_add(&draft->job.no_effect, "-W", "x");
    return true;
}

static const struct extra {
    const char *name;
    bool (*set)(struct draft *draft, const char *value, struct error *err); /* NULL: no effect */
    bool submit_only;
} extras[] = {
    {"block", set_block, true},
    {"umask", set_umask, true},
    {"sandbox", set_sandbox, true},
    {"max_run_subjobs", set_array_limit},
    {"depend", set_depend},
    {"suspendable", set_suspendable},
    {"preempt_signal", set_preempt_signal},
    {"stagein", set_stagein},
    {"stageout", set_stageout},
    {"group_list"},
    {"release_nodes_on_stageout"},
    {"tolerate_node_failures", set_tolerance},
    {"x", set_moab_extension},
};

static bool set_one(struct draft *draft, char *pair, struct error *err)
{
    const char *value = text_or(pair_cut(pair), "");
    struct suggestion near = {.word = pair};
    for (const struct extra *extra = extras; extra < extras + COUNT_OF(extras); extra++) {
        suggestion_offer(&near, extra->name);
        if (strcasecmp(extra->name, pair) != 0)
            continue;
        if (extra->submit_only && !draft->context)
            return FAIL_ABOUT(err, ERR_READ_ONLY, pair,
                              "%s is fixed when the job is submitted: submit it again", pair);
        if (!extra->set)
            no_effect_add(&draft->job.no_effect, "-W", extra->name);
        return !extra->set || extra->set(draft, value, err);
    }
    return FAIL_ABOUT(err, ERR_UNKNOWN_ATTRIBUTE, pair, "-W has no attribute '%.80s': try %s", pair,
                      text_or(near.best, "depend, block, umask or sandbox"));
}

/* The clauses of depend have commas between them too, and so have the files to stage. */
static bool continues(const char *pair, const char *next)
{
    if (strncasecmp(pair, "stage", strlen("stage")) == 0)
        return next[strcspn(next, "=@/")] != '=';
    return strncasecmp(pair, "depend", strlen("depend")) == 0 && !strchr(next, '=');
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
