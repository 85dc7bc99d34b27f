#include "mpi/pmix_setup.h"

#include <inttypes.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"

struct infos {
    VEC_FIELDS(pmix_info_t);
};

static void add(struct infos *infos, const char *key, const void *value, pmix_data_type_t type)
{
    PMIx_Info_load(VEC_ADD(infos), key, value, type);
}

static void add_count(struct infos *infos, const char *key, size_t count)
{
    add(infos, key, &(uint32_t){(uint32_t)count}, PMIX_UINT32);
}

static void infos_free(struct infos *infos)
{
    VEC_EACH (info, infos)
        PMIx_Value_destruct(&info->value);
    VEC_FREE(infos);
}

static bool check(pmix_status_t status, const char *action, struct error *err)
{
    return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED ||
           FAIL(err, ERR_SYSTEM, "libpmix cannot %s: %s", action, PMIx_Error_string(status));
}

/* Tasks were told of these modules before the library ran. It would spend most of its start on a
 * topology that nobody asks it for. */
static void choose_modules(void)
{
    static const char *const settings[][2] = {
        {"PMIX_MCA_gds", "hash"},
        {"PMIX_MCA_psec", "native"},
        {"HWLOC_COMPONENTS", "no_os,stop"},
        {"HWLOC_PLUGINS_PATH", ""},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        setenv(settings[i][0], settings[i][1], true);
}

static bool start_server(const struct pmi_plan *plan, pmix_server_module_t *module,
                         struct error *err)
{
    struct infos infos = {0};
    choose_modules();
    add(&infos, PMIX_SERVER_NSPACE, PMI_SERVER_NAME, PMIX_STRING);
    add(&infos, PMIX_SERVER_RANK, &(pmix_rank_t){(pmix_rank_t)plan->node}, PMIX_PROC_RANK);
    add(&infos, PMIX_HOSTNAME, plan->nodes.items[plan->node], PMIX_STRING);
    add(&infos, PMIX_HOSTNAME_KEEP_FQDN, &(bool){true}, PMIX_BOOL);
    add(&infos, PMIX_SERVER_TMPDIR, plan->folder, PMIX_STRING);
    add(&infos, PMIX_SYSTEM_TMPDIR, plan->folder, PMIX_STRING);
    bool ok = check(PMIx_server_init(module, infos.items, infos.count), "start", err);
    infos_free(&infos);
    return ok;
}

/* The library works out each rank's node and local number from these two lists. */
static void add_maps(const struct pmi_plan *plan, struct infos *infos)
{
    struct buf *ranks = mem_alloc(plan->nodes.count, sizeof *ranks);
    struct buf text = {0};
    VEC_EACH (home, &plan->homes) {
        buf_separate(&ranks[*home], ",");
        buf_printf(&ranks[*home], "%td", home - plan->homes.items);
    }
    add(infos, PMIX_LOCAL_PEERS, buf_text(&ranks[plan->node]), PMIX_STRING);
    strings_join(&plan->nodes, ",", &text);
    add(infos, PMIX_NODE_MAP, buf_text(&text), PMIX_STRING);
    buf_clear(&text);
    for (size_t node = 0; node < plan->nodes.count; node++) {
        buf_separate(&text, ";");
        buf_add_text(&text, ranks[node].data);
        buf_free(&ranks[node]);
    }
    add(infos, PMIX_PROC_MAP, buf_text(&text), PMIX_STRING);
    buf_free(&text);
    free(ranks);
}

static bool register_step(const struct pmi_plan *plan, const pmix_proc_t *step, size_t local,
                          struct error *err)
{
    struct infos infos = {0};
    add(&infos, PMIX_JOBID, plan->name, PMIX_STRING);
    add_count(&infos, PMIX_UNIV_SIZE, plan->homes.count);
    add_count(&infos, PMIX_JOB_SIZE, plan->homes.count);
    add_count(&infos, PMIX_MAX_PROCS, plan->homes.count);
    add_count(&infos, PMIX_JOB_NUM_APPS, 1);
    add_count(&infos, PMIX_APPNUM, 0);
    add_count(&infos, PMIX_LOCAL_SIZE, local);
    add_maps(plan, &infos);
    add(&infos, PMIX_TMPDIR, plan->folder, PMIX_STRING);
    add(&infos, PMIX_NSDIR, plan->folder, PMIX_STRING);
    add(&infos, PMIX_TDIR_RMCLEAN, &(bool){true}, PMIX_BOOL);
    bool ok = check(
        PMIx_server_register_nspace(step->nspace, (int)local, infos.items, infos.count, NULL, NULL),
        "take the step", err);
    infos_free(&infos);
    return ok;
}

/* The library tells it only as a variable for a child: "berth.0;tcp4://127.0.0.1:PORT". */
static bool find_address(const pmix_proc_t *proc, struct sockaddr_in *address, struct error *err)
{
    char **env = NULL;
    int64_t port = 0;
    pmix_status_t status = PMIx_server_setup_fork(proc, &env);
    for (char **variable = env; variable && *variable; variable++) {
        if (text_after(*variable, "PMIX_SERVER_URI") && strstr(*variable, ";tcp4://127.0.0.1:"))
            number_parse(strrchr(*variable, ':') + 1, &port);
        free(*variable);
    }
    free((void *)env);
    *address = (struct sockaddr_in){AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    return check(status, "give its address", err) &&
           (port || FAIL(err, ERR_SYSTEM,
                         "libpmix does not listen on 127.0.0.1; look in its mca-params.conf"));
}

bool setup_pmix(const struct pmi_plan *plan, pmix_server_module_t *module,
                struct sockaddr_in *address, struct error *err)
{
    struct ints ranks = {0};
    pmix_proc_t proc = {0};
    strncpy(proc.nspace, plan->name, PMIX_MAX_NSLEN);
    pmi_plan_ranks(plan, plan->node, &ranks);
    bool ok = start_server(plan, module, err) && register_step(plan, &proc, ranks.count, err);
    VEC_EACH (rank, &ranks) {
        proc.rank = (pmix_rank_t)*rank;
        ok = ok && check(PMIx_server_register_client(&proc, geteuid(), getegid(), NULL, NULL, NULL),
                         "take a rank", err);
    }
    VEC_FREE(&ranks);
    return ok && find_address(&proc, address, err);
}
