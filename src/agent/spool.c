#include "agent/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/units.h"
#include "model/codec.h"

#define SPOOL_RECORD "record"
#define SPOOL_CHANNEL "channel"
#define SPOOL_OUTCOME "outcome"
#define SPOOL_RESULT "result"

static const struct attr record_attrs[] = {
    {ATTR(struct record, 1, status, OBJECT), .schema = &part_status_schema},
    {ATTR(struct record, 2, owner, OBJECT), .schema = &identity_schema},
    {ATTR(struct record, 3, token, TEXT)},
    {ATTR(struct record, 4, cgroups, OBJECTS), .schema = &cgroup_schema},
};
const struct schema record_schema = SCHEMA("record", struct record, record_attrs);

char *spool_folder(const struct site *site, const struct part_status *part)
{
    return text_format("%s/%" PRId64 ".%" PRId64, site->parts_folder, part->job_id, part->run);
}

bool spool_list(const struct site *site, struct part_statuses *parts, struct error *err)
{
    DIR *folder = opendir(site->parts_folder);
    if (!folder)
        return FAIL_ERRNO(err, "cannot read %s", site->parts_folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *c = entry->d_name;
        struct part_status part = {0};
        if (number_scan(&c, &part.job_id) && *c == '.' && number_parse(c + 1, &part.run))
            *VEC_ADD(parts) = part;
    }
    closedir(folder);
    return true;
}

static int open_file(const char *folder, const char *file, int flags)
{
    char *path = text_format("%s/%s", folder, file);
    int fd = open(path, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
    free(path);
    return fd;
}

static bool write_object(int fd, const struct schema *schema, const void *object)
{
    struct buf bytes = {0};
    codec_encode(schema, object, 0, &bytes);
    bool ok = fd_write_all(fd, bytes.data, bytes.size);
    buf_free(&bytes);
    return ok;
}

/* Closes `fd`. A file that was cut short does not decode, and leaves the object as it started. */
static bool read_object(int fd, const struct schema *schema, void *object)
{
    struct buf bytes = {0};
    struct error ignored;
    object_init(schema, object);
    bool ok = fd >= 0 && fd_read_all(fd, schema->name, 64 * MIB, &bytes, &ignored) && bytes.size &&
              codec_decode(schema, object, bytes.data, bytes.size, &ignored);
    if (!ok)
        object_free(schema, object);
    if (fd >= 0)
        close(fd);
    buf_free(&bytes);
    return ok;
}

bool spool_save(const char *path, const struct schema *schema, const void *object,
                struct error *err)
{
    struct buf bytes = {0};
    codec_encode(schema, object, 0, &bytes);
    bool ok = file_replace(path, 0600, bytes.data, bytes.size, err);
    buf_free(&bytes);
    return ok;
}

bool spool_load(const char *path, const struct schema *schema, void *object)
{
    return read_object(open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC), schema, object);
}

bool spool_create(const char *folder, const struct record *record, struct error *err)
{
    int fd = mkdir(folder, 0711) == 0 ? open_file(folder, SPOOL_RECORD, O_WRONLY | O_CREAT) : -1;
    bool ok = (fd >= 0 && write_object(fd, &record_schema, record)) ||
              FAIL_ERRNO(err, "cannot write in %s", folder);
    if (fd >= 0)
        close(fd);
    return ok;
}

void spool_read_record(const char *folder, const struct part_status *part, struct record *record)
{
    read_object(open_file(folder, SPOOL_RECORD, O_RDONLY), &record_schema, record);
    record->status.job_id = part->job_id;
    record->status.run = part->run;
}

bool spool_give(const char *folder, const char *file, const struct buf *contents,
                const struct identity *owner, struct error *err)
{
    int fd = open_file(folder, file, O_WRONLY | O_CREAT | O_EXCL);
    bool ok = fd >= 0 && fd_write_all(fd, contents->data, contents->size) &&
              fchmod(fd, 0500) == 0 &&
              (geteuid() != 0 || fchown(fd, (uid_t)owner->uid, (gid_t)owner->gid) == 0);
    if (!ok)
        error_set_errno(err, "cannot write %s/%s", folder, file);
    if (fd >= 0)
        close(fd);
    return ok;
}

/* The agent's umask leaves other users without the write permission that connecting takes. */
static bool listen_at(int fd, const struct sockaddr_un *address)
{
    unlink(address->sun_path);
    return bind(fd, (const struct sockaddr *)address, sizeof *address) == 0 &&
           listen(fd, SOMAXCONN) == 0;
}

static bool connect_to(int fd, const struct sockaddr_un *address)
{
    return connect(fd, (const struct sockaddr *)address, sizeof *address) == 0;
}

/* A folder whose path does not fit in an address is named through a descriptor. */
static int open_channel(const char *folder, const char *file,
                        bool (*attach)(int, const struct sockaddr_un *))
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t room = sizeof address.sun_path;
    int place = -1;
    if ((size_t)snprintf(address.sun_path, room, "%s/%s", folder, file) >= room) {
        place = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (place < 0)
            return -1;
        snprintf(address.sun_path, room, "/proc/self/fd/%d/%s", place, file);
    }
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool ok = fd >= 0 && attach(fd, &address);
    int cause = errno;
    if (!ok && fd >= 0)
        close(fd);
    if (place >= 0)
        close(place);
    errno = cause;
    return ok ? fd : -1;
}

int spool_listen(const char *folder)
{
    return spool_listen_at(folder, SPOOL_CHANNEL);
}

int spool_listen_at(const char *folder, const char *file)
{
    return open_channel(folder, file, listen_at);
}

int spool_connect(const char *folder)
{
    return open_channel(folder, SPOOL_CHANNEL, connect_to);
}

int spool_mark(const char *folder, struct error *err)
{
    int fd = open_file(folder, SPOOL_RESULT, O_WRONLY | O_CREAT);
    if (fd < 0)
        error_set_errno(err, "cannot write in %s", folder);
    return fd;
}

bool spool_write_result(int mark, const struct part_status *result)
{
    if (write_object(mark, &part_status_schema, result))
        return true;
    int cause = errno;
    lseek(mark, 0, SEEK_SET);
    errno = cause;
    return false;
}

/* Closes `fd`, and leaves `status` alone unless the file is whole. */
static bool read_status(int fd, struct part_status *status)
{
    struct part_status found;
    if (!read_object(fd, &part_status_schema, &found))
        return false;
    object_free(&part_status_schema, status);
    *status = found;
    return true;
}

void spool_note_outcome(const char *folder, const struct part_status *status)
{
    char *path = text_format("%s/" SPOOL_OUTCOME, folder);
    struct error err;
    if (!spool_save(path, &part_status_schema, status, &err))
        log_line("%s", err.text);
    free(path);
}

bool spool_read_outcome(const char *folder, struct part_status *status)
{
    return read_status(open_file(folder, SPOOL_OUTCOME, O_RDONLY), status);
}

/* Only a mark that is certainly absent lets a run be launched again. */
enum finding spool_inspect(const char *folder, struct part_status *status)
{
    int fd = open_file(folder, SPOOL_RESULT, O_RDONLY);
    if (fd < 0 && errno == ENOENT)
        return FOUND_UNSTARTED;
    return read_status(fd, status) ? FOUND_ENDED : FOUND_ABANDONED;
}

void spool_sync(const char *folder)
{
    static const char *const names[] = {SPOOL_RESULT, ".", ".."};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int fd = open_file(folder, names[i], O_RDONLY);
        if (fd < 0)
            return;
        if (fsync(fd) != 0)
            log_line("cannot sync %s/%s: %s", folder, names[i], strerror(errno));
        close(fd);
    }
}

/* The result goes first: what an interruption leaves then looks unstarted, and is erased again. */
void spool_erase(const char *folder)
{
    DIR *place = opendir(folder);
    if (!place)
        return;
    unlinkat(dirfd(place), SPOOL_RESULT, 0);
    for (const struct dirent *entry; (entry = readdir(place));)
        if (entry->d_name[0] != '.')
            unlinkat(dirfd(place), entry->d_name, 0);
    closedir(place);
    if (rmdir(folder) != 0)
        log_line("cannot remove %s: %s", folder, strerror(errno));
}
