/* The newer calls load a provider first, which would cost every job a millisecond. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "agent/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *scratch_path(const char *parent, const struct record *record)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256_CTX hash;
    uint64_t secret;
    SHA256_Init(&hash);
    SHA256_Update(&hash, record->token, strlen(record->token));
    SHA256_Update(&hash, parent, strlen(parent));
    SHA256_Final(digest, &hash);
    memcpy(&secret, digest, sizeof secret);
    return text_format("%s/berth.%" PRId64 ".%" PRId64 ".%012" PRIx64, parent,
                       record->status.job_id, record->status.run, secret >> 16);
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
