/* `berth logs JOB`: a job's output, from its file if that is here, and else from its first node. */

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hostlist.h"
#include "cli/berth/commands.h"
#include "cli/berth/events.h"
#include "cli/berth/job_name.h"
#include "cli/berth/logs_far.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"
#include "cli/shared/patience.h"
#include "command/report.h"
#include "model/pattern.h"

enum { SHORTEST_PAUSE_MS = 20, LONGEST_PAUSE_MS = 500, CLOCK_SLACK = 2, PIECE = 65536 };

struct reader {
    bool follow;
    bool error;
    bool json;

    int64_t id;
    char *path;
    char *shown; /* the path, for messages */
    struct strings unshared;
    int64_t run;
    int64_t offset;     /* in the file, as it is or will be once delivered */
    int64_t run_offset; /* of that, what has come from the node in this run */
    bool is_here;       /* this run writes to a file that is here */
    bool far_ended;     /* the node has sent all that this run wrote */
    bool was_cut;       /* the job may be ending, so look again even with no --follow */
    struct buf line;    /* for JSON: one that has not ended */
};

static const struct option_def options[] = {
    {'f', "follow", OPTION_SETS_FLAG(struct reader, follow),
     .help = "wait for it to start, and print until it finishes"},
    {'e', "error", OPTION_SETS_FLAG(struct reader, error), .help = "its standard error instead"},
    {0, "json", OPTION_SETS_FLAG(struct reader, json), .help = "print a line of JSON for each"},
};

const struct manual berth_logs_manual = {
    .usage = "[--follow] [--error] [--json] JOB",
    .about =
        "Prints a job's standard output, wherever it goes.\n"
        "If this host does not have the file while the job runs, it is read on the job's first "
        "node, by a step named berth-logs that reserves nothing. A finished job has no node to "
        "ask, so its file must be here. Root reads it with the rights of the job's owner.",
    .example = "berth logs -f 12",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static void print_line(struct reader *reader)
{
    json_print_line(json_pack("{sI so}", "job", (json_int_t)reader->id, "line",
                              json_from_text(buf_text(&reader->line))));
    buf_clear(&reader->line);
}

static bool print(struct reader *reader, const char *bytes, size_t size, struct error *err)
{
    for (size_t i = 0; reader->json && i < size; i++) {
        if (bytes[i] != '\n' && bytes[i])
            buf_add_char(&reader->line, bytes[i]);
        if (bytes[i] == '\n' || reader->line.size >= 16 * PIECE)
            print_line(reader);
    }
    reader->offset += (int64_t)size;
    if (reader->json ? fflush(stdout) == 0 : fd_write_all(STDOUT_FILENO, bytes, size))
        return true;
    /* A step's client ignores SIGPIPE, but a reader that has had enough is no error. */
    if (errno == EPIPE && signal(SIGPIPE, SIG_DFL) != SIG_ERR)
        raise(SIGPIPE);
    return FAIL_ERRNO(err, "cannot write");
}

static bool print_rest(struct reader *reader, int fd, struct error *err)
{
    char bytes[PIECE];
    ssize_t size;
    while ((size = read(fd, bytes, sizeof bytes)) > 0)
        if (!print(reader, bytes, (size_t)size, err))
            return false;
    return size == 0 || errno == EAGAIN || FAIL_ERRNO(err, "cannot read %.300s", reader->shown);
}

static bool take_from_node(void *context, int fd, struct error *err)
{
    struct reader *reader = context;
    int64_t before = reader->offset;
    bool ok = print_rest(reader, fd, err);
    reader->run_offset += reader->offset - before;
    return ok;
}

static bool streams_are_apart(const struct job *job)
{
    return job->join == JOIN_NONE && job->error_path &&
           !text_equal(job->error_path, job->output_path);
}

static bool appends(const struct job *job)
{
    return job->open_mode == OPEN_APPEND ||
           (job->open_mode == OPEN_TRUNCATE_ONCE && job->run.number > 1);
}

static void begin_run(struct reader *reader, const struct job *job, const char *server)
{
    bool is_error = job->join == JOIN_TO_ERROR || (reader->error && streams_are_apart(job));
    struct buf path = {0};
    pattern_expand(text_or(is_error ? job->error_path : job->output_path, "/dev/null"), job, server,
                   &path);
    if (!appends(job) || !text_equal(buf_text(&path), reader->path))
        reader->offset = 0;
    text_give(&reader->path, buf_take(&path));
    buf_add_printable(&path, reader->path);
    text_give(&reader->shown, buf_take(&path));
    reader->run = job->run.number;
    reader->run_offset = 0;
    reader->is_here = reader->far_ended = false;
}

/* The owner chose the path and may have made it a link, so root opens it with the owner's rights.
 */
static int open_output(const char *path, const struct identity *owner)
{
    const int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    if (geteuid() != 0 || owner->uid == 0)
        return open(path, flags);
    if (initgroups(text_or(owner->user, ""), (gid_t)owner->gid) != 0)
        return -1;
    setfsgid((gid_t)owner->gid);
    setfsuid((uid_t)owner->uid);
    int fd = open(path, flags);
    setfsuid(0);
    setfsgid(getegid());
    return fd;
}

/* A file that is older than the run is some other job's, unless the run is to append to it. */
static bool read_here(struct reader *reader, const struct job *job, struct error *err)
{
    struct stat file = {0};
    int fd = open_output(reader->path, &job->owner);
    if (fd < 0)
        return (errno != EACCES && errno != EPERM) ||
               FAIL_ERRNO(err, "cannot read %.300s", reader->shown);
    bool ok =
        (fstat(fd, &file) == 0 && S_ISREG(file.st_mode)) ||
        FAIL(err, ERR_BAD_VALUE, "its output goes to %.300s, which keeps none", reader->shown);
    bool is_spooled = job->state != JOB_FINISHED &&
                      hostlist_sorted_has(&reader->unshared, job->run.parts.items[0].node);
    if (reader->is_here && file.st_size < reader->offset)
        reader->offset = 0;
    reader->is_here |= !is_spooled && (file.st_mtime + CLOCK_SLACK >= job->run.started ||
                                       (job->state == JOB_FINISHED && appends(job)));
    if (ok && (reader->is_here || appends(job)) && lseek(fd, reader->offset, SEEK_SET) >= 0)
        ok = print_rest(reader, fd, err);
    close(fd);
    return ok;
}

static bool read_there(struct reader *reader, const struct job *job, struct error *err)
{
    struct far_reading reading = {
        job,
        reader->path,
        reader->error && streams_are_apart(job),
        reader->offset,
        reader->run_offset,
        reader->follow,
        take_from_node,
        reader,
    };
    reader->far_ended = far_read(&reading, err);
    reader->was_cut = !reader->far_ended && err->code == ERR_JOB_FINISHED;
    if (reader->far_ended || reader->was_cut || (reader->follow && err->code == ERR_NO_ROOM))
        return true;
    error_prefix(err, "its output is not on this host, and cannot be read on %s: ",
                 job->run.parts.items[0].node);
    return false;
}

static bool explain_absence(const struct reader *reader, const struct job *job, struct error *err)
{
    const char *node = job->run.parts.items[0].node;
    if (reader->run_offset)
        report("berth: if any last lines are missing, they are in %s on %s", reader->shown, node);
    return reader->run_offset ||
           FAIL(err, ERR_BAD_VALUE,
                "this host does not have the job's %.300s, and a job that has ended has no node to "
                "ask: unless it was removed, it is on %s, or on %s where the job came from",
                reader->shown, node, text_or(job->owner.host, "the host"));
}

static bool read_run(struct reader *reader, const struct job *job, const char *server,
                     struct error *err)
{
    if (job->run.number != reader->run)
        begin_run(reader, job, server);
    if (!read_here(reader, job, err))
        return false;
    if (reader->is_here || reader->far_ended)
        return true;
    if (job->state == JOB_RUNNING)
        return read_there(reader, job, err);
    reader->was_cut = job->state == JOB_ENDING;
    return reader->was_cut || explain_absence(reader, job, err);
}

static bool check_has_output(const struct job *job, struct error *err)
{
    if (job_is_array(job))
        return FAIL(err, ERR_IS_ARRAY,
                    "name one of the array's tasks that has started, as in %" PRId64 "_%" PRId64,
                    job->id, job->array.all.items[0].first);
    return !job->no_script ||
           FAIL(err, ERR_BAD_VALUE,
                "it has no script, so its output goes to the command that made it");
}

/* Prints what is new, of the last run that got as far as its script. */
static bool look(struct reader *reader, const struct reply *reply, struct error *err)
{
    struct job job = *reply->jobs.items;
    bool is_over = job.state == JOB_FINISHED;
    if (!check_has_output(&job, err))
        return false;
    if (job.capture && is_over)
        return print(reader, text_or(job.run.output, ""), strlen(text_or(job.run.output, "")), err);
    if (!job.run.pid && job.earlier_runs.count && (is_over || !reader->follow)) {
        job.run = job.earlier_runs.items[job.earlier_runs.count - 1];
        job.state = JOB_FINISHED;
    }
    if (!job.capture && job.run.parts.count && (job.run.pid || job.run.has_status))
        return read_run(reader, &job, reply->server, err);
    if (is_over)
        return FAIL(err, ERR_JOB_STATE,
                    "it ended without running its script: see 'berth why %" PRId64 "'", job.id);
    return reader->follow || FAIL(err, ERR_JOB_STATE, "it has no output yet: wait for it with -f");
}

/* A file on a shared file system gives no notice of a write, so it has to be looked at. */
static bool read_all(struct reader *reader, struct error *err)
{
    int64_t after = UNSET;
    for (int pause = SHORTEST_PAUSE_MS;; pause = MIN_OF(2 * pause, LONGEST_PAUSE_MS)) {
        struct reply reply;
        int64_t before = reader->offset;
        reader->was_cut = false;
        bool ok = client_get_job(reader->id, &reply);
        *err = reply.error;
        ok = ok && look(reader, &reply, err);
        enum job_state state = ok ? reply.jobs.items->state : JOB_FINISHED;
        reply_free(&reply);
        if (state == JOB_FINISHED || !(reader->follow || reader->was_cut))
            return ok;
        if (state == JOB_PENDING && !events_await(reader->id, &after, err))
            return false;
        if (state == JOB_PENDING || reader->offset != before)
            pause = SHORTEST_PAUSE_MS;
        poll(NULL, 0, pause);
    }
}

static bool find_unshared(struct strings *nodes, struct error *err)
{
    struct reply reply;
    bool ok = client_list_cluster(false, &reply);
    *nodes = reply.settings.unshared_names;
    reply.settings.unshared_names = (struct strings){0};
    *err = reply.error;
    reply_free(&reply);
    return ok;
}

int berth_logs(int argc, char **argv)
{
    struct reader reader = {0};
    struct strings words = {0};
    struct error err;
    berth_parse(&berth_logs_manual, argc, argv, &reader, &words);
    bool ok =
        (words.count == 1 || FAIL(&err, ERR_USAGE, "name one job, as in: berth logs -f 12")) &&
        find_unshared(&reader.unshared, &err);
    if (reader.follow)
        patience_extend();
    ok = ok &&
         (reader.follow ? events_await_task : job_name_resolve)(words.items[0], &reader.id, &err) &&
         read_all(&reader, &err);
    if (reader.line.size)
        print_line(&reader);
    buf_free(&reader.line);
    free(reader.path);
    free(reader.shown);
    strings_free(&reader.unshared);
    strings_free(&words);
    return ok ? 0 : berth_fail(&err);
}
