/* srun's programs: finding them, --bcast, and --multi-prog, whose file has a line for each program,
 * "TASKS PROGRAM [ARGUMENT...]". */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/ranges.h"
#include "cli/shared/submission.h"
#include "cli/slurm/sbcast_copy.h"
#include "cli/slurm/srun.h"
#include "command/report.h"

/* Splits a line at white space outside quotes, and moves `text` past it. A backslash before the end
 * of a line joins the next one on. False if a quote is left open. */
static bool split_line(const char **text, int *number, struct strings *words)
{
    struct buf word = {0};
    bool in_word = false;
    char quote = 0;
    const char *c = **text == '#' ? strchrnul(*text, '\n') : *text;
    for (; *c && *c != '\n'; c++) {
        if (*c == '\\' && c[1] == '\n') {
            c++;
            ++*number;
        } else if (!quote && strchr(" \t\r", *c)) {
            if (in_word)
                strings_give(words, buf_take(&word));
            in_word = false;
        } else if (*c == quote || (!quote && strchr("'\"", *c))) {
            quote = (char)(quote ? 0 : *c);
            in_word = true;
        } else {
            c += *c == '\\' && c[1] && quote != '\'';
            buf_add_char(&word, *c);
            in_word = true;
        }
    }
    if (in_word)
        strings_give(words, buf_take(&word));
    *text = c + (*c != '\0');
    return !quote;
}

/* The program of '*' has no tasks yet. */
static bool add_program(const struct strings *line, const struct strings *words,
                        struct step_programs *programs, struct error *err)
{
    struct step_program *program = objects_add(&step_program_schema, programs);
    struct ints tasks = {0};
    if (line->count < 2)
        return FAIL(err, ERR_BAD_VALUE, "give the tasks, then a program: 0-3 ./worker");
    bool ok = text_equal(line->items[0], "*") ||
              ranges_parse(line->items[0], MOST_STEP_TASKS, &tasks, err);
    spans_set(&program->tasks, &tasks);
    VEC_FREE(&tasks);
    for (size_t i = 1; i < line->count; i++)
        strings_add(&program->args, line->items[i]);
    for (size_t i = 1; i < words->count; i++)
        strings_add(&program->args, words->items[i]);
    return ok;
}

bool srun_read_programs(const struct strings *words, struct step_programs *programs,
                        struct error *err)
{
    const char *path = words->items[0];
    struct buf file = {0};
    bool ok = file_read(path, LIST_FILE_LIMIT, &file, err);
    int number = 0;
    for (const char *rest = buf_text(&file); ok && *rest;) {
        struct strings line = {0};
        number++;
        ok = (split_line(&rest, &number, &line) ||
              FAIL(err, ERR_BAD_VALUE, "a quote is not closed")) &&
             (!line.count || add_program(&line, words, programs, err));
        if (!ok)
            error_prefix(err, "Line %d of configuration file %.200s invalid\n", number, path);
        strings_free(&line);
    }
    buf_free(&file);
    return ok && (programs->count || FAIL(err, ERR_BAD_VALUE, "%.200s names no program", path));
}

static bool claim_tasks(const struct spans *set, bool *taken, int64_t tasks, struct error *err)
{
    VEC_EACH (span, set) {
        for (int64_t task = span->first; task <= span->last; task += span->step) {
            if (task >= tasks)
                return FAIL(err, ERR_BAD_VALUE,
                            "Invalid task id, %" PRId64 " >= ntasks\nthe step has only %" PRId64
                            ": give --ntasks",
                            task, tasks);
            if (taken[task])
                return FAIL(err, ERR_BAD_VALUE, "Duplicate record for task %" PRId64, task);
            taken[task] = true;
        }
    }
    return true;
}

bool srun_assign_programs(struct step_programs *programs, int64_t tasks, struct error *err)
{
    bool *taken = mem_alloc((size_t)tasks, sizeof *taken);
    struct step_program *others = NULL;
    bool ok = true;
    VEC_EACH (program, programs) {
        others = !others && !program->tasks.count ? program : others;
        ok = ok && claim_tasks(&program->tasks, taken, tasks, err);
    }
    for (int64_t task = 0; ok && programs->count && task < tasks; task++) {
        if (!taken[task] && others)
            spans_add(&others->tasks, task);
        else if (!taken[task])
            ok = FAIL(err, ERR_BAD_VALUE,
                      "Configuration file invalid, no record for task id %" PRId64
                      "\nadd a line for it, or one that starts with *",
                      task);
    }
    free(taken);
    return ok;
}

static char *program_in(const char *workdir, const char *folder, const char *name)
{
    char *place = path_absolute(workdir, folder);
    char *path = path_absolute(place, name);
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || access(path, X_OK) != 0)
        text_set(&path, NULL);
    free(place);
    return path;
}

/* It looks where a node will. NULL if there is none. */
static char *find_program(const struct job *job, const char *name)
{
    char *workdir = path_absolute(job->submit_dir, text_or(job->workdir, "."));
    struct strings folders = {0};
    char *found = NULL;
    if (!strchr(name, '/'))
        strings_split(&folders, text_or(getenv("PATH"), "/bin:/usr/bin"), ":");
    strings_add(&folders, ".");
    for (size_t i = 0; !found && i < folders.count; i++)
        found = program_in(workdir, folders.items[i], name);
    strings_free(&folders);
    free(workdir);
    return found;
}

static int test_program(const struct job *job, const char *name)
{
    char *found = find_program(job, name);
    int status = found ? GO_ON : 1;
    if (!found)
        report("srun: fatal: Can not execute %s\n"
               "srun: if only the nodes have it, unset SLURM_TEST_EXEC",
               name);
    free(found);
    return status;
}

int srun_broadcast(const struct srun *srun, const struct job *job, struct step_client *client)
{
    char **program = client->plan.context.args.items;
    if (!srun->bcast)
        return GO_ON;
    struct broadcast copy = {find_program(&srun->draft.request.job, *program), .force = true};
    if (!copy.source)
        return complain("cannot copy %s: this host has no such program", *program);
    char *usual = text_format("slurm_bcast_%" PRId64 ".%" PRId64, job->id, client->step.id);
    broadcast_aim(&copy, client->plan.workdir, *srun->bcast ? srun->bcast : usual);
    step_hosts(&client->step, &copy.hosts);
    int status = broadcast_send(&copy, job);
    text_set(program, copy.target);
    broadcast_free(&copy);
    free(usual);
    return status ? 1 : GO_ON;
}

int srun_test_programs(const struct srun *srun)
{
    const struct job *job = &srun->draft.request.job;
    int status = GO_ON;
    if (!getenv("SLURM_TEST_EXEC"))
        return GO_ON;
    if (!srun->multi_prog)
        return test_program(job, srun->draft.line.operands.items[0]);
    VEC_EACH (program, &srun->plan.programs)
        if (status == GO_ON && !strchr(program->args.items[0], '%'))
            status = test_program(job, program->args.items[0]);
    return status;
}
