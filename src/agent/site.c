#include "agent/site.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "agent/scratch.h"
#include "agent/topology.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/home.h"
#include "base/ranges.h"
#include "base/system_user.h"
#include "base/units.h"
#include "base/version.h"

#define ID_FILE "id"
#define BOOT_ID_VARIABLE "BERTH_BOOT_ID_FILE"
#define CGROUP_LIST "cgroups"

char *site_token(void)
{
    unsigned char bytes[TOKEN_SIZE / 2];
    struct buf text = {0};
    if (getentropy(bytes, sizeof bytes) != 0)
        abort();
    for (size_t i = 0; i < sizeof bytes; i++)
        buf_printf(&text, "%02x", bytes[i]);
    return buf_take(&text);
}

static bool claim_folder(struct site *site, struct error *err)
{
    site->home = home_make(err);
    if (!site->home || !system_user_shut_out(site->home, HOME_NODES, 0755, err))
        return false;
    site->folder = text_format("%s/" HOME_NODES "/%s", site->home, site->name);
    site->parts_folder = text_format("%s/parts", site->folder);
    char *pid_path = text_format("%s/" HOME_AGENT_PID, site->folder);
    bool ok = folder_make(site->parts_folder, 0755, err) && pidfile_claim(pid_path, err);
    free(pid_path);
    return ok;
}

/* The id lives exactly as long as the folder's record of what was launched. */
static char *read_id(const struct site *site, struct error *err)
{
    char *path = text_format("%s/" ID_FILE, site->folder);
    char *id = cgroup_read(site->folder, ID_FILE);
    if (strlen(id) != TOKEN_SIZE) {
        text_give(&id, site_token());
        if (!file_replace(path, 0644, id, TOKEN_SIZE, err))
            text_set(&id, NULL);
    }
    free(path);
    return id;
}

static bool find_cores(struct ints *cores, struct error *err)
{
    size_t size = CPU_ALLOC_SIZE(MOST_NODE_CPUS);
    cpu_set_t *set = mem_alloc(1, size);
    bool ok = sched_getaffinity(0, size, set) == 0 || FAIL_ERRNO(err, "cannot list the CPUs");
    for (int64_t core = 0; core < MOST_NODE_CPUS; core++)
        if (CPU_ISSET_S((size_t)core, size, set))
            *VEC_ADD(cores) = core;
    free(set);
    return ok;
}

static bool contain(struct site *site, const char *id, struct error *err)
{
    char *name = text_format("berth.%.64s.%.12s", site->name, id);
    char *list_path = text_format("%s/" CGROUP_LIST, site->folder);
    bool ok = containment_open(&site->containment, name, list_path, err);
    free(list_path);
    free(name);
    return ok;
}

static char *read_boot_id(void)
{
    const char *path = text_or(getenv(BOOT_ID_VARIABLE), "/proc/sys/kernel/random/boot_id");
    struct buf text = {0};
    struct error ignored;
    file_read(path, KIB, &text, &ignored);
    char *boot = mem_copy(buf_text(&text), strcspn(buf_text(&text), "/\n"));
    buf_free(&text);
    return boot;
}

static void gather_facts(struct site *site, const char *id)
{
    struct host_facts *facts = &site->facts;
    struct utsname system = {0};
    bool is_root = geteuid() == 0;
    char *boot = read_boot_id();
    uname(&system);
    facts->real_cpus = (int64_t)site->cores.count;
    if (facts->cpus == UNSET)
        facts->cpus = facts->real_cpus;
    if (facts->mem == UNSET)
        facts->mem = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / MIB * MIB;
    facts->abilities = site->containment.abilities | (is_root ? ABILITY_SWITCH_USER : 0);
    facts->containment =
        text_format("%s%s", site->containment.description,
                    is_root ? "" : "; only the owner's jobs (the agent does not run as root)");
    facts->arch = text_copy(system.machine);
    facts->os = text_format("%s %s", system.sysname, system.release);
    facts->version = text_copy(BERTH_VERSION);
    facts->agent_started = clock_wall_ms() / 1000;
    facts->booted = cgroup_number("/proc", "stat", "btime");
    facts->incarnation = text_format("%s/%s", boot, id);
    free(boot);
}

bool site_open(struct site *site, struct error *err)
{
    char *id = find_cores(&site->cores, err) && claim_folder(site, err) ? read_id(site, err) : NULL;
    if (!id || !contain(site, id, err)) {
        free(id);
        return false;
    }
    site->commands = program_folder();
    site->hooks = hook_set_open(site->folder);
    topology_survey(site);
    gather_facts(site, id);
    free(id);
    return true;
}

void site_vacate(const struct site *site, bool for_good)
{
    char *list_path = text_format("%s/" CGROUP_LIST, site->folder);
    char *id_path = text_format("%s/" ID_FILE, site->folder);
    containment_remove(list_path);
    /* The id goes first, so that a half-removed folder cannot pass for a whole record. */
    if (for_good && unlink(id_path) == 0)
        scratch_remove_tree(site->folder);
    free(id_path);
    free(list_path);
}

void site_free(struct site *site)
{
    hook_set_close(site->hooks);
    free(site->name);
    free(site->home);
    free(site->folder);
    free(site->parts_folder);
    free(site->commands);
    VEC_FREE(&site->cores);
    VEC_FREE(&site->memory_nodes);
    containment_free(&site->containment);
    object_free(&host_facts_schema, &site->facts);
}

void site_cores(const struct site *site, const struct spans *slots, struct ints *cores)
{
    size_t real = site->cores.count;
    spans_expand(slots, cores);
    VEC_EACH (core, cores)
        *core = site->cores.items[((size_t)site->first_core + (size_t)*core) % real];
    if (!slots->count)
        VEC_EACH (core, &site->cores)
            *VEC_ADD(cores) = *core;
    ranges_normalise(cores);
}

void site_load(int64_t *load_percent, int64_t *free_mem)
{
    enum { FREE_MEM_MS = 1000 }; /* a busy node reports far more often */
    static int64_t available;
    static int64_t read_at;
    struct sysinfo info = {0};
    sysinfo(&info);
    *load_percent = (int64_t)(info.loads[0] * 100 >> SI_LOAD_SHIFT);
    if (!read_at || clock_steady_ms() - read_at >= FREE_MEM_MS) {
        available = cgroup_number("/proc", "meminfo", "MemAvailable:") * KIB;
        read_at = clock_steady_ms();
    }
    *free_mem = available;
}
