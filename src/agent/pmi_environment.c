#include "agent/pmi_environment.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/scratch.h"
#include "base/home.h"
#include "base/hostlist.h"

#define HOST_FILE "OMPI_MCA_orte_default_hostfile"
#define REMOTE_SHELL "pbs_tmrsh"
#define LOOPBACK "127.0.0.1/8"

/* Variables that are set together, and only if none of them nor their rival is. The first one's
 * value tells that they came from Berth. */
struct preset {
    const char *pairs[2][2];
    const char *rival;
};

/* Debian builds neither MPI with PBS's own interface. Open MPI would give a node that is listed
 * once a rank for each core; with one, it must still take `-np 4` in a chunk of four CPUs. */
static const struct preset for_pbs[] = {
    {{{"OMPI_MCA_plm_rsh_agent", REMOTE_SHELL}}, "OMPI_MCA_orte_rsh_agent"},
    {{{"OMPI_MCA_orte_set_default_slots", "1"}, {"OMPI_MCA_rmaps_base_oversubscribe", "1"}},
     "OMPI_MCA_rmaps_base_no_oversubscribe"},
    {{{"HYDRA_LAUNCHER_EXEC", REMOTE_SHELL}, {"HYDRA_LAUNCHER", "rsh"}}, "HYDRA_BOOTSTRAP"},
};

/* A launcher that runs as a task would otherwise wait for the CPUs of its own step. */
static const struct preset for_slurm_task[] = {
    {{{"OMPI_MCA_plm_slurm_args", "--overlap"}}},
    {{{"HYDRA_LAUNCHER_EXTRA_ARGS", "--overlap"}}, "HYDRA_LAUNCHER"},
};

/* The names of such nodes mean nothing to the network, which may not even be there. */
static const struct preset for_ranks_on_one_host[] = {
    {{{"OMPI_MCA_btl_tcp_if_include", LOOPBACK}}, "OMPI_MCA_btl_tcp_if_exclude"},
};
static const struct preset for_launchers_on_one_host[] = {
    {{{"OMPI_MCA_oob_tcp_if_include", LOOPBACK}, {"OMPI_MCA_if_base_do_not_resolve", "1"}},
     "OMPI_MCA_oob_tcp_if_exclude"},
    {{{"HYDRA_IFACE", "lo"}}},
};

/* Each is the start of a variable that only a running step can give. */
static const char *const stale[] = {
    "PMI_FD=",
    "PMI_RANK=",
    "PMI_SIZE=",
    "PMIX_NAMESPACE=",
    "PMIX_RANK=",
    "PMIX_SERVER_",
    "PMIX_SECURITY_MODE=",
    "PMIX_GDS_MODULE=",
    "PMIX_SYSTEM_TMPDIR=",
    "PMIX_HOSTNAME=",
    "PMIX_BFROP_BUFFER_TYPE=",
    "PMIX_VERSION=",
    (VARIABLE_SEGMENTS "=" SCRATCH_MEMORY "/berth."),
};

static bool is_set(const struct strings *env, const char *name)
{
    return name && pairs_get(env, name);
}

static void apply(const struct preset *presets, size_t count, struct strings *env)
{
    for (const struct preset *set = presets; set < presets + count; set++) {
        if (is_set(env, set->pairs[0][0]) || is_set(env, set->pairs[1][0]) ||
            is_set(env, set->rival))
            continue;
        for (size_t i = 0; i < COUNT_OF(set->pairs) && set->pairs[i][0]; i++)
            pairs_set(env, set->pairs[i][0], set->pairs[i][1]);
    }
}

static void withdraw(const struct preset *presets, size_t count, struct strings *env)
{
    for (const struct preset *set = presets; set < presets + count; set++) {
        if (!text_equal(pairs_get(env, set->pairs[0][0]), set->pairs[0][1]))
            continue;
        for (size_t i = 0; i < COUNT_OF(set->pairs) && set->pairs[i][0]; i++)
            pairs_set(env, set->pairs[i][0], NULL);
    }
}

static bool is_stale(const char *variable)
{
    for (size_t i = 0; i < COUNT_OF(stale); i++)
        if (text_after(variable, stale[i]))
            return true;
    return false;
}

static void forget_older(const struct context *context, struct strings *env)
{
    for (size_t i = env->count; i-- > 0;)
        if (is_stale(env->items[i])) {
            free(env->items[i]);
            VEC_REMOVE(env, i);
        }
    withdraw(for_pbs, COUNT_OF(for_pbs), env);
    withdraw(for_slurm_task, COUNT_OF(for_slurm_task), env);
    withdraw(for_ranks_on_one_host, COUNT_OF(for_ranks_on_one_host), env);
    withdraw(for_launchers_on_one_host, COUNT_OF(for_launchers_on_one_host), env);
    if (text_equal(pairs_get(env, HOST_FILE), pairs_get(&context->env, "PBS_NODEFILE")))
        pairs_set(env, HOST_FILE, NULL);
}

/* A folder can outlive its agent, but it is enough to make sure of two. The names may be a
 * client's, and must not lead root out of the nodes' folder. */
bool pmi_share_host(const char *home, const struct strings *nodes)
{
    bool shared = nodes->count > 1;
    for (size_t i = 0; shared && i < nodes->count; i++) {
        char *path = text_format("%s/" HOME_NODES "/%s/" HOME_AGENT_PID, home, nodes->items[i]);
        shared = host_name_is_valid(nodes->items[i]) &&
                 (i < 2 ? pidfile_holder(path) != 0 : access(path, F_OK) == 0);
        free(path);
    }
    return shared;
}

void pmi_environment_for_task(const struct job *job, bool on_one_host, struct strings *env)
{
    if (job->dialect == DIALECT_SLURM)
        apply(for_slurm_task, COUNT_OF(for_slurm_task), env);
    if (on_one_host)
        apply(for_ranks_on_one_host, COUNT_OF(for_ranks_on_one_host), env);
}

/* Only the first node knows the others, and has the node file. */
void pmi_environment_for_job(const struct setting *setting, const struct context *context,
                             struct strings *env)
{
    const struct job *job = &setting->order->job;
    struct strings nodes = {0};
    forget_older(context, env);
    if (setting->order->rank != 0)
        return;
    VEC_EACH (part, &job->run.parts)
        *VEC_ADD(&nodes) = part->node;
    if (pmi_share_host(setting->berth_home, &nodes)) {
        apply(for_ranks_on_one_host, COUNT_OF(for_ranks_on_one_host), env);
        apply(for_launchers_on_one_host, COUNT_OF(for_launchers_on_one_host), env);
    }
    VEC_FREE(&nodes);
    if (job->dialect != DIALECT_PBS)
        return;
    apply(for_pbs, COUNT_OF(for_pbs), env);
    if (!is_set(env, HOST_FILE))
        pairs_set(env, HOST_FILE, setting->node_file);
}

/* These are what PMIx_server_setup_fork() would give. Each generation of client has its own name
 * for the address. */
void pmi_environment_for_pmix(const struct pmi_plan *plan, int port, struct strings *env)
{
    char *address =
        text_format(PMI_SERVER_NAME ".%" PRId64 ";tcp4://127.0.0.1:%d", plan->node, port);
    const char *const pairs[][2] = {
        {"PMIX_NAMESPACE", plan->name},
        {"PMIX_HOSTNAME", plan->nodes.items[plan->node]},
        {"PMIX_SERVER_URI41", address},
        {"PMIX_SERVER_URI4", address},
        {"PMIX_SERVER_URI3", address},
        {"PMIX_SERVER_URI21", address},
        {"PMIX_SERVER_TMPDIR", plan->folder},
        {"PMIX_SYSTEM_TMPDIR", plan->folder},
        {"PMIX_SECURITY_MODE", "native"},
        {"PMIX_GDS_MODULE", "hash"},
        {"PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        pairs_set(env, pairs[i][0], pairs[i][1]);
    free(address);
}

/* A folder for segments that is still there is the user's own choice. */
void pmi_environment_merge(const struct strings *variables, struct strings *env)
{
    VEC_EACH (variable, variables) {
        char *name = mem_copy(*variable, strcspn(*variable, "="));
        if (!text_equal(name, VARIABLE_SEGMENTS) || !is_set(env, name))
            pairs_set(env, name, *variable + strlen(name) + 1);
        free(name);
    }
}
