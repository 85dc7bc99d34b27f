#include "agent/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *name_folder(const char *parent, const struct record *record, const char *secret)
{
    return text_format("%s/berth.%" PRId64 ".%" PRId64 ".%.12s", parent, record->status.job_id,
                       record->status.run, secret);
}

char *scratch_path(const char *parent, const struct record *record)
{
    return name_folder(parent, record, record->token);
}

char *scratch_memory_path(const struct record *record)
{
    return name_folder(SCRATCH_MEMORY, record, record->token + strlen(record->token) / 2);
}

bool scratch_is_ours(const char *path)
{
    struct stat found;
    return lstat(path, &found) == 0 && S_ISDIR(found.st_mode) && found.st_uid == geteuid();
}

/* A folder is visited before its contents, to be opened up, and after them. */
static bool remove_entry(const FTSENT *entry)
{
    if (entry->fts_info == FTS_DP || entry->fts_info == FTS_DNR)
        return rmdir(entry->fts_accpath) == 0;
    if (entry->fts_info != FTS_D)
        return unlink(entry->fts_accpath) == 0;
    return (entry->fts_statp->st_mode & S_IRWXU) == S_IRWXU ||
           fchmodat(AT_FDCWD, entry->fts_accpath, S_IRWXU, AT_SYMLINK_NOFOLLOW) == 0;
}

bool scratch_remove_tree(const char *path)
{
    char *roots[] = {text_copy(path), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_XDEV, NULL);
    if (walk) {
        for (const FTSENT *entry; (entry = fts_read(walk));)
            remove_entry(entry);
        fts_close(walk);
    }
    free(roots[0]);
    struct stat left;
    return lstat(path, &left) != 0 && errno == ENOENT;
}
