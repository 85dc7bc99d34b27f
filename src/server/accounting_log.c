#include "server/accounting_log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "server/accounting_line.h"

enum { TIDY_EVERY_MS = 60000, RETRY_EVERY_MS = 1000, MOST_KEPT = 1 << 20 };
enum { SHARED_SECONDS = 7 * 86400 };

/* It is opened anew each time, so that it can be moved away at any moment. */
static int open_file(const struct accounting_log *log, const char *file, struct error *err)
{
    const int flags = O_RDWR | O_CREAT | O_CLOEXEC;
    char *path = text_format("%s/%s", log->folder, file);
    int fd = open(path, flags, 0644);
    if (fd < 0 && errno == ENOENT && folder_make(log->folder, 0700, err))
        fd = open(path, flags, 0644);
    if (fd < 0)
        error_set_errno(err, "cannot open %s", path);
    free(path);
    return fd;
}

/* Whether the file has nothing in the lines' place but those lines, or the start of them, or the
 * zeros that a power cut leaves. If not, someone has replaced it. */
static bool place_is_theirs(int fd, int64_t size, const struct change *lines)
{
    if (size <= lines->id)
        return size == lines->id;
    char *present = mem_alloc(1, lines->body.size);
    ssize_t count = pread(fd, present, lines->body.size, lines->id);
    bool same = count >= 0;
    for (ssize_t i = 0; same && i < count; i++)
        same = !present[i] || present[i] == lines->body.data[i];
    free(present);
    return same;
}

static bool put(struct accounting_log *log, const struct change *lines, struct error *err)
{
    int fd = open_file(log, lines->name, err);
    if (fd < 0)
        return false;
    int64_t size = lseek(fd, 0, SEEK_END);
    bool ok = lseek(fd, place_is_theirs(fd, size, lines) ? lines->id : size, SEEK_SET) >= 0 &&
              fd_write_all(fd, lines->body.data, lines->body.size);
    if (!ok)
        error_set_errno(err, "cannot write %s/%s", log->folder, lines->name);
    close(fd);
    log->has_new_file |= size == 0;
    if (!strings_contain(&log->unsynced, lines->name))
        strings_add(&log->unsynced, lines->name);
    return ok;
}

static void fall_behind(struct accounting_log *log, const struct error *err)
{
    if (!log->has_complained)
        log_line("%s; accounting records wait in the store until that is mended", err->text);
    log->has_complained = true;
    log->is_level = false;
}

static bool put_all(struct accounting_log *log, const struct batch *batch, struct error *err)
{
    VEC_EACH (change, batch)
        if (change->kind == CHANGE_KEEP_LINES && !put(log, change, err))
            return false;
    return true;
}

static void note_end(struct accounting_log *log, const struct change *lines)
{
    snprintf(log->file, sizeof log->file, "%s", lines->name);
    log->end = lines->id + (int64_t)lines->body.size;
}

/* `reached` is the last of the store's lines that the files then have. */
static bool catch_up(struct accounting_log *log, struct store *store, int64_t *reached,
                     struct error *err)
{
    if (log->is_level)
        return !log->is_shared || store_count_lines(store, reached, err);
    log->has_new_file = log->is_level = true; /* the first, for all that is known */
    for (bool more = true; more && log->is_level;) {
        struct batch kept = {0};
        log->is_level = store_read_lines(store, reached, &kept, err) && put_all(log, &kept, err);
        more = kept.count;
        if (more)
            note_end(log, &kept.items[kept.count - 1]);
        batch_free(&kept);
    }
    return log->is_level;
}

/* A file that has been moved away is its mover's to keep. */
static bool sync_path(const struct accounting_log *log, const char *file, struct error *err)
{
    char *path = text_format("%s/%s", log->folder, file);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok =
        (fd < 0 ? errno == ENOENT : fsync(fd) == 0) || FAIL_ERRNO(err, "cannot sync %s", path);
    if (fd >= 0)
        close(fd);
    free(path);
    return ok;
}

static void read_mark(struct accounting_log *log)
{
    struct buf text = {0};
    struct error ignored;
    if (file_read(log->mark_path, 32, &text, &ignored))
        log->mark = strtoll(buf_text(&text), NULL, 10);
    buf_free(&text);
}

/* It is not synced: lines that come again find themselves in their place. */
static bool write_mark(struct accounting_log *log, int64_t mark, struct error *err)
{
    char *text = text_format("%" PRId64 "\n", log->mark = mark);
    bool ok = file_replace(log->mark_path, 0600, text, strlen(text), err);
    free(text);
    return ok;
}

static void drop_lines(const struct accounting_log *log, struct batch *batch)
{
    char first_kept[sizeof log->file] = "~";
    time_t then = clock_wall_ms() / 1000 - SHARED_SECONDS;
    struct tm day;
    if (log->is_shared)
        strftime(first_kept, sizeof first_kept, "%Y%m%d", gmtime_r(&then, &day));
    *VEC_ADD(batch) = (struct change){CHANGE_DROP_LINES, .name = text_copy(first_kept)};
}

/* Adds the dropping of the kept lines to the batch, if the files now hold them safely. */
static void tidy(struct accounting_log *log, struct store *store, struct batch *batch)
{
    struct error err;
    int64_t reached = log->mark;
    bool ok = catch_up(log, store, &reached, &err);
    VEC_EACH (file, &log->unsynced)
        ok = ok && sync_path(log, *file, &err);
    ok = ok && (!log->has_new_file || sync_path(log, ".", &err));
    ok = ok && (!log->is_shared || reached <= log->mark || write_mark(log, reached, &err));
    if (ok && log->unsynced.count)
        drop_lines(log, batch);
    if (ok)
        log->has_complained = log->has_new_file = false;
    else
        fall_behind(log, &err);
    strings_free(&log->unsynced);
    log->tidied_ms = clock_steady_ms();
    log->kept = 0;
}

static int64_t end_of(const struct accounting_log *log, const char *file)
{
    struct stat status;
    if (!log->is_level && text_equal(file, log->file))
        return log->end;
    char *path = text_format("%s/%s", log->folder, file);
    int64_t size = stat(path, &status) == 0 ? status.st_size : 0;
    free(path);
    return size;
}

/* One change for each run of lines with the same date. */
static void keep_lines(struct accounting_log *log, struct batch *batch)
{
    for (const char *first = buf_text(&batch->lines), *end = first; *first; first = end) {
        while (strncmp(first, end, LINE_DATE_SIZE) == 0)
            end = strchrnul(end, '\n') + 1;
        struct change *change = VEC_ADD(batch);
        change->kind = CHANGE_KEEP_LINES;
        change->name = text_format("%.4s%.2s%.2s", first + 6, first, first + 3);
        change->id = end_of(log, change->name);
        buf_add(&change->body, first, (size_t)(end - first));
        note_end(log, change);
    }
}

bool accounting_log_write(struct accounting_log *log, struct store *store, struct batch *batch)
{
    struct error err;
    if (log->kept >= MOST_KEPT ||
        clock_steady_ms() - log->tidied_ms >= (log->is_level ? TIDY_EVERY_MS : RETRY_EVERY_MS))
        tidy(log, store, batch);
    log->kept += batch->lines.size;
    keep_lines(log, batch);
    if (!store_write(store, batch)) {
        log->is_level = false;
        return false;
    }
    if (log->is_level && !put_all(log, batch, &err))
        fall_behind(log, &err);
    return true;
}

void accounting_log_settle(struct accounting_log *log, struct store *store)
{
    struct batch batch = {0};
    tidy(log, store, &batch);
    if (batch.count && !store_write(store, &batch))
        log->is_level = false;
    batch_free(&batch);
}

static void start_afresh(struct accounting_log *log)
{
    if (!log->mark)
        read_mark(log);
    log->is_level = false;
}

void accounting_log_open(struct accounting_log *log, struct store *store)
{
    start_afresh(log);
    accounting_log_settle(log, store);
}

void accounting_log_follow(struct accounting_log *log, struct store *store)
{
    struct batch unwritten = {0};
    start_afresh(log);
    tidy(log, store, &unwritten);
    batch_free(&unwritten);
}
