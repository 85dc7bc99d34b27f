#include "agent/topology.h"

#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

#include "agent/gpu_discover.h"
#include "base/log.h"
#include "base/ranges.h"

#define PLUGINS "HWLOC_PLUGINS_PATH"

/* The CPUs behind the slots, in hwloc's order, in which neighbours share the most. */
struct threads {
    VEC_FIELDS(hwloc_obj_t);
};

/* Plugins load X11 and OpenCL, and the x86 component visits every CPU. Linux tells enough. */
static bool load(hwloc_topology_t *machine, bool with_devices)
{
    bool is_own = !getenv(PLUGINS) && setenv(PLUGINS, "", 0) == 0;
    bool ok = hwloc_topology_init(machine) == 0;
    if (is_own)
        unsetenv(PLUGINS);
    if (!ok)
        return false;
    hwloc_topology_set_components(*machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_icache_types_filter(*machine, HWLOC_TYPE_FILTER_KEEP_NONE);
    if (with_devices)
        hwloc_topology_set_type_filter(*machine, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (hwloc_topology_load(*machine) == 0)
        return true;
    log_line("hwloc cannot read the topology, so cores are taken in order: %s", strerror(errno));
    hwloc_topology_destroy(*machine);
    return false;
}

static bool has(const struct ints *numbers, int64_t number)
{
    VEC_EACH (each, numbers)
        if (*each == number)
            return true;
    return false;
}

static void list_threads(hwloc_topology_t machine, const struct site *site, struct threads *threads)
{
    bool is_real = hwloc_topology_is_thissystem(machine);
    for (hwloc_obj_t pu = NULL; (pu = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, pu));)
        if (!is_real || has(&site->cores, pu->os_index))
            *VEC_ADD(threads) = pu;
}

/* Memory hangs beside the tree, at the object whose CPUs are local to it. */
static hwloc_obj_t owner_of(hwloc_obj_t thread, hwloc_obj_type_t type)
{
    hwloc_obj_t owner = thread;
    while (owner && (type == HWLOC_OBJ_NUMANODE ? !owner->memory_arity : owner->type != type))
        owner = owner->parent;
    return owner;
}

/* Leaves out a grouping that has as many members as a flat node's. */
static void find_starts(const struct threads *threads, hwloc_obj_type_t type, size_t if_flat,
                        struct spans *set)
{
    struct ints starts = {0};
    for (size_t i = 0; i < threads->count; i++)
        if (i == 0 || owner_of(threads->items[i], type) != owner_of(threads->items[i - 1], type))
            *VEC_ADD(&starts) = (int64_t)i;
    if (starts.count != if_flat && threads->items && owner_of(threads->items[0], type))
        spans_set(set, &starts);
    VEC_FREE(&starts);
}

static void locate(hwloc_topology_t machine, const struct threads *threads, const char *address,
                   struct spans *slots)
{
    hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(machine, address);
    hwloc_obj_t near = device ? hwloc_get_non_io_ancestor_obj(machine, device) : NULL;
    for (size_t i = 0; near && i < threads->count; i++)
        if (hwloc_bitmap_isset(near->cpuset, threads->items[i]->os_index))
            spans_add(slots, (int64_t)i);
}

static void order_cores(const struct threads *threads, struct site *site)
{
    for (size_t i = 0; threads->count == site->cores.count && i < threads->count; i++) {
        site->cores.items[i] = threads->items[i]->os_index;
        *VEC_ADD(&site->memory_nodes) = hwloc_bitmap_first(threads->items[i]->nodeset);
    }
}

static void describe(hwloc_topology_t machine, const struct strings *addresses, struct site *site)
{
    struct topology *topology = &site->facts.topology;
    struct threads threads = {0};
    bool is_real = hwloc_topology_is_thissystem(machine);
    list_threads(machine, site, &threads);
    int64_t count = (int64_t)threads.count;
    if (is_real)
        order_cores(&threads, site);
    else if (site->facts.cpus == UNSET)
        site->facts.cpus = count;
    if (is_real || site->facts.cpus <= count) {
        topology->cpus = count;
        find_starts(&threads, HWLOC_OBJ_CORE, threads.count, &topology->cores);
        find_starts(&threads, HWLOC_OBJ_NUMANODE, 1, &topology->numa);
        find_starts(&threads, HWLOC_OBJ_PACKAGE, 1, &topology->sockets);
        VEC_EACH (gpu, &topology->gpus)
            locate(machine, &threads, addresses->items[gpu - topology->gpus.items], &gpu->slots);
    }
    VEC_FREE(&threads);
}

void topology_survey(struct site *site)
{
    struct strings addresses = {0};
    hwloc_topology_t machine;
    /* A node that declares its size is not this machine, and has no shape. */
    bool has_shape = (site->facts.cpus == UNSET && !site->first_core) ||
                     getenv("HWLOC_SYNTHETIC") || getenv("HWLOC_XMLFILE");
    if (!site->no_discovery && !site->facts.login)
        gpu_discover(text_or(getenv("HWLOC_FSROOT"), ""), &site->facts.topology.gpus, &addresses);
    if (has_shape && load(&machine, addresses.count)) {
        describe(machine, &addresses, site);
        hwloc_topology_destroy(machine);
    }
    strings_free(&addresses);
}

void topology_memory_nodes(const struct site *site, const struct ints *cores, struct ints *nodes)
{
    for (size_t i = 0; i < site->memory_nodes.count; i++)
        if (has(cores, site->cores.items[i]))
            *VEC_ADD(nodes) = site->memory_nodes.items[i];
    ranges_normalise(nodes);
}
