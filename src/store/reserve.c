#include "store/reserve.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

#define LARGEST (32 * MIB)
#define SLICE (64 * KIB)
#define FOR_OPENING (4 * SLICE)

enum { SHARE_OF_DISK = 8 };

struct room {
    char *path;
    int64_t free;
    int64_t whole; /* the reserve's size when it is full; as much again should be free */
    int64_t left;
};

/* A disk that cannot be measured is taken to have room, and gets no reserve. */
static struct room measure(const char *database)
{
    struct room room = {text_format("%s-reserve", database), INT64_MAX / 2};
    struct statvfs disk;
    struct stat status;
    if (statvfs(database, &disk) == 0 && disk.f_blocks) {
        room.free = (int64_t)(disk.f_bavail * disk.f_frsize);
        room.whole = MIN_OF(LARGEST, (int64_t)(disk.f_blocks * disk.f_frsize) / SHARE_OF_DISK);
        room.whole -= room.whole % SLICE;
    }
    if (stat(room.path, &status) == 0)
        room.left = status.st_size;
    return room;
}

static int64_t shortfall(const struct room *room, int64_t spare)
{
    return 2 * room->whole - MIN_OF(room->left, room->whole) - room->free - spare;
}

/* A little stays free, for the logs. */
int64_t reserve_fill(const char *database)
{
    struct room room = measure(database);
    int64_t more = MIN_OF(room.whole - room.left, room.free - FOR_OPENING) / SLICE * SLICE;
    int fd = more > 0 ? open(room.path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600) : -1;
    if (fd >= 0) {
        posix_fallocate(fd, room.left, more);
        close(fd);
    }
    free(room.path);
    return -shortfall(&room, 0);
}

bool reserve_draw(const char *database, bool to_open)
{
    struct room room = measure(database);
    bool drawn = room.left > (to_open ? 0 : FOR_OPENING) &&
                 truncate(room.path, MAX_OF(room.left - SLICE, 0)) == 0;
    free(room.path);
    return drawn;
}

/* Spare pages cannot hold SQLite's log, so they count only while there is other room for that. */
bool reserve_is_at_risk(const char *database, int64_t spare, size_t needed)
{
    struct room room = measure(database);
    free(room.path);
    int64_t twice = 2 * (int64_t)needed;
    return shortfall(&room, room.left + room.free >= room.whole / 2 + twice ? spare : 0) + twice >
           0;
}
