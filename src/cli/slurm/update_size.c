/* scontrol update NumNodes= and NodeList= of a running job, which gives up its other nodes. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/shape.h"
#include "notation/slurm_variables.h"

static bool keep_listed(const struct run *run, const char *list, struct strings *spare,
                        struct error *err)
{
    struct strings kept = {0};
    bool ok = set_hosts(&kept, list, err);
    VEC_EACH (part, &run->parts)
        if (!hostlist_sorted_has(&kept, part->node))
            strings_add(spare, part->node);
    ok = ok && (spare->count + kept.count == run->parts.count ||
                FAIL(err, ERR_BAD_VALUE, "a running job cannot grow: name only nodes that it has"));
    strings_free(&kept);
    return ok;
}

/* Nodes that it has lost go first. */
static bool keep_first(const struct run *run, const char *count, struct strings *spare,
                       struct error *err)
{
    struct shape shape = {0};
    if (!set_node_count(&shape, count, err))
        return FAIL(err, ERR_BAD_VALUE, "give how many nodes it is to keep");
    int64_t to_keep = shape.max_nodes;
    VEC_EACH (part, &run->parts)
        if (part->released || to_keep-- <= 0)
            strings_add(spare, part->node);
    return shape.min_nodes <= (int64_t)(run->parts.count - spare->count) ||
           FAIL(err, ERR_BAD_VALUE, "a running job cannot grow: requeue it with a hold first");
}

static void add_settings(const struct strings *env, bool for_csh, struct buf *script)
{
    static const char *const changed[] = {"SLURM_NODELIST", "SLURM_JOB_NODELIST", "SLURM_NNODES",
                                          "SLURM_JOB_NUM_NODES", "SLURM_JOB_CPUS_PER_NODE"};
    static const char *const dropped[] = {"SLURM_NPROCS", "SLURM_NTASKS", "SLURM_TASKS_PER_NODE"};
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        buf_printf(script, for_csh ? "setenv %s \"%s\"\n" : "export %s=\"%s\"\n", changed[i],
                   text_or(pairs_get(env, changed[i]), ""));
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        buf_printf(script, for_csh ? "unsetenv %s\n" : "unset %s\n", dropped[i]);
}

/* A job's script sources one of these, so that its later steps fit what is left. */
static int write_scripts(const struct job *job)
{
    struct strings env = {0};
    struct error err;
    bool ok = true;
    slurm_job_variables(job, &env);
    for (int for_csh = 0; ok && for_csh < 2; for_csh++) {
        struct buf script = {0};
        char *path = text_format("slurm_job_%" PRId64 "_resize.%ssh", job->id, for_csh ? "c" : "");
        add_settings(&env, for_csh, &script);
        ok = file_replace(path, 0700, script.data, script.size, &err);
        free(path);
        buf_free(&script);
    }
    strings_free(&env);
    if (ok)
        printf("To reset Slurm environment variables, execute\n"
               "  For bash or sh shells:  . ./slurm_job_%" PRId64 "_resize.sh\n"
               "  For csh shells:         source ./slurm_job_%" PRId64 "_resize.csh\n",
               job->id, job->id);
    return ok ? 0 : complain_of(&err);
}

static int tell_own_job(const struct job_ref *name)
{
    struct reply reply;
    int64_t own;
    if (!number_parse(text_or(getenv("SLURM_JOB_ID"), ""), &own) || own != name->id)
        return 0;
    int status = client_get_job(own, &reply) ? write_scripts(reply.jobs.items)
                                             : complain_about_job(name, &reply.error);
    reply_free(&reply);
    return status;
}

int shrink_job(const struct job_ref *name, const struct job *job, const struct assignment *change)
{
    struct request request;
    struct error err;
    int status;
    request_init(&request, REQUEST_SHRINK);
    targets_add(&request.targets, name);
    struct strings *spare = &request.job.demand.excluded_hosts;
    if (!(word_starts(change->name, "NodeList") ? keep_listed : keep_first)(
            &job->run, change->value, spare, &err)) {
        status = complain_of_value(change, err.text);
    } else if (spare->count && !call_about_jobs(&request, &err)) {
        report_for_job(name, err.code == ERR_DENIED ? refusal_words(&err)
                                                    : "Requested operation is presently disabled");
        status = complain_of(&err);
    } else {
        status = tell_own_job(name);
    }
    request_free(&request);
    return status;
}
