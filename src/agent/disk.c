#include "agent/disk.h"

#include <sys/statvfs.h>

#include "agent/scratch.h"
#include "base/log.h"

/* A disk that was full needs several times the least, or its node would flap. */
enum { LEAST_BYTES = 256 << 10, LEAST_FILES = 16, RECOVERY_FACTOR = 4 };

static int64_t free_bytes(const struct statvfs *disk)
{
    return (int64_t)(disk->f_bavail * disk->f_frsize);
}

/* A file system that has no limit on bytes or on files gives a total of 0. */
static char *find_fault(const char *folder, const struct statvfs *disk, int64_t factor)
{
    if (disk->f_flag & ST_RDONLY)
        return text_format("Read-only disk: %s cannot be written", folder);
    if (disk->f_blocks && free_bytes(disk) < factor * LEAST_BYTES)
        return text_format("Full disk: no space is left for %s", folder);
    if (disk->f_files && disk->f_favail < (uint64_t)factor * LEAST_FILES)
        return text_format("Full disk: no inodes are left for %s", folder);
    return NULL;
}

void disk_measure(const struct site *site, struct vitals *vitals)
{
    int64_t factor = vitals->disk_fault ? RECOVERY_FACTOR : 1;
    struct statvfs disk;
    char *fault = NULL;
    if (statvfs(site->folder, &disk) == 0) {
        vitals->free_disk = MAX_OF(free_bytes(&disk), 1);
        fault = find_fault(site->folder, &disk, factor);
    }
    if (!fault && !site->facts.login && statvfs(SCRATCH_ROOT, &disk) == 0)
        fault = find_fault(SCRATCH_ROOT, &disk, factor);
    if (!text_equal(fault, vitals->disk_fault))
        log_line("%s", text_or(fault, "the disks have room again"));
    text_give(&vitals->disk_fault, fault);
}
