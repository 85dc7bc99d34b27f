#include "server/location.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/units.h"
#include "store/store.h"

#define NOTE "location"

/* Leaves `text` empty if there is none. */
static bool read_note(const char *store_folder, struct buf *text, struct error *err)
{
    char *path = text_format("%s/" NOTE, store_folder);
    bool found = file_read(path, 64 * KIB, text, err);
    bool ok = found || errno == ENOENT;
    if (text->size)
        buf_resize(text, strcspn(text->data, "\n"));
    /* A power cut may empty it, and to go on with SQLite would start an empty cluster. */
    if (found && !text->size)
        ok = FAIL(err, ERR_STORE, "%s has lost the store's address: give it with --store", path);
    free(path);
    return ok;
}

char *location_choose(const char *store_folder, const char *asked, struct error *err)
{
    struct buf note = {0};
    char *location = NULL;
    bool ok = asked || read_note(store_folder, &note, err);
    const char *wanted = text_or(asked, note.size ? note.data : "sqlite");
    if (ok && text_equal(wanted, "sqlite"))
        location = text_format("%s/" LOCATION_SQLITE, store_folder);
    else if (ok && !store_is_shared(wanted))
        error_set(err, ERR_USAGE, "", "a store is either sqlite or a postgresql:// address");
    else if (ok && store_check_location(wanted, err))
        location = text_copy(wanted);
    buf_free(&note);
    return location;
}

bool location_remember(const char *store_folder, const char *location, struct error *err)
{
    char *path = text_format("%s/" NOTE, store_folder);
    bool ok = store_is_shared(location) ? file_replace(path, 0600, location, strlen(location), err)
                                        : unlink(path) == 0 || errno == ENOENT ||
                                              FAIL_ERRNO(err, "cannot remove %s", path);
    free(path);
    return ok;
}

void location_warn(const char *store_folder, const char *location)
{
    char *file = text_format("%s/" LOCATION_SQLITE, store_folder);
    char *note = text_format("%s/" NOTE, store_folder);
    if (store_is_shared(location) && access(file, F_OK) == 0 && access(note, F_OK) != 0)
        log_line("the cluster in %s is not used with this store. To move it, stop this server, and "
                 "use 'berth backup --store sqlite' and 'berth restore'",
                 file);
    free(note);
    free(file);
}
