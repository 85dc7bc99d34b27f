#include "link/ration.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/limits.h"

/* For root's commands, the store, hooks and jobs. */
enum { KEPT_BACK = 128 };

#define RATION_OF(pointer) CONTAINER_OF(pointer, struct ration, link)

static int compare_holders(const struct tree_link *left, const struct tree_link *right)
{
    const struct ration *a = RATION_OF(left);
    const struct ration *b = RATION_OF(right);
    return a->uid != b->uid ? compare_ints(a->uid, b->uid) : compare_ints(a->host, b->host);
}

static struct tree rations = {.compare = compare_holders};

bool ration_is_exempt(int64_t uid)
{
    return uid == 0 || uid == geteuid();
}

struct ration *ration_get(int64_t uid, int64_t host)
{
    struct ration probe = {.uid = uid, .host = host};
    struct tree_link *found = tree_find(&rations, &probe.link);
    struct ration *ration = found ? RATION_OF(found) : mem_copy(&probe, sizeof probe);
    if (!found)
        tree_add(&rations, &ration->link);
    return ration_keep(ration);
}

struct ration *ration_keep(struct ration *ration)
{
    if (ration)
        ration->references++;
    return ration;
}

void ration_release(struct ration *ration)
{
    if (!ration || --ration->references)
        return;
    tree_remove(&rations, &ration->link);
    free(ration);
}

bool ration_hold(struct ration *ration, size_t *held, size_t size)
{
    bool grew = size > *held;
    if (ration)
        ration->bytes = ration->bytes - *held + size;
    *held = size;
    return !ration || !grew || ration->bytes <= USER_BYTES_LIMIT;
}

bool ration_count_request(struct ration *ration, int64_t second, struct error *err)
{
    if (!ration)
        return true;
    ration->requests = ration->second == second ? ration->requests + 1 : 1;
    ration->second = second;
    return ration->requests <= MOST_USER_REQUESTS ||
           FAIL(err, ERR_UNREACHABLE,
                "you have made %d requests in a second, which is the most: name many jobs in one "
                "command, or submit an array",
                MOST_USER_REQUESTS);
}

/* The kernel gives out the lowest number that is free, so all below it are in use. Some above may
 * be too, but then this one has filled a gap, and taken nothing from the room at the top. */
int64_t descriptors_spare(int newest, int64_t most)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < (rlim_t)most)
        most = (int64_t)files.rlim_cur;
    return most - MIN_OF(most / 8, KEPT_BACK) - newest;
}

bool ration_admits(const struct ration *ration, const char *user, int64_t spare, struct error *err)
{
    if (!ration || (int64_t)ration->descriptors < MIN_OF(spare, MOST_USER_DESCRIPTORS))
        return true;
    return FAIL(err, ERR_UNREACHABLE,
                "%.64s has as many commands open as there is room for: end some, or ask an admin "
                "to raise the limit on Berth's open files",
                user);
}
