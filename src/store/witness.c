#include "store/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"
#include "base/sync.h"
#include "model/attr.h"

enum { FIGURES_SIZE = 40, LINE_SIZE = FIGURES_SIZE + 9 };

/* Of one length, so that writing it again needs no room. The sum shows a read that met a write. */
static void spell(int64_t commits, int64_t size, char line[LINE_SIZE + 1])
{
    snprintf(line, FIGURES_SIZE + 1, "%19" PRId64 " %19" PRId64 " ", commits & INT64_MAX,
             size & INT64_MAX);
    snprintf(line + FIGURES_SIZE, LINE_SIZE + 1 - FIGURES_SIZE, "%08x\n",
             (unsigned)XXH32(line, FIGURES_SIZE, 0));
}

bool witness_read(struct witness *witness, const char *database, struct error *err)
{
    char *path = text_format("%s" WITNESS_SUFFIX, database);
    struct buf text = {0};
    struct error why = {0};
    char line[LINE_SIZE + 1];
    char *rest;
    *witness = (struct witness){-1, .commits = UNSET};
    witness->exists = file_read(path, LINE_SIZE, &text, &why) || why.code == ERR_TOO_LARGE;
    bool ok = witness->exists || errno == ENOENT || FAIL(err, ERR_STORE, "%s", why.text);
    int64_t commits = strtoll(buf_text(&text), &rest, 10);
    int64_t size = strtoll(rest, NULL, 10);
    spell(commits, size, line);
    if (text_equal(line, buf_text(&text)))
        *witness = (struct witness){-1, true, commits, size};
    buf_free(&text);
    free(path);
    return ok;
}

bool witness_open(struct witness *witness, const char *database, struct error *err)
{
    char *path = text_format("%s" WITNESS_SUFFIX, database);
    char line[LINE_SIZE + 1];
    spell(witness->commits, witness->size, line);
    if (witness->exists || sync_replace(path, 0600, line, LINE_SIZE, err)) {
        witness->fd = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
        if (witness->fd < 0)
            error_set_errno(err, "cannot open %s", path);
    }
    free(path);
    return witness->fd >= 0;
}

bool witness_write(const struct witness *witness)
{
    char line[LINE_SIZE + 1];
    spell(witness->commits, witness->size, line);
    return pwrite(witness->fd, line, LINE_SIZE, 0) == LINE_SIZE;
}

void witness_close(struct witness *witness)
{
    if (witness->fd >= 0)
        close(witness->fd);
    witness->fd = -1;
}
