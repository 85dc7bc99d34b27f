/* `berth wait JOB...`. */

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/berth/commands.h"
#include "cli/berth/events.h"
#include "cli/berth/job_name.h"
#include "cli/berth/option_values.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"
#include "cli/shared/patience.h"

enum { EXIT_JOB_FAILED = 1, EXIT_UNKNOWN = 2, EXIT_LATE = 124 };

struct choices {
    int64_t timeout;
    bool quiet;
    bool json;
};

static const struct option_def options[] = {
    {'t', "timeout", OPTION_VALUE, option_set_span, offsetof(struct choices, timeout), "30m",
     "give up after this long"},
    {'q', "quiet", OPTION_SETS_FLAG(struct choices, quiet), .help = "do not say how each ended"},
    {0, "json", OPTION_SETS_FLAG(struct choices, json), .help = "say it as JSON, at the end"},
};

const struct manual berth_wait_manual = {
    .usage = "[--timeout TIME] [--quiet] [--json] JOB...",
    .about = "Waits until the jobs have finished, without polling. It exits with 0 if all "
             "succeeded, 1 if any did not, 2 if it cannot tell, and 124 at the timeout.\n"
             "An array has finished once all its tasks have. A job that is requeued has not. The "
             "wait outlasts a restart of the server.",
    .example = "berth wait $(sbatch --parsable job.sh) && echo done",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static void on_alarm(int number)
{
    static const char late[] = "berth: the time is up, and not every job has finished\n";
    (void)!write(STDERR_FILENO, late, sizeof late - 1);
    _exit(EXIT_LATE);
}

/* A mistake in the last should not come to light only when the first has finished. */
static bool check_all(const struct strings *words, struct error *err)
{
    bool ok = words->count || FAIL(err, ERR_USAGE, "name the jobs, as in: berth wait 12 13");
    VEC_EACH (word, words) {
        struct reply reply;
        int64_t id;
        if (!ok || !job_name_resolve(*word, &id, err))
            return false;
        ok = client_get_job(id, &reply);
        *err = reply.error;
        reply_free(&reply);
    }
    return ok;
}

static void tell(const char *word, int64_t id, const struct run *run, const struct choices *choices,
                 json_t *results)
{
    if (choices->json) {
        json_array_append_new(
            results, json_pack("{so sI ss so sI}", "job", json_from_text(word), "id",
                               (json_int_t)id, "outcome", outcome_words[run->outcome], "exit_code",
                               run->has_status ? json_integer(run->exit_code) : json_null(),
                               "exit_signal", (json_int_t)run->exit_signal));
    } else if (!choices->quiet) {
        printf("%s %s", word, outcome_words[run->outcome]);
        if (run->has_status && run->outcome != OUTCOME_COMPLETED)
            printf(", %s %" PRId64, run->exit_signal ? "signal" : "exit",
                   run->exit_signal ? run->exit_signal : run->exit_code);
        putchar('\n');
        fflush(stdout);
    }
}

/* Returns an exit status. */
static int await(const char *word, const struct choices *choices, json_t *results)
{
    static const struct run never_ran = {.outcome = OUTCOME_CANCELLED};
    struct reply reply;
    int64_t id = 0;
    int status = EXIT_JOB_FAILED;
    object_init(&reply_schema, &reply);
    if (events_await_task(word, &id, &reply.error) && client_wait_job(id, &reply)) {
        const struct run *run = &reply.jobs.items->run;
        tell(word, id, run, choices, results);
        status = run->outcome == OUTCOME_COMPLETED ? 0 : EXIT_JOB_FAILED;
    } else if (reply.error.code == ERR_JOB_FINISHED) {
        tell(word, id, &never_ran, choices, results);
    } else {
        berth_fail(&reply.error);
        status = EXIT_UNKNOWN;
    }
    reply_free(&reply);
    return status;
}

int berth_wait(int argc, char **argv)
{
    struct choices choices = {0};
    struct strings words = {0};
    struct error err;
    berth_parse(&berth_wait_manual, argc, argv, &choices, &words);
    signal(SIGALRM, on_alarm);
    alarm((unsigned)MIN_OF(choices.timeout, INT32_MAX));
    json_t *results = json_array();
    int status = check_all(&words, &err) ? 0 : EXIT_UNKNOWN;
    if (status)
        berth_fail(&err);
    patience_extend();
    for (size_t i = 0; i < words.count && status != EXIT_UNKNOWN; i++) {
        int own = await(words.items[i], &choices, results);
        status = MAX_OF(status, own);
    }
    alarm(0);
    if (choices.json && status != EXIT_UNKNOWN)
        json_print(json_pack("{sO}", "jobs", results));
    json_decref(results);
    strings_free(&words);
    return status;
}
