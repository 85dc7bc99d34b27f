/* The end that gets the files. Each is written under another name and synced before it takes its
 * own, so a copy that fails spoils nothing, and the sender may remove what is acknowledged. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/copy.h"
#include "base/file.h"
#include "wire/transfer.h"

struct receiver {
    struct copy_end *end;
    const char *destination;
    int fd; /* the draft's; -1 between files */
    char *target;
    int64_t modified;
    int64_t resumed_at; /* in the target, where an earlier attempt began to append; or -1 */
    char *unsynced;     /* the folder that has had the last names put in it */
};

/* Static, so that a signal can remove them. */
static char draft[PATH_MAX];
static char marker[PATH_MAX];

static void on_stop(int number)
{
    unlink(draft);
    unlink(marker);
    _exit(EXIT_FAILURE);
}

static void drop_draft(struct receiver *self)
{
    if (self->fd >= 0) {
        close(self->fd);
        unlink(draft);
    }
    self->fd = -1;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool take_begin(struct receiver *self, const struct copy_message *message,
                       struct copy_message *reply)
{
    const char *path = self->destination;
    enum landing *landing = &self->end->landing;
    if (*landing == LANDING_UNDECIDED && is_folder(path))
        *landing = LANDING_INSIDE;
    if (*landing == LANDING_UNDECIDED && (message->count > 1 || !*basename(path))) {
        errno = access(path, F_OK) == 0 ? ENOTDIR : errno;
        return copy_fail(&reply->error, "write in", path);
    }
    reply->landing = *landing = *landing == LANDING_UNDECIDED ? LANDING_AS : *landing;
    return true;
}

static bool stays_inside(const char *path)
{
    struct strings names = {0};
    strings_split(&names, text_or(path, ""), "/");
    bool ok = names.count && !strings_contain(&names, "..") && !strings_contain(&names, "");
    strings_free(&names);
    return ok;
}

/* A folder that is sent to one of its own name is merged with it, as a second run would expect. */
static bool aim(struct receiver *self, const struct copy_message *message, struct error *err)
{
    if (!stays_inside(message->path) || strchr(text_or(message->draft, ""), '/'))
        return FAIL(err, ERR_BAD_NAME, "'%.80s' cannot be copied: give its own name",
                    text_or(message->path, ""));
    const char *rest = strchrnul(message->path, '/');
    const char *name = basename(self->destination);
    bool merges =
        (*rest || message->kind == COPY_FOLDER) && text_after(message->path, name) == rest;
    text_give(&self->target, self->end->landing == LANDING_INSIDE && !merges
                                 ? text_format("%s/%s", self->destination, message->path)
                                 : text_format("%s%s", self->destination, rest));
    return true;
}

static bool take_folder(struct receiver *self, const struct copy_message *message,
                        struct copy_message *reply)
{
    if (!aim(self, message, &reply->error))
        return false;
    if (mkdir(self->target, (mode_t)message->mode | S_IRWXU) == 0)
        strings_add(&self->end->files, self->target);
    else if (errno != EEXIST || !is_folder(self->target))
        return copy_fail(&reply->error, "make", self->target);
    if (!message->draft)
        return true;
    unlink(marker);
    snprintf(marker, sizeof marker, "%s/%s", self->target, message->draft);
    int fd = open(marker, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (fd >= 0 && close(fd) == 0) || copy_fail(&reply->error, "write in", self->target);
}

static bool take_link(struct receiver *self, const struct copy_message *message,
                      struct copy_message *reply)
{
    if (!aim(self, message, &reply->error))
        return false;
    bool is_new = unlink(self->target) != 0;
    if (symlink(buf_text(&message->bytes), self->target) != 0)
        return copy_fail(&reply->error, "make", self->target);
    if (is_new)
        strings_add(&self->end->files, self->target);
    return true;
}

/* As cp does, it writes through a link, and not over a file that is protected. */
static bool check_target(struct receiver *self)
{
    struct stat status;
    char *real = realpath(self->target, NULL);
    if (!real)
        return true;
    text_give(&self->target, real);
    if (stat(real, &status) != 0 || S_ISREG(status.st_mode))
        return access(real, W_OK) == 0;
    errno = S_ISDIR(status.st_mode) ? EISDIR : ENOTSUP;
    return false;
}

static bool take_file(struct receiver *self, const struct copy_message *message,
                      struct copy_message *reply)
{
    drop_draft(self);
    if (!aim(self, message, &reply->error))
        return false;
    if (!check_target(self))
        return copy_fail(&reply->error, "write", self->target);
    char *path = copy_beside(self->target, text_or(message->draft, ""));
    snprintf(draft, sizeof draft, "%s", path);
    free(path);
    self->fd = open(draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, (mode_t)message->mode | S_IWUSR);
    if (self->fd < 0)
        return copy_fail(&reply->error, "write", self->target);
    self->modified = message->modified;
    self->resumed_at = message->resumes ? message->offset : -1;
    struct stat target;
    reply->offset = stat(self->target, &target) == 0 ? target.st_size : 0;
    reply->path = text_copy(basename(self->target));
    return true;
}

/* How much of the draft an earlier attempt appended. If the two differ, another writer came between
 * and it is taken as none, since to repeat output is better than to lose it. */
static off_t already_appended(const struct receiver *self)
{
    static char ours[1 << 16];
    static char theirs[sizeof ours];
    int fd = self->resumed_at < 0 ? -1 : open(self->target, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    off_t done = 0;
    ssize_t size = 0;
    bool agrees = true;
    while (agrees && (size = pread(self->fd, ours, sizeof ours, done)) > 0 &&
           (size = pread(fd, theirs, (size_t)size, self->resumed_at + done)) > 0) {
        agrees = memcmp(ours, theirs, (size_t)size) == 0;
        done += size;
    }
    close(fd);
    return agrees ? done : 0;
}

static bool append_draft(const struct receiver *self)
{
    static char bytes[COPY_PIECE];
    int fd = open(self->target, O_WRONLY | O_APPEND | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : lseek(self->fd, already_appended(self), SEEK_SET);
    while (size >= 0 && (size = read(self->fd, bytes, sizeof bytes)) > 0)
        size = fd_write_all(fd, bytes, (size_t)size) ? size : -1;
    bool ok = size == 0 && fsync(fd) == 0;
    return fd >= 0 && close(fd) == 0 && ok;
}

/* A name is not safe until its folder is synced. Not every file system can do that. */
static void turn_to_folder(struct receiver *self, char *folder)
{
    bool is_left = self->unsynced && !text_equal(self->unsynced, folder);
    int fd = is_left ? open(self->unsynced, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
    text_give(&self->unsynced, folder);
}

static bool commit(struct receiver *self)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = self->modified}};
    bool is_new = access(self->target, F_OK) != 0;
    if (self->end->appends && !is_new)
        return append_draft(self);
    futimens(self->fd, times);
    if ((!self->end->skips_sync && fsync(self->fd) != 0) || rename(draft, self->target) != 0)
        return false;
    if (!self->end->skips_sync)
        turn_to_folder(self, copy_beside(self->target, "."));
    if (is_new)
        strings_add(&self->end->files, self->target);
    return true;
}

static bool take_data(struct receiver *self, const struct copy_message *message,
                      struct copy_message *reply)
{
    bool ok = (fd_write_all(self->fd, message->bytes.data, message->bytes.size) &&
               (!message->last || commit(self))) ||
              copy_fail(&reply->error, "write", text_or(self->target, ""));
    if (!ok || message->last)
        drop_draft(self);
    return ok;
}

static bool take_drop(struct receiver *self, const struct copy_message *message,
                      struct copy_message *reply)
{
    drop_draft(self);
    return true;
}

static void take(struct receiver *self, const struct copy_message *message,
                 struct copy_message *reply)
{
    static bool (*const takers[])(struct receiver *, const struct copy_message *,
                                  struct copy_message *) = {
        [COPY_BEGIN] = take_begin, [COPY_FOLDER] = take_folder, [COPY_LINK] = take_link,
        [COPY_FILE] = take_file,   [COPY_DATA] = take_data,     [COPY_DROP] = take_drop,
    };
    if (message->kind < COUNT_OF(takers) && takers[message->kind])
        takers[message->kind](self, message, reply);
    else
        error_set(&reply->error, ERR_PROTOCOL, "", "the two ends of the copy disagree");
    copy_note_fault(self->end, &reply->error);
}

bool copy_receive(struct copy_end *end, const char *path)
{
    struct receiver self = {end, path, .fd = -1};
    struct copy_message reply = {COPY_REPLY};
    struct copy_message message;
    struct error ignored;
    mode_t mask = umask(0);
    signal(SIGTERM, on_stop);
    signal(SIGALRM, on_stop);
    while (copy_exchange(end, &reply, &message) && message.kind != COPY_END) {
        object_free(&copy_message_schema, &reply);
        take(&self, &message, &reply);
        object_free(&copy_message_schema, &message);
    }
    drop_draft(&self);
    unlink(marker);
    turn_to_folder(&self, NULL);
    umask(mask);
    copy_note_fault(end, &message.error);
    if (!end->is_broken)
        transfer_send(end->fd, FRAME_COPY, &(struct copy_message){COPY_REPLY}, &ignored);
    object_free(&copy_message_schema, &message);
    object_free(&copy_message_schema, &reply);
    free(self.target);
    return end->fault.code == ERR_NONE;
}
