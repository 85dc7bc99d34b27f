#include "agent/containment.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/device_filter.h"
#include "agent/hierarchy.h"
#include "agent/leaf.h"
#include "agent/restraint.h"
#include "base/file.h"
#include "base/log.h"
#include "base/units.h"

static const struct controller {
    const char *name;
    enum ability ability;
    const char *use;
    const char *lack;
} controllers[] = {
    {"memory", ABILITY_MEMORY_LIMIT, "memory limit", "no memory limit"},
    {"cpuset", ABILITY_CPU_SET, "CPU set", "CPU affinity in place of a CPU set"},
    {"cpu", ABILITY_CPU_WEIGHT, "CPU weight", "no CPU weight"},
};

/* It comes after tracking, which must not choose a cgroup that only some parts have. */
static const struct controller pids = {"pids", ABILITY_PROCESS_LIMIT, "process limit",
                                       "no process limit"};

struct survey {
    struct containment *containment;
    const char *name;
    const char *list_path;
    char *mountinfo;
    char *membership;
    char *unified_base; /* NULL without cgroup v2 */
    struct buf description;
};

static void read_list(const char *list_path, struct strings *paths)
{
    struct buf text = {0};
    struct error ignored;
    file_read(list_path, MIB, &text, &ignored);
    strings_split(paths, buf_text(&text), "\n");
    buf_free(&text);
}

static bool add_to_list(const char *list_path, const char *path, struct error *err)
{
    struct strings paths = {0};
    struct buf text = {0};
    read_list(list_path, &paths);
    bool listed = strings_contain(&paths, path);
    strings_add(&paths, path);
    strings_join(&paths, "\n", &text);
    bool ok = listed || file_replace(list_path, 0644, text.data, text.size, err);
    buf_free(&text);
    strings_free(&paths);
    return ok;
}

static bool may_manage(const char *base, struct error *err)
{
    char *procs = text_format("%s/cgroup.procs", base);
    bool ok = access(base, W_OK) == 0 && access(procs, W_OK) == 0;
    free(procs);
    return ok ||
           FAIL(err, ERR_DENIED,
                "the agent cannot write to its cgroup; run it as root or in a delegated cgroup");
}

/* Controllers that are mounted together share a cgroup. */
static struct cgroup *claim(struct survey *survey, const char *base, struct error *err)
{
    char *path = text_format("%s/%s", base, survey->name);
    struct cgroup *found = NULL;
    VEC_EACH (cgroup, &survey->containment->cgroups)
        if (text_equal(cgroup->path, path))
            found = cgroup;
    if (!found && may_manage(base, err) && add_to_list(survey->list_path, path, err)) {
        if (mkdir(path, 0755) == 0 || errno == EEXIST) {
            found = objects_add(&cgroup_schema, &survey->containment->cgroups);
            found->path = text_copy(path);
            found->unified = text_equal(base, survey->unified_base);
        } else {
            error_set_errno(err, "cannot make the cgroup %s", path);
        }
    }
    free(path);
    return found;
}

static bool inherit(const char *base, const char *from, const char *path, const char *to,
                    struct error *err)
{
    char *value = cgroup_read(base, from);
    bool ok = cgroup_write(path, to, value, err);
    free(value);
    return ok;
}

/* A v1 cpuset starts with no CPUs or memory nodes, unless its parent hands them down. */
static bool fill_cpuset(const char *base, const char *path, struct error *err)
{
    return inherit(base, "cpuset.effective_cpus", path, "cpuset.cpus", err) &&
           inherit(base, "cpuset.effective_mems", path, "cpuset.mems", err) &&
           cgroup_write(path, "cgroup.clone_children", "1", err);
}

/* A v1 cgroup inherits these. With the OOM killer off, a job at its limit would sleep for ever, and
 * before Linux 5.11 one could leave its limit behind in a cgroup of its own. */
static void settle_memory(const char *path)
{
    struct error ignored;
    if (cgroup_number(path, "memory.oom_control", "oom_kill_disable"))
        cgroup_write(path, "memory.oom_control", "0", &ignored);
    if (!cgroup_number(path, "memory.use_hierarchy", NULL))
        cgroup_write(path, "memory.use_hierarchy", "1", &ignored);
}

static struct cgroup *claim_v1(struct survey *survey, const char *base,
                               const struct controller *controller, struct error *err)
{
    struct cgroup *cgroup = claim(survey, base, err);
    if (cgroup && controller->ability == ABILITY_CPU_SET && !fill_cpuset(base, cgroup->path, err))
        return NULL;
    if (cgroup && controller->ability == ABILITY_MEMORY_LIMIT)
        settle_memory(cgroup->path);
    return cgroup;
}

static struct cgroup *claim_v2(struct survey *survey, const struct controller *controller,
                               struct error *err)
{
    const char *base = survey->unified_base;
    char *offered = base ? cgroup_read(base, "cgroup.controllers") : NULL;
    char *wish = text_format("+%s", controller->name);
    struct cgroup *cgroup = NULL;
    if (offered && hierarchy_lists(offered, controller->name))
        cgroup = claim(survey, base, err);
    else
        error_set(err, ERR_UNSUPPORTED, "",
                  "the agent's cgroup lacks the %s controller; mount or delegate it",
                  controller->name);
    bool ok = cgroup && leaf_enable(base, controller->name, err) &&
              cgroup_write(cgroup->path, "cgroup.subtree_control", wish, err);
    free(wish);
    free(offered);
    return ok ? cgroup : NULL;
}

static void conclude(struct survey *survey, const struct controller *controller,
                     struct cgroup *cgroup, const struct error *err)
{
    buf_separate(&survey->description, "; ");
    if (!cgroup) {
        bool told = strstr(buf_text(&survey->description), err->text) != NULL;
        buf_printf(&survey->description, "%s (%s)", controller->lack,
                   told ? "same cause" : err->text);
        return;
    }
    cgroup->abilities |= controller->ability;
    survey->containment->abilities |= controller->ability;
    buf_printf(&survey->description, "%s by cgroup v%d", controller->use, cgroup->unified ? 2 : 1);
}

/* The kernel gives a controller to one hierarchy only, so v2 has it unless a v1 mount does. */
static void take_controller(struct survey *survey, const struct controller *controller)
{
    struct error err;
    char *base = hierarchy_own_folder(survey->mountinfo, survey->membership, controller->name);
    conclude(survey, controller,
             base ? claim_v1(survey, base, controller, &err) : claim_v2(survey, controller, &err),
             &err);
    free(base);
}

/* Even with no controller, a v2 cgroup can kill, freeze and count CPU time. */
static void take_tracking(struct survey *survey)
{
    static const struct controller tracking = {NULL, ABILITY_CGROUP_KILL, "process tracking",
                                               "process tracking by subreaper only"};
    struct error err;
    error_set(&err, ERR_UNSUPPORTED, "", "there is no cgroup to use");
    struct cgroup *cgroup = survey->unified_base ? claim(survey, survey->unified_base, &err) : NULL;
    if (!cgroup)
        VEC_EACH (other, &survey->containment->cgroups)
            if (other->abilities)
                cgroup = other;
    conclude(survey, &tracking, cgroup, &err);
}

/* In v2 it is no controller, but a program that any cgroup can be given. */
static void take_devices(struct survey *survey)
{
    static const struct controller devices = {"devices", ABILITY_DEVICES, "GPU isolation",
                                              "no GPU isolation"};
    char *v1 = hierarchy_own_folder(survey->mountinfo, survey->membership, devices.name);
    const char *base = v1 ? v1 : survey->unified_base;
    struct error err;
    error_set(&err, ERR_UNSUPPORTED, "", "there is no cgroup to use");
    struct cgroup *cgroup = base ? claim(survey, base, &err) : NULL;
    conclude(survey, &devices, cgroup && device_filter_works(cgroup, &err) ? cgroup : NULL, &err);
    free(v1);
}

static void take_lowering(struct survey *survey)
{
    struct containment *containment = survey->containment;
    const char *way = containment->abilities & ABILITY_CPU_WEIGHT ? "cgroup"
                      : restraint_can_restore_threads()           ? "SCHED_IDLE"
                                                                  : NULL;
    if (way) {
        containment->abilities |= ABILITY_LOWER;
        buf_printf(&survey->description, "; lowering by %s", way);
    } else {
        buf_add_text(&survey->description,
                     "; no lowering (the agent could not restore a job's priority; run it as root, "
                     "with a CPU cgroup, or with a nice limit of 20)");
    }
}

static bool find_unified_base(struct survey *survey, struct error *err)
{
    struct containment *containment = survey->containment;
    char *as_if = containment->given ? text_format("0::%s", containment->given) : NULL;
    char *base = survey->unified_base =
        hierarchy_own_folder(survey->mountinfo, text_or(as_if, survey->membership), NULL);
    free(as_if);
    if (base)
        leaf_strip(base);
    if (!containment->given)
        return true;
    if (!base) {
        log_line("--cgroup does not apply, since no mount of cgroup v2 shows %s",
                 containment->given);
        return true;
    }
    containment->fold = leaf_take_over(base, err);
    if (!containment->fold)
        error_prefix(err,
                     "--cgroup must name a cgroup that exists and is delegated to the agent: ");
    return containment->fold != NULL;
}

static void take_all(struct survey *survey)
{
    for (size_t i = 0; i < COUNT_OF(controllers); i++)
        take_controller(survey, &controllers[i]);
    take_tracking(survey);
    take_controller(survey, &pids);
    take_devices(survey);
    take_lowering(survey);
}

bool containment_open(struct containment *containment, const char *name, const char *list_path,
                      struct error *err)
{
    struct survey survey = {
        .containment = containment,
        .name = name,
        .list_path = list_path,
        .mountinfo = cgroup_read("/proc/self", "mountinfo"),
        .membership = cgroup_read("/proc/self", "cgroup"),
    };
    bool ok = find_unified_base(&survey, err);
    int lock = ok && survey.unified_base ? leaf_lock(survey.unified_base) : -1;
    if (ok)
        take_all(&survey);
    if (lock >= 0)
        close(lock);
    containment->description = buf_take(&survey.description);
    free(survey.unified_base);
    free(survey.membership);
    free(survey.mountinfo);
    return ok;
}

void containment_free(struct containment *containment)
{
    cgroups_free(&containment->cgroups);
    text_set(&containment->description, NULL);
    text_set(&containment->given, NULL);
    text_set(&containment->fold, NULL);
}

void containment_remove(const char *list_path)
{
    struct strings paths = {0};
    bool all_gone = true;
    read_list(list_path, &paths);
    VEC_EACH (path, &paths) {
        if (cgroup_remove(*path)) {
            leaf_dissolve(dirname(*path));
        } else {
            log_line("cannot remove the cgroup %s; end the processes in it", *path);
            all_gone = false;
        }
    }
    if (all_gone)
        unlink(list_path);
    strings_free(&paths);
}
