#include "server/backup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/home.h"
#include "server/location.h"
#include "server/value_share.h"
#include "values/shelf.h"

struct backup {
    char *location;
    char *shelf; /* NULL if the store has the sets itself */
    char *draft; /* the file, until it is whole */
    struct store *from;
    struct store_summary summary;
};

static bool open_source(struct backup *backup, const char *asked, struct error *err)
{
    char *home = home_find();
    char *folder = text_format("%s/" HOME_STORE, home);
    bool is_here = (asked && store_is_shared(asked)) || access(folder, X_OK) == 0;
    if (is_here)
        backup->location = location_choose(folder, asked, err);
    else
        error_set_errno(err, "a backup is made on a server's host, by the cluster's owner: %s",
                        folder);
    if (backup->location && !store_is_shared(backup->location))
        backup->shelf = text_format("%s/" LOCATION_SHELF, folder);
    if (backup->location)
        backup->from = store_connect(
            &(struct store_options){backup->location, STORE_READ, 0, COPY_PATIENCE_MS}, err);
    free(folder);
    free(home);
    return backup->from;
}

/* A set that is already lost must not cost the site every backup. */
static bool copy_sets(const char *shelf, struct store *to, struct error *err)
{
    struct strings sets = {0};
    bool ok = store_list_used_sets(to, &sets, err);
    VEC_EACH (set, &sets) {
        if (shelf_has(shelf, *set))
            ok = ok && set_to_store(shelf, *set, to, err);
        else
            fprintf(stderr, "berth: warning: %s lacks a job's values, and so will the backup\n",
                    shelf);
    }
    strings_free(&sets);
    return ok;
}

bool backup_fill(struct store *from, const char *shelf, const char *draft,
                 struct store_summary *summary, struct error *err)
{
    int lock = shelf ? shelf_lock(shelf, false) : -1;
    struct store *to = store_open_archive(from, draft, err);
    bool ok =
        to && store_back_up(from, to, clock_wall_ms() / 1000, err) &&
        (!shelf || copy_sets(shelf, to, err)) && store_summarise(to, summary, err) &&
        (summary->has_cluster || FAIL(err, ERR_STORE, "%s holds no cluster", store_name(from)));
    store_close(to);
    if (lock >= 0)
        close(lock);
    return ok;
}

/* It holds the authority's key and users' scripts, so only its maker may read it. */
static bool make_draft(struct backup *backup, const char *file, struct error *err)
{
    backup->draft = text_format("%s%s.XXXXXX", *file == '/' ? "" : "./", file);
    int fd = mkstemp(backup->draft);
    if (fd >= 0)
        return close(fd) == 0 || FAIL_ERRNO(err, "cannot write %s", file);
    error_set_errno(err, "cannot write %s", file);
    text_set(&backup->draft, NULL);
    return false;
}

static bool check_place(const struct copy_options *options, struct error *err)
{
    struct stat status;
    if (lstat(options->file, &status) != 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return FAIL(err, ERR_EXISTS, "%s is not a plain file: name a new one", options->file);
    return options->replace ||
           FAIL(err, ERR_EXISTS, "%s exists: name a new file, or add --replace", options->file);
}

static bool publish(struct backup *backup, const struct copy_options *options, struct error *err)
{
    if (!check_place(options, err))
        return false;
    if (rename(backup->draft, options->file) != 0)
        return FAIL_ERRNO(err, "cannot write %s", options->file);
    int folder = open(dirname(backup->draft), O_RDONLY | O_CLOEXEC);
    bool ok = folder < 0 || fsync(folder) == 0 || FAIL_ERRNO(err, "cannot sync %s", options->file);
    if (folder >= 0)
        close(folder);
    text_set(&backup->draft, NULL);
    return ok;
}

static bool back_up(const struct copy_options *options, struct error *err)
{
    struct backup backup = {0};
    bool ok = check_place(options, err) && open_source(&backup, options->store, err) &&
              make_draft(&backup, options->file, err) &&
              backup_fill(backup.from, backup.shelf, backup.draft, &backup.summary, err) &&
              publish(&backup, options, err);
    if (ok && options->json)
        copy_print_json(&backup.summary);
    else if (ok)
        printf("Backed up %s, with %" PRId64 " unfinished and %" PRId64 " finished jobs.\n",
               store_name(backup.from), backup.summary.jobs, backup.summary.finished_jobs);
    if (backup.draft)
        unlink(backup.draft);
    store_close(backup.from);
    free(backup.draft);
    free(backup.shelf);
    free(backup.location);
    return ok;
}

int backup_main(int argc, char **argv)
{
    return copy_command_main(&backup_manual, back_up, argc, argv);
}
