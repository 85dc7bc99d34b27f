/* What a step's tasks are given: their variables, and where their streams lead. */

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/shared/submission.h"
#include "cli/slurm/export.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/srun.h"
#include "notation/slurm_variables.h"

static const char *const stream_names[] = {"stdin", "stdout", "stderr"};

/* Whether it names a file for each task or node, which only the nodes can open. */
static bool differs_by_task(const char *pattern)
{
    for (const char *c = pattern; (c = strchr(c, '%')) && c[1]; c += *c != '\0') {
        c += 1 + strspn(c + 1, "0123456789");
        if (*c && strchr("tnN", *c))
            return true;
    }
    return false;
}

static int open_here(const char *pattern, int stream, const struct job *job,
                     struct step_client *client)
{
    struct buf path = {0};
    int writing = O_WRONLY | O_CREAT | O_APPEND | (client->plan.append ? 0 : O_TRUNC);
    route_expand(pattern, job, (struct task_place){.step = client->step.id, .node = ""}, &path);
    mode_t own_mask = umask((mode_t)client->plan.context.umask);
    int fd = open(buf_text(&path), (stream == STDIN_FILENO ? O_RDONLY : writing) | O_CLOEXEC, 0666);
    umask(own_mask);
    int status = fd >= 0 ? GO_ON
                         : complain("Could not open %s file: %s\nthe file is %s",
                                    stream_names[stream], strerror(errno), buf_text(&path));
    client->fds[stream] = fd;
    buf_free(&path);
    return status;
}

static int set_route(struct route *route, int stream, const char *mode, const struct job *job,
                     struct step_client *client)
{
    int64_t task;
    if (!mode || strcasecmp(mode, "all") == 0)
        return GO_ON;
    if (strcasecmp(mode, "none") == 0 || text_equal(mode, "/dev/null")) {
        route->kind = ROUTE_NONE;
        return GO_ON;
    }
    if (number_parse(mode, &task) && task >= 0 && task < client->step.tasks) {
        route->task = task;
        return GO_ON;
    }
    char *pattern = file_pattern(client->plan.workdir, mode);
    int status = GO_ON;
    if (differs_by_task(pattern)) {
        route->kind = ROUTE_FILE;
        text_set(&route->pattern, pattern);
    } else {
        status = open_here(pattern, stream, job, client);
    }
    free(pattern);
    return status;
}

static int set_routes(const struct srun *srun, const struct job *job, struct step_client *client)
{
    struct step_plan *plan = &client->plan;
    struct route *routes[] = {&plan->input, &plan->output, &plan->error};
    const char *modes[] = {srun->streams[0], srun->streams[1],
                           text_or(srun->streams[2], srun->streams[1])};
    int status = GO_ON;
    if (srun->pty && !step_client_use_terminal(client))
        complain("Not using a pseudo-terminal, disregarding --pty option");
    for (int stream = 0; stream < (int)COUNT_OF(routes) && status == GO_ON; stream++) {
        if (plan->pty && !modes[stream])
            routes[stream]->kind = ROUTE_NONE;
        else
            status = set_route(routes[stream], stream, modes[stream], job, client);
    }
    return status;
}

/* Scripts hand this to their tasks as the place to meet. It is the host's first, if it has several.
 */
static void set_own_address(struct strings *variables)
{
    char address[INET_ADDRSTRLEN] = "127.0.0.1";
    struct ifaddrs *all = NULL;
    for (const struct ifaddrs *one = getifaddrs(&all) == 0 ? all : NULL; one; one = one->ifa_next) {
        if (one->ifa_addr && one->ifa_addr->sa_family == AF_INET &&
            (one->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING) {
            inet_ntop(AF_INET, &((const struct sockaddr_in *)(void *)one->ifa_addr)->sin_addr,
                      address, sizeof address);
            break;
        }
    }
    freeifaddrs(all);
    pairs_set(variables, "SLURM_LAUNCH_NODE_IPADDR", address);
    pairs_set(variables, "SLURM_SRUN_COMM_HOST", address);
}

static void set_variables(const struct srun *srun, const struct job *job,
                          struct step_client *client)
{
    struct step_plan *plan = &client->plan;
    int64_t per_node = client->step.demand.per_node;
    export_variables(srun->export, NULL, &plan->context);
    plan->context.login = false;
    slurm_job_variables(job, &plan->variables);
    slurm_cluster_variable(srun->cluster, &plan->variables);
    job_draft_step_variables(&srun->draft, &plan->variables);
    set_own_address(&plan->variables);
    if (plan->core_threads > 1 && srun->draft.shape.cpus_per_task)
        variable_set_count(&plan->variables, "SLURM_CPUS_PER_TASK",
                           srun->draft.shape.cpus_per_task);
    if (per_node)
        variable_set_count(&plan->variables, "SLURM_NTASKS_PER_NODE", per_node);
}

int srun_plan_step(const struct srun *srun, const struct job *job, struct step_client *client)
{
    const struct job *asked = &srun->draft.request.job;
    struct step_plan *plan = &client->plan;
    struct context context = plan->context;
    struct error err;
    object_init(&context_schema, &plan->context);
    object_free(&step_plan_schema, plan);
    object_copy(&step_plan_schema, plan, &srun->plan);
    plan->context = context;
    if (!srun_assign_programs(&plan->programs, client->step.tasks, &err))
        return complain_of(&err);
    VEC_EACH (word, &srun->draft.line.operands)
        strings_add(&plan->context.args, *word);
    plan->workdir = path_absolute(asked->submit_dir, text_or(asked->workdir, "."));
    plan->mpi = srun->pty && plan->mpi == PMI_AUTO ? PMI_NONE : plan->mpi;
    if (plan->gpu_binding.way == GPUS_AS_ASKED && srun->draft.gpus.tasks_per_gpu &&
        !client->step.demand.gpus_per_task) {
        plan->gpu_binding.way = GPUS_SHARED;
        plan->gpu_binding.count = srun->draft.gpus.tasks_per_gpu;
    }
    plan->append = asked->open_mode == OPEN_APPEND;
    plan->label = client->label = srun->label;
    plan->unbuffered = client->unbuffered = srun->unbuffered;
    set_variables(srun, job, client);
    return set_routes(srun, job, client);
}
