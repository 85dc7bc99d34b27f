/* The end that has the files. The receiver may be looking at the very same ones, through a shared
 * file system. So it is told a new name to make, and if that shows up here they are left alone. */
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/bookmark.h"
#include "agent/copy.h"
#include "agent/site.h"

struct sender {
    struct copy_end *end;
    char *token;
    size_t drafts;
    char *marker; /* in the destination of the folder that is being sent */
};

static char *new_draft(struct sender *self)
{
    return text_format(".berth-copy.%.16s.%zu", self->token, ++self->drafts);
}

/* Frees `path`. */
static bool shows_up(char *path)
{
    struct stat status;
    bool found = lstat(path, &status) == 0;
    free(path);
    return found;
}

/* Whether the receiver has done it. `name` may be NULL. */
static bool tell(struct sender *self, const struct copy_message *message, char **name)
{
    struct copy_message reply;
    bool ok = copy_exchange(self->end, message, &reply) && reply.error.code == ERR_NONE;
    if (!ok)
        copy_note_fault(self->end, &reply.error);
    if (ok && message->kind == COPY_BEGIN)
        self->end->landing = reply.landing;
    if (ok && message->kind == COPY_FILE && self->end->bookmark)
        bookmark_set(self->end->bookmark, reply.offset);
    if (name)
        text_set(name, reply.path);
    object_free(&copy_message_schema, &reply);
    return ok;
}

static bool fail(struct sender *self, const char *path)
{
    struct error err;
    copy_fail(&err, "read", path);
    copy_note_fault(self->end, &err);
    return false;
}

static bool send_data(struct sender *self, int fd, const char *path)
{
    struct copy_message data = {COPY_DATA};
    bool ok = true;
    while (ok && !data.last) {
        buf_clear(&data.bytes);
        ssize_t size = read(fd, buf_reserve(&data.bytes, COPY_PIECE), COPY_PIECE);
        char more;
        if (size < 0) {
            ok = fail(self, path);
            tell(self, &(struct copy_message){COPY_DROP}, NULL);
            break;
        }
        buf_resize(&data.bytes, (size_t)size);
        data.last = pread(fd, &more, 1, lseek(fd, 0, SEEK_CUR)) == 0;
        ok = tell(self, &data, NULL);
    }
    buf_free(&data.bytes);
    return ok;
}

static bool is_own_destination(const char *path, const char *draft, const char *name)
{
    char *real = realpath(path, NULL);
    bool same = real && text_equal(basename(real), name) && shows_up(copy_beside(real, draft));
    free(real);
    return same;
}

static bool send_file(struct sender *self, const FTSENT *entry, struct copy_message *message)
{
    const char *path = entry->fts_path;
    int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    char *name = NULL;
    if (fd < 0)
        return fail(self, path);
    message->kind = COPY_FILE;
    message->draft = new_draft(self);
    message->resumes = self->end->bookmark && bookmark_read(self->end->bookmark, &message->offset);
    bool ok = tell(self, message, &name);
    if (ok && is_own_destination(path, message->draft, name)) {
        self->end->in_place = true;
        ok = tell(self, &(struct copy_message){COPY_DROP}, NULL);
    } else if (ok) {
        ok = send_data(self, fd, path);
    }
    close(fd);
    free(name);
    return ok;
}

static bool send_link(struct sender *self, const FTSENT *entry, struct copy_message *message)
{
    ssize_t size = readlink(entry->fts_path, buf_reserve(&message->bytes, PATH_MAX), PATH_MAX);
    if (size < 0)
        return fail(self, entry->fts_path);
    buf_resize(&message->bytes, (size_t)size);
    message->kind = COPY_LINK;
    return tell(self, message, NULL);
}

static bool is_destination(struct sender *self, const FTSENT *folder)
{
    bool found = shows_up(text_format("%s/%s", folder->fts_path, self->marker));
    self->end->in_place |= found;
    return found;
}

/* False if its contents are not to follow. */
static bool send_folder(struct sender *self, const FTSENT *entry, struct copy_message *message)
{
    message->kind = COPY_FOLDER;
    if (entry->fts_level > FTS_ROOTLEVEL)
        return !is_destination(self, entry) && tell(self, message, NULL);
    message->draft = new_draft(self);
    text_set(&self->marker, message->draft);
    return tell(self, message, NULL) && !is_destination(self, entry);
}

static bool send_entry(struct sender *self, const FTSENT *entry, struct copy_message *message)
{
    bool is_top = entry->fts_level == FTS_ROOTLEVEL;
    if (entry->fts_info == FTS_NS || entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
        errno = entry->fts_errno;
        return fail(self, entry->fts_path);
    }
    message->mode = self->end->mode ? self->end->mode : entry->fts_statp->st_mode & ACCESSPERMS;
    message->modified = MAX_OF(entry->fts_statp->st_mtime, 0);
    if (entry->fts_info == FTS_D)
        return send_folder(self, entry, message);
    if (entry->fts_info == FTS_F)
        return send_file(self, entry, message);
    if (!is_top && (entry->fts_info == FTS_SL || entry->fts_info == FTS_SLNONE))
        return send_link(self, entry, message);
    errno = entry->fts_info == FTS_SLNONE ? ENOENT : ENOTSUP;
    return fail(self, entry->fts_path);
}

static void send_tree(struct sender *self, char *root)
{
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk) {
        fail(self, root);
        return;
    }
    for (FTSENT *entry; !self->end->is_broken && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_DP)
            continue;
        struct copy_message message = {
            .path = text_format("%s%s", basename(root), entry->fts_path + strlen(root))};
        if (send_entry(self, entry, &message))
            strings_add(&self->end->files, entry->fts_path);
        else
            fts_set(walk, entry, FTS_SKIP);
        object_free(&copy_message_schema, &message);
    }
    fts_close(walk);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(basename(*(char *const *)a), basename(*(char *const *)b));
}

/* One would replace the other, and then both sources would be removed. */
static bool check_names(struct strings *roots, struct error *err)
{
    VEC_EACH (root, roots)
        for (size_t size = strlen(*root); size > 1 && (*root)[size - 1] == '/';)
            (*root)[--size] = '\0';
    qsort(roots->items, roots->count, sizeof *roots->items, compare_names);
    for (size_t i = 1; i < roots->count; i++)
        if (compare_names(&roots->items[i - 1], &roots->items[i]) == 0)
            return FAIL(err, ERR_BAD_NAME,
                        "%.150s and %.150s would get the same name: copy their folders instead",
                        roots->items[i - 1], roots->items[i]);
    return true;
}

bool copy_send(struct copy_end *end, const char *pattern)
{
    struct sender self = {end, site_token()};
    struct strings roots = {0};
    bool ok = copy_matches(pattern, &roots, &end->fault) && check_names(&roots, &end->fault) &&
              tell(&self, &(struct copy_message){COPY_BEGIN, .count = (int64_t)roots.count}, NULL);
    for (size_t i = 0; ok && i < roots.count; i++)
        send_tree(&self, roots.items[i]);
    tell(&self, &(struct copy_message){COPY_END, .error = end->fault}, NULL);
    strings_free(&roots);
    free(self.marker);
    free(self.token);
    return end->fault.code == ERR_NONE;
}
