#include "server/upgrade.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/sync.h"
#include "server/backup.h"
#include "server/location.h"
#include "store/migrate.h"

bool upgrade_is_done(struct store *store)
{
    int64_t version;
    return store_read_version(store, &version, &(struct error){0}) &&
           version == store_wanted_version(store);
}

struct store *upgrade_backup(struct store *backup, struct error *err)
{
    struct store_summary summary;
    if (upgrade_is_done(backup))
        return backup;
    struct store *copy = store_open_archive(backup, ":memory:", err);
    bool ok = copy && store_summarise(backup, &summary, err) &&
              store_back_up(backup, copy, summary.copied, err) &&
              store_migrate(copy, store_wanted_version(copy), err);
    store_close(backup);
    if (!ok)
        store_close(copy);
    return ok ? copy : NULL;
}

static bool back_up(struct store *store, const char *store_folder, const char *file,
                    struct error *err)
{
    char *draft = text_format("%s.new", file);
    char *shelf = text_format("%s/" LOCATION_SHELF, store_folder);
    bool ok = file_replace(draft, 0600, "", 0, err) &&
              backup_fill(store, store_is_shared(store_name(store)) ? NULL : shelf, draft,
                          &(struct store_summary){0}, err) &&
              (rename(draft, file) == 0 || FAIL_ERRNO(err, "cannot write %s", file)) &&
              sync_name(file, err);
    unlink(draft);
    free(draft);
    free(shelf);
    return ok;
}

bool upgrade_store(struct store *store, const char *store_folder, struct error *err)
{
    int64_t wanted = store_wanted_version(store);
    int64_t version;
    struct store_summary summary;
    if (!store_read_version(store, &version, err))
        return false;
    if (version == wanted)
        return true;
    char *file = text_format("%s/version-%" PRId64 ".backup", store_folder, version);
    bool ok = store_summarise(store, &summary, err) &&
              (!summary.has_cluster || back_up(store, store_folder, file, err)) &&
              store_migrate(store, wanted, err);
    if (!ok)
        error_prefix(err, "cannot upgrade the store, which stays at version %" PRId64 ": ",
                     version);
    else if (summary.has_cluster)
        log_line("upgraded the store to version %" PRId64 "; %s holds it as it was", wanted, file);
    free(file);
    return ok;
}
