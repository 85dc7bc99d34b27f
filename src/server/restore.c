/* `berth restore`. The cluster may have gone on after its backup, with later epochs and job ids
 * that agents still know. So the new epoch is the time in milliseconds, as a new store's is, which
 * no run of takeovers catches up with; and the ids jump ahead. */

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/home.h"
#include "base/system_user.h"
#include "server/backup.h"
#include "server/location.h"
#include "server/upgrade.h"
#include "server/value_share.h"
#include "values/shelf.h"

enum { IDS_SKIPPED = 1000000, IDS_SKIPPED_A_SECOND = 10 };

struct restore {
    char *folder; /* the home's store folder */
    char *location;
    char *scratch; /* a copy of the backup, or NULL */
    struct store *from;
    struct store *to;
    struct store_summary summary;
    struct restore_plan plan;
};

/* Root opens nothing of the system user's, who in turn may be unable to read root's file. */
static bool become_system_user(struct restore *restore, const char *file, struct error *err)
{
    char *home = home_find();
    bool ok = true;
    if (system_user_is_due(home)) {
        int from = open(file, O_RDONLY | O_CLOEXEC);
        ok =
            (from >= 0 || FAIL_ERRNO(err, "cannot read %s", file)) && system_user_become(home, err);
        int to = ok ? copy_make_scratch(&restore->scratch, err) : -1;
        ok = to >= 0 && copy_bytes(from, to, err);
        close(from);
        close(to);
    }
    free(home);
    return ok;
}

static bool open_backup(struct restore *restore, const char *file, struct error *err)
{
    struct stat status;
    if (stat(file, &status) != 0)
        return FAIL_ERRNO(err, "cannot read %s", file);
    if (!become_system_user(restore, file, err))
        return false;
    const char *source = text_or(restore->scratch, file);
    char *path = text_format("%s%s", *source == '/' ? "" : "./", source);
    restore->from = store_open(path, STORE_READ, err);
    free(path);
    if (restore->from)
        restore->from = upgrade_backup(restore->from, err);
    if (restore->from && store_summarise(restore->from, &restore->summary, err))
        return restore->summary.copied ||
               FAIL(err, ERR_BAD_VALUE, "%s is a server's own store: use 'berth backup'", file);
    error_prefix(err, "not a whole backup: ");
    return false;
}

static bool make_plan(struct restore *restore, const struct copy_options *options,
                      struct error *err)
{
    const struct store_summary *backup = &restore->summary;
    int64_t now_ms = clock_wall_ms();
    int64_t age = MAX_OF(now_ms / 1000 - backup->copied, 0);
    restore->plan =
        (struct restore_plan){options->replace, options->pause, now_ms,
                              backup->last_job_id + IDS_SKIPPED + IDS_SKIPPED_A_SECOND * age};
    if (!options->next_job_id)
        return true;
    restore->plan.last_job_id = options->next_job_id - 1;
    return options->next_job_id > backup->last_job_id ||
           FAIL(err, ERR_BAD_VALUE,
                "the backup has used the job ids up to %" PRId64 ": give a later one",
                backup->last_job_id);
}

/* The pid file keeps this host's server away meanwhile. */
static bool claim_home(struct restore *restore, struct error *err)
{
    char *home = home_make(err);
    if (!home)
        return false;
    char *pid_path = text_format("%s/" HOME_SERVER_PID, home);
    restore->folder = text_format("%s/" HOME_STORE, home);
    bool ok = (!pidfile_holder(pid_path) ||
               FAIL(err, ERR_BUSY, "a server is running in %s: stop it first", home)) &&
              pidfile_claim(pid_path, err) && folder_make(restore->folder, 0700, err);
    free(pid_path);
    free(home);
    return ok;
}

static bool open_target(struct restore *restore, const char *asked, struct error *err)
{
    restore->location = location_choose(restore->folder, asked, err);
    if (restore->location)
        restore->to = store_connect(
            &(struct store_options){restore->location, STORE_WRITE, 0, COPY_PATIENCE_MS}, err);
    return restore->to && upgrade_store(restore->to, restore->folder, err);
}

/* Sets come first: if the rest then fails, a sweep collects them. */
static bool unpack_sets(const struct restore *restore, struct error *err)
{
    char *shelf = text_format("%s/" LOCATION_SHELF, restore->folder);
    struct strings sets = {0};
    bool ok = shelf_open(shelf, NULL, err) && store_list_sets(restore->from, &sets, err);
    VEC_EACH (set, &sets)
        ok = ok && set_to_shelf(restore->from, *set, shelf, err);
    strings_free(&sets);
    free(shelf);
    return ok;
}

static void report(struct restore *restore, bool as_json)
{
    struct store_summary *summary = &restore->summary;
    summary->epoch = restore->plan.epoch;
    summary->last_job_id = restore->plan.last_job_id;
    if (as_json) {
        copy_print_json(summary);
        return;
    }
    printf("Restored %" PRId64 " unfinished and %" PRId64 " finished jobs to %s.\n"
           "The next job is %" PRId64 ". Now start the server.\n",
           summary->jobs, summary->finished_jobs, store_name(restore->to),
           summary->last_job_id + 1);
    if (restore->plan.pause)
        puts("No job will start before: qmgr -c 'set server scheduling = true'");
}

static bool restore_file(const struct copy_options *options, struct error *err)
{
    struct restore restore = {0};
    bool ok = open_backup(&restore, options->file, err) && make_plan(&restore, options, err) &&
              claim_home(&restore, err) && open_target(&restore, options->store, err) &&
              (store_is_shared(restore.location) || unpack_sets(&restore, err)) &&
              store_restore(restore.from, restore.to, &restore.plan, err) &&
              location_remember(restore.folder, restore.location, err);
    if (ok)
        report(&restore, options->json);
    store_close(restore.from);
    store_close(restore.to);
    if (restore.scratch)
        unlink(restore.scratch);
    free(restore.scratch);
    free(restore.location);
    free(restore.folder);
    return ok;
}

int restore_main(int argc, char **argv)
{
    return copy_command_main(&restore_manual, restore_file, argc, argv);
}
