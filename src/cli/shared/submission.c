#include "cli/shared/submission.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/shared/client.h"
#include "command/report.h"
#include "model/codec.h"

enum { SHOWN_LINE_LIMIT = 4096, SHOWN_WORD_LIMIT = 1024 };

static int64_t limit_value(rlim_t value)
{
    return value > INT64_MAX ? UNSET : (int64_t)value;
}

void submission_add_limit(struct process_limits *limits, int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        *VEC_ADD(limits) = (struct process_limit){resource, limit_value(limit.rlim_cur),
                                                  limit_value(limit.rlim_max)};
}

/* Locked memory is left out: a job gets all that its node allows. */
static void capture_limits(struct process_limits *limits)
{
    static const int resources[] = {
        RLIMIT_AS,     RLIMIT_CORE,  RLIMIT_CPU, RLIMIT_DATA,  RLIMIT_FSIZE,
        RLIMIT_NOFILE, RLIMIT_NPROC, RLIMIT_RSS, RLIMIT_STACK,
    };
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        submission_add_limit(limits, resources[i]);
}

static char *join_arguments(char *const *words)
{
    struct buf line = {0};
    for (; *words; words++) {
        buf_separate(&line, " ");
        size_t size = strlen(*words);
        bool is_long = size > SHOWN_WORD_LIMIT;
        buf_add(&line, *words, is_long ? MIN_OF(strcspn(*words, "=") + 1, SHOWN_WORD_LIMIT) : size);
        buf_add_text(&line, is_long ? "..." : "");
    }
    if (line.size > SHOWN_LINE_LIMIT) {
        buf_resize(&line, SHOWN_LINE_LIMIT);
        buf_add_text(&line, "...");
    }
    return buf_take(&line);
}

void submission_context(struct context *context)
{
    object_init(&context_schema, context);
    context->umask = umask(0);
    umask((mode_t)context->umask);
    capture_limits(&context->limits);
}

void submission_add_variables(struct context *context)
{
    for (char **pair = environ; *pair; pair++)
        if (strchr(*pair, '='))
            strings_add(&context->env, *pair);
}

bool submission_start(struct request *request, struct context *context, enum dialect dialect,
                      char *const *argv, struct error *err)
{
    struct job *job = &request->job;
    request_init(request, REQUEST_SUBMIT);
    submission_context(context);
    job->dialect = dialect;
    job->submit_line = argv[1] ? join_arguments(argv + 1) : NULL;
    objects_add(&chunk_schema, &job->demand.chunks);
    job->submit_dir = get_current_dir_name();
    return job->submit_dir || FAIL_ERRNO(err, "change to a folder that exists; this one is gone");
}

bool submission_send(struct request *request, const struct context *context, struct reply *reply)
{
    if (request->files.script.size > SCRIPT_LIMIT) {
        object_init(&reply_schema, reply);
        return FAIL(&reply->error, ERR_TOO_LARGE,
                    "the script is larger than the limit of %d MiB: move its data to a file",
                    SCRIPT_LIMIT >> 20);
    }
    buf_clear(&request->files.context);
    codec_encode(&context_schema, context, 0, &request->files.context);
    return client_call(request, reply);
}

void submission_warn(const char *program, const struct strings *no_effect)
{
    if (isatty(STDERR_FILENO))
        report_no_effect(program, no_effect);
}

char *path_absolute(const char *folder, const char *path)
{
    if (path[0] == '/')
        return text_copy(path);
    while (text_after(path, "./"))
        path += 2;
    if (*path == '\0' || text_equal(path, "."))
        return text_copy(folder);
    return text_format("%s/%s", text_equal(folder, "/") ? "" : folder, path);
}
