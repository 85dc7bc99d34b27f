#include "agent/epoch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/cgroup.h"
#include "base/log.h"

#define EPOCH_FILE "epoch"

static int64_t recall(const struct site *site)
{
    char *text = cgroup_read(site->folder, EPOCH_FILE);
    int64_t epoch = strtoll(text, NULL, 10);
    free(text);
    return epoch;
}

/* One small write in place, which a power cut cannot tear. It comes once for each leader. */
static void record(const struct site *site, int64_t epoch)
{
    char *path = text_format("%s/" EPOCH_FILE, site->folder);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    if (fd < 0 || dprintf(fd, "%-20" PRId64 "\n", epoch) < 0 || fdatasync(fd) != 0)
        log_line("cannot write %s, so the leader's epoch is kept only in memory", path);
    if (fd >= 0)
        close(fd);
    free(path);
}

bool epoch_accept(struct epoch *epoch, const struct site *site, int64_t offered)
{
    if (!epoch->highest)
        epoch->highest = recall(site);
    if (offered > epoch->highest)
        record(site, epoch->highest = offered);
    if (offered == epoch->highest)
        return true;
    if (offered != epoch->refused)
        log_line("refusing a server of epoch %" PRId64 ", since one of %" PRId64
                 " has replaced it. If it is the right one after all, remove %s/" EPOCH_FILE
                 " and restart this agent",
                 offered, epoch->highest, site->folder);
    epoch->refused = offered;
    return false;
}

void epoch_forget(struct epoch *epoch, const struct site *site)
{
    char *path = text_format("%s/" EPOCH_FILE, site->folder);
    unlink(path);
    *epoch = (struct epoch){0};
    free(path);
}
