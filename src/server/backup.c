#include "server/backup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/home.h"
#include "base/system_user.h"
#include "server/location.h"
#include "server/value_share.h"
#include "values/shelf.h"

struct backup {
    char *location;
    char *shelf; /* NULL if the store has the sets itself */
    char *draft; /* the file, until it is whole */
    struct store *from;
};

/* With no pointers, and small enough for a pipe to hold. */
struct taking {
    struct store_summary summary;
    char source[1024];
    struct error error;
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
static int make_draft(struct backup *backup, const char *file, struct error *err)
{
    backup->draft = text_format("%s%s.XXXXXX", *file == '/' ? "" : "./", file);
    int fd = mkstemp(backup->draft);
    if (fd < 0) {
        error_set_errno(err, "cannot write %s", file);
        text_set(&backup->draft, NULL);
    }
    return fd;
}

static bool take(struct backup *backup, const char *asked, struct taking *taking)
{
    bool ok =
        open_source(backup, asked, &taking->error) &&
        backup_fill(backup->from, backup->shelf, backup->draft, &taking->summary, &taking->error);
    if (ok)
        snprintf(taking->source, sizeof taking->source, "%s", store_name(backup->from));
    return ok;
}

/* SQLite needs a path, and the system user cannot reach root's draft. */
static bool take_as_system_user(const char *home, const char *asked, int draft,
                                struct taking *taking)
{
    struct error *err = &taking->error;
    struct backup own = {0};
    int fd = system_user_become(home, err) ? copy_make_scratch(&own.draft, err) : -1;
    bool ok = fd >= 0 && take(&own, asked, taking) && copy_bytes(fd, draft, err) &&
              (fsync(draft) == 0 || FAIL_ERRNO(err, "cannot sync the backup"));
    if (fd >= 0)
        unlink(own.draft);
    store_close(own.from);
    return ok;
}

/* Root opens neither the store nor the address that it names, since the system user writes both. */
static bool take_in_child(const char *home, const char *asked, int draft, struct taking *taking)
{
    int ends[2];
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
        return FAIL_ERRNO(&taking->error, "cannot start a process");
    if (child == 0) {
        if (take_as_system_user(home, asked, draft, taking))
            taking->error.code = ERR_NONE;
        _exit(!fd_write_all(ends[1], taking, sizeof *taking));
    }
    close(ends[1]);
    waitpid(child, NULL, 0);
    bool is_whole = read(ends[0], taking, sizeof *taking) == sizeof *taking;
    close(ends[0]);
    taking->source[sizeof taking->source - 1] = '\0';
    taking->error.text[sizeof taking->error.text - 1] = '\0';
    return is_whole
               ? taking->error.code == ERR_NONE
               : FAIL(&taking->error, ERR_SYSTEM, "the process that read the store was killed");
}

static bool write_draft(struct backup *backup, const struct copy_options *options,
                        struct taking *taking)
{
    int draft = make_draft(backup, options->file, &taking->error);
    if (draft < 0)
        return false;
    char *home = home_find();
    bool ok = system_user_is_due(home) ? take_in_child(home, options->store, draft, taking)
                                       : take(backup, options->store, taking);
    free(home);
    close(draft);
    return ok;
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
    struct taking taking = {0};
    bool ok = check_place(options, &taking.error) && write_draft(&backup, options, &taking) &&
              publish(&backup, options, &taking.error);
    *err = taking.error;
    if (ok && options->json)
        copy_print_json(&taking.summary);
    else if (ok)
        printf("Backed up %s, with %" PRId64 " unfinished and %" PRId64 " finished jobs.\n",
               taking.source, taking.summary.jobs, taking.summary.finished_jobs);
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
