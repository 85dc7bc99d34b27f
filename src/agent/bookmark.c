#include "agent/bookmark.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

char *bookmark_path(const char *spooled)
{
    return text_format("%s.at", spooled);
}

/* Without it, the worst is output that is there twice. */
void bookmark_set(const char *path, int64_t offset)
{
    char *text = text_format("%" PRId64, offset);
    int ignored = symlink(text, path);
    (void)ignored;
    free(text);
}

/* Anyone can make a link in that folder. */
bool bookmark_read(const char *path, int64_t *offset)
{
    char text[24] = "";
    struct stat link;
    return lstat(path, &link) == 0 && link.st_uid == geteuid() &&
           readlink(path, text, sizeof text - 1) > 0 && number_parse(text, offset);
}
