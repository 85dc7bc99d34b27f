#include "values/shelf.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "values/set.h"

#define SETS "sets"
#define VALUES "values"
#define DRAFTS "drafts"
#define TRASH "trash"

enum { OPEN_FOLDERS = 8 };

struct path {
    char text[PATH_MAX];
};

/* The result lasts to the end of the expression. One that is too long names nothing. */
#define PATH(...) (make_path(__VA_ARGS__).text)

PRINTF_LIKE(1) static struct path make_path(const char *format, ...)
{
    struct path path;
    va_list args;
    va_start(args, format);
    if ((size_t)vsnprintf(path.text, sizeof path.text, format, args) >= sizeof path.text)
        path.text[0] = '\0';
    va_end(args);
    return path;
}

char *shelf_set_path(const char *shelf, const char *key)
{
    return text_format("%s/" SETS "/%s", shelf, key);
}

void shelf_names(const char *folder, struct strings *names)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            strings_add(names, entry->d_name);
    closedir(listing);
}

int shelf_lock(const char *shelf, bool to_remove)
{
    int fd = open(shelf, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || flock(fd, to_remove ? LOCK_EX | LOCK_NB : LOCK_SH) == 0 || errno != EWOULDBLOCK)
        return fd;
    close(fd);
    return -1;
}

bool shelf_has(const char *shelf, const char *key)
{
    return access(PATH("%s/" SETS "/%s", shelf, key), F_OK) == 0;
}

void shelf_list(const char *shelf, struct strings *keys)
{
    struct strings names = {0};
    shelf_names(PATH("%s/" SETS, shelf), &names);
    VEC_EACH (name, &names)
        if (value_hash_is_valid(*name))
            strings_add(keys, *name);
    strings_free(&names);
}

/* A folder's inode number is a name that nothing else in the trash has. */
void shelf_discard(const char *shelf, const char *folder)
{
    struct stat status;
    if (stat(folder, &status) == 0)
        rename(folder, PATH("%s/" TRASH "/%ju", shelf, (uintmax_t)status.st_ino));
}

static bool sync_path(const char *path, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && fsync(fd) == 0) || FAIL_ERRNO(err, "cannot sync a value");
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool enter_epoch(const char *shelf, const char *epoch, struct error *err)
{
    struct path path = make_path("%s/epoch", shelf);
    struct buf last = {0};
    bool same = file_read(path.text, PATH_MAX, &last, err) && text_equal(buf_text(&last), epoch);
    buf_free(&last);
    if (same)
        return true;
    shelf_discard(shelf, PATH("%s/" SETS, shelf));
    shelf_discard(shelf, PATH("%s/" VALUES, shelf));
    return file_replace(path.text, 0600, epoch, strlen(epoch), err);
}

bool shelf_open(const char *shelf, const char *epoch, struct error *err)
{
    if (!folder_make(shelf, 0711, err) || !folder_make(PATH("%s/" TRASH, shelf), 0700, err))
        return false;
    shelf_discard(shelf, PATH("%s/" DRAFTS, shelf));
    return (!epoch || enter_epoch(shelf, epoch, err)) &&
           folder_make(PATH("%s/" DRAFTS, shelf), 0700, err) &&
           folder_make(PATH("%s/" VALUES, shelf), 0700, err) &&
           folder_make(PATH("%s/" SETS, shelf), 0711, err);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    if (where->level > 0)
        remove(path);
    return 0;
}

/* A draft that links to a value just as it is removed here keeps the file all the same. */
void shelf_tidy(const char *shelf)
{
    struct strings names = {0};
    shelf_names(PATH("%s/" TRASH, shelf), &names);
    if (names.count == 0)
        return;
    strings_free(&names);
    nftw(PATH("%s/" TRASH, shelf), remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    shelf_names(PATH("%s/" VALUES, shelf), &names);
    VEC_EACH (name, &names) {
        struct path path = make_path("%s/" VALUES "/%s", shelf, *name);
        struct stat status;
        if (stat(path.text, &status) == 0 && status.st_nlink == 1)
            unlink(path.text);
    }
    strings_free(&names);
}

static bool begin(struct set_draft *draft)
{
    if (draft->folder)
        return true;
    struct path path = make_path("%s/" DRAFTS "/XXXXXX", draft->shelf);
    if (mkdtemp(path.text) && chmod(path.text, 0755) == 0)
        draft->folder = text_copy(path.text);
    return draft->folder;
}

/* A file that can take no more links makes way for a fresh copy. */
bool draft_share(struct set_draft *draft, const char *hash)
{
    struct path shared = make_path("%s/" VALUES "/%s", draft->shelf, hash);
    if (!begin(draft))
        return false;
    struct path own = make_path("%s/%s", draft->folder, hash);
    if (access(own.text, F_OK) == 0 || link(shared.text, own.text) == 0)
        return true;
    if (errno == EMLINK)
        unlink(shared.text);
    return false;
}

bool draft_write(struct set_draft *draft, const char *file, const struct buf *packed,
                 struct error *err)
{
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    int fd = begin(draft) ? open(PATH("%s/%s", draft->folder, file), flags, 0644) : -1;
    bool ok = (fd >= 0 && fchmod(fd, 0644) == 0 && fd_write_all(fd, packed->data, packed->size)) ||
              FAIL_ERRNO(err, "cannot write a value in %s", draft->shelf);
    /* The disk then works while the next value comes. */
    if (ok && draft->durable)
        sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    if (fd >= 0)
        close(fd);
    return ok;
}

/* If another draft wrote the same value at the same time, that copy is taken. */
void draft_offer(struct set_draft *draft, const char *hash)
{
    struct path shared = make_path("%s/" VALUES "/%s", draft->shelf, hash);
    struct path own = make_path("%s/%s", draft->folder, hash);
    struct path spare = make_path("%s/spare", draft->folder);
    if (link(own.text, shared.text) != 0 && errno == EEXIST && link(shared.text, spare.text) == 0 &&
        rename(spare.text, own.text) != 0)
        unlink(spare.text);
}

/* A file is offered only once it is synced, so those that are shared need no sync. */
static bool make_durable(struct set_draft *draft, struct error *err)
{
    struct strings files = {0};
    bool ok = true;
    shelf_names(draft->folder, &files);
    VEC_EACH (file, &files) {
        struct path path = make_path("%s/%s", draft->folder, *file);
        struct stat status;
        if (!ok || (stat(path.text, &status) == 0 && status.st_nlink > 1))
            continue;
        ok = sync_path(path.text, err);
        if (ok && value_hash_is_valid(*file))
            draft_offer(draft, *file);
    }
    strings_free(&files);
    return ok && sync_path(draft->folder, err);
}

bool draft_publish(struct set_draft *draft, const char *key, struct error *err)
{
    struct path set = make_path("%s/" SETS "/%s", draft->shelf, key);
    if (access(set.text, F_OK) != 0) {
        if (draft->durable && !make_durable(draft, err))
            return false;
        if (rename(draft->folder, set.text) == 0)
            text_set(&draft->folder, NULL);
        else if (errno != ENOTEMPTY && errno != EEXIST)
            return FAIL_ERRNO(err, "cannot keep values in %s", draft->shelf);
    }
    return !draft->durable || sync_path(PATH("%s/" SETS, draft->shelf), err);
}

void draft_abandon(struct set_draft *draft)
{
    if (draft->folder)
        shelf_discard(draft->shelf, draft->folder);
    text_set(&draft->folder, NULL);
}

void draft_drop(struct set_draft *draft)
{
    if (draft->folder && nftw(draft->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0)
        rmdir(draft->folder);
    text_set(&draft->folder, NULL);
}
