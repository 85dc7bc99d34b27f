#include "server/location.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/home.h"
#include "base/log.h"
#include "base/sync.h"
#include "base/units.h"
#include "store/store.h"
#include "values/shelf.h"

#define NOTE "location"

/* Leaves `text` empty if there is none. */
static bool read_note(const char *store_folder, struct buf *text, struct error *err)
{
    char *path = text_format("%s/" NOTE, store_folder);
    bool found = file_read(path, 64 * KIB, text, err);
    bool ok = found || errno == ENOENT;
    if (text->size)
        buf_resize(text, strcspn(text->data, "\n"));
    /* To go on with SQLite would start an empty cluster. */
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

bool location_is_remembered(const char *store_folder, const char *location)
{
    struct buf note = {0};
    struct error ignored;
    bool is = read_note(store_folder, &note, &ignored) && text_equal(buf_text(&note), location);
    buf_free(&note);
    return is;
}

static bool is_empty_folder(const char *path)
{
    struct strings names = {0};
    shelf_names(path, &names);
    bool is = names.count == strings_contain(&names, "lost+found") && access(path, F_OK) == 0;
    strings_free(&names);
    return is;
}

bool location_make_folder(const char *store_folder, const char *location, struct error *err)
{
    if (access(store_folder, F_OK) != 0)
        return folder_make(store_folder, 0700, err) && sync_name(store_folder, err);
    return store_is_shared(location) || access(HOME_ACCOUNTING, F_OK) != 0 ||
           !is_empty_folder(store_folder) ||
           FAIL(err, ERR_STORE,
                "%s is empty, though this home has had jobs: mount its disk, or restore a backup. "
                "To start empty, remove the folder, or move " HOME_ACCOUNTING " aside",
                store_folder);
}

bool location_remember(const char *store_folder, const char *location, struct error *err)
{
    char *path = text_format("%s/" NOTE, store_folder);
    bool ok;
    if (store_is_shared(location))
        ok = location_is_remembered(store_folder, location) ||
             sync_replace(path, 0600, location, strlen(location), err);
    else if (unlink(path) == 0)
        ok = sync_name(path, err);
    else
        ok = errno == ENOENT || FAIL_ERRNO(err, "cannot remove %s", path);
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
