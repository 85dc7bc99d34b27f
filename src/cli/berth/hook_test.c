/* `berth hook test`: the server runs a hook on an event that is made up, and applies nothing. */

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "cli/berth/hook.h"
#include "cli/berth/job_name.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"
#include "model/codec.h"
#include "model/value.h"

enum { EXIT_NOT_ACCEPTED = 3 };

struct test {
    char *event;
    char *job;
    char *script;
    struct strings resources;
    bool json;
};

static const struct option_def options[] = {
    {'e', "event", OPTION_SETS_TEXT(struct test, event), "queuejob",
     "the event; else the hook's first"},
    {'j', "job", OPTION_SETS_TEXT(struct test, job), "12",
     "a real job, waiting, running or finished; else a sample"},
    {'l', "resource", OPTION_SETS_LIST(struct test, resources), "walltime=1:00:00",
     "give the sample a walltime, or one of the site's resources"},
    {'s', "script", OPTION_SETS_TEXT(struct test, script), "new.py",
     "run this file in place of the hook's script"},
    {0, "json", OPTION_SETS_FLAG(struct test, json), .help = "print the result as JSON"},
};

const struct manual berth_hook_test_manual = {
    .usage = "[NAME] [--event EVENT] [--job ID] [--script FILE] [--json]",
    .about = "Runs a hook on the server's host, even if it is disabled, and shows its verdict and "
             "changes. Nothing is applied to the cluster, but whatever else the script does, it "
             "does. The exit status is 3 if the hook does not accept.",
    .example = "berth hook test check_walltime --job 12",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

/* Without a stored hook to say, a name that ends in .py means Python. */
static bool choose_script(const struct test *test, const struct hook *stored,
                          struct hook_request *asked, struct error *err)
{
    if (!test->script)
        return stored || FAIL(err, ERR_USAGE, "name a hook, or give --script");
    if (text_equal(strrchr(test->script, '.'), ".py"))
        asked->kind = HOOK_PYTHON;
    else
        asked->kind = stored && stored->script.hash ? stored->kind : HOOK_EXECUTABLE;
    return file_read(test->script, HOOK_FILE_LIMIT, &asked->file.bytes, err);
}

static bool choose_event(const struct test *test, const struct hook *stored,
                         struct hook_request *asked, struct error *err)
{
    int64_t event = stored && stored->event ? __builtin_ctz(stored->event) : HOOK_QUEUEJOB;
    bool ok = !test->event ||
              scalar_parse(schema_find(&hook_request_schema, "event"), test->event, &event, err);
    asked->event = (enum hook_event)event;
    return ok;
}

static bool give_resource(const char *pair, const struct resource_defs *defs, struct job *job,
                          struct error *err)
{
    const char *equals = strchr(pair, '=');
    if (!equals)
        return FAIL(err, ERR_USAGE, "write '%.80s' as NAME=VALUE", pair);
    char *name = mem_copy(pair, (size_t)(equals - pair));
    const struct resource_def *def = resource_def_named(defs, name);
    struct resource value = {0};
    bool ok;
    if (text_equal(name, "walltime")) {
        ok = scalar_parse(schema_find(&job_schema, name), equals + 1, &job->walltime, err);
    } else if (!def || def->built_in) {
        ok = FAIL(err, ERR_USAGE,
                  "a sample cannot have %.80s: submit a job with 'qsub -h', and give --job", name);
    } else if ((ok = resource_parse(def, equals + 1, &value, err))) {
        resources_put(&job->demand.resources, value);
    }
    free(name);
    return ok;
}

/* One CPU for the caller, as it would be at that event. */
static bool make_sample(const struct test *test, struct request *request, struct error *err)
{
    const struct passwd *user = getpwuid(geteuid());
    const struct group *group = getgrgid(getegid());
    struct job *job = &request->job;
    struct context context;
    struct reply cluster;
    bool ok = client_list_cluster(true, &cluster);
    if (!ok)
        *err = cluster.error;
    job->id = 1;
    job->name = text_copy("sample");
    job->owner =
        (struct identity){geteuid(), getegid(), text_copy(user ? user->pw_name : "root"),
                          text_copy(group ? group->gr_name : "root"), text_copy(cluster.server)};
    job->submitted = cluster.now;
    if (request->hook.event != HOOK_QUEUEJOB)
        job->queue = text_copy(cluster.settings.default_queue);
    struct chunk *chunk = objects_add(&chunk_schema, &job->demand.chunks);
    chunk->count = 1;
    chunk->cpus = request->hook.event == HOOK_QUEUEJOB ? UNSET : 1;
    VEC_EACH (pair, &test->resources)
        ok = ok && give_resource(*pair, &cluster.resources, job, err);
    object_init(&context_schema, &context);
    strings_add(&context.args, "/bin/true");
    codec_encode(&context_schema, &context, 0, &request->files.context);
    object_free(&context_schema, &context);
    reply_free(&cluster);
    return ok;
}

static bool take_job(const char *name, struct request *request, struct error *err)
{
    struct reply listing;
    struct reply files;
    struct context context;
    int64_t id;
    if (!job_name_resolve(name, &id, err))
        return false;
    bool ok = client_get_job(id, &listing);
    if (ok) {
        object_copy(&job_schema, &request->job, listing.jobs.items);
        if (client_read_files(id, &files, &context))
            codec_encode(&context_schema, &context, 0, &request->files.context);
        object_free(&context_schema, &context);
        reply_free(&files);
    } else {
        *err = listing.error;
    }
    reply_free(&listing);
    return ok;
}

static void print_text(const struct hook_result *result)
{
    printf("%s hook %s: %s in %.2f ms\n", hook_event_words[result->event], result->hook,
           hook_ending_words[result->ending], (double)result->elapsed_us / 1000);
    hook_print_lines("Message: ", text_or(result->message, ""));
    hook_print_lines("  ", text_or(result->detail, ""));
    VEC_EACH (line, &result->log)
        hook_print_lines("Log: ", *line);
    VEC_EACH (line, &result->summary)
        hook_print_lines("Change: ", *line);
    VEC_EACH (name, &result->missing) {
        char *advice = text_format(MISSING_FLAG_ADVICE, *name, *name);
        hook_print_lines("Note: ", advice);
        free(advice);
    }
    puts(result->summary.count ? "Nothing was applied." : "No changes.");
}

static void print_json(const struct hook_result *result)
{
    static const char *const names[][2] = {
        {"hook", "hook"},
        {"event", "event"},
        {"ending", "verdict"},
        {"message", "message"},
        {"detail", "detail"},
        {"log", "log"},
        {"summary", "changes"},
        {"missing", "lacking_flag_m"},
        {"elapsed_us", "elapsed_us"},
    };
    json_t *whole = json_from_object(&hook_result_schema, result);
    json_t *shown = json_object();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        json_object_set(shown, names[i][1], json_object_get(whole, names[i][0]));
    json_decref(whole);
    json_print(shown);
}

static bool describe(const struct test *test, const struct strings *names, struct request *request,
                     struct error *err)
{
    struct hook_request *asked = &request->hook;
    struct reply listing;
    if (names->count > 1)
        return FAIL(err, ERR_USAGE, "name one hook");
    if (test->job && test->resources.count)
        return FAIL(err, ERR_USAGE, "--resource is for the sample: leave out that or --job");
    asked->verb = HOOK_TEST;
    asked->name = text_copy(names->count ? names->items[0] : NULL);
    bool ok = hook_list(asked->name, &listing);
    if (!ok)
        *err = listing.error;
    const struct hook *stored = asked->name ? listing.hook.hooks.items : NULL;
    ok = ok && choose_script(test, stored, asked, err) && choose_event(test, stored, asked, err) &&
         (test->job ? take_job(test->job, request, err) : make_sample(test, request, err));
    reply_free(&listing);
    return ok;
}

int berth_hook_test(int argc, char **argv)
{
    struct test test = {0};
    struct strings names = {0};
    struct request request;
    struct reply reply;
    int status = EXIT_NOT_ACCEPTED;
    berth_parse(&berth_hook_test_manual, argc, argv, &test, &names);
    request_init(&request, REQUEST_READ_HOOKS);
    object_init(&reply_schema, &reply);
    if (!describe(&test, &names, &request, &reply.error) || !client_call(&request, &reply))
        status = berth_fail(&reply.error);
    VEC_EACH (result, &reply.hook.results) {
        (test.json ? print_json : print_text)(result);
        status = result->ending == ENDING_ACCEPTED ? 0 : status;
    }
    free(test.event);
    free(test.job);
    free(test.script);
    strings_free(&test.resources);
    strings_free(&names);
    request_free(&request);
    reply_free(&reply);
    return status;
}
