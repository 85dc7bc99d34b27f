#include "cli/pbs/job_options.h"

#include <ctype.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/ranges.h"
#include "base/units.h"
#include "cli/pbs/checkpoint.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/extra_attributes.h"
#include "cli/pbs/output_path.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/select.h"
#include "cli/pbs/usage.h"
#include "cli/pbs/values.h"
#include "cli/shared/array_list.h"
#include "model/mail.h"
#include "model/value.h"

#define FIXED "that is fixed when the job is submitted: submit it again"

static bool set_word(void *field, const char *value, struct error *err)
{
    text_set(field, value);
    return *value || FAIL(err, ERR_USAGE, "the value is empty");
}

static bool set_name(void *field, const char *value, struct error *err)
{
    value += *value == '='; /* PSI/J writes -N="name" */
    for (const char *c = value; *c; c++)
        if (*c == ' ' || *c == '/' || iscntrl((unsigned char)*c))
            return FAIL(err, ERR_USAGE,
                        "a name cannot hold a space, a slash or a control character: use _ or -");
    return set_word(field, value, err);
}

static bool set_begin(void *field, const char *value, struct error *err)
{
    return pbs_date_parse(value, time(NULL), field, err);
}

static bool set_attribute(struct job *job, const char *name, const char *value, struct error *err)
{
    const struct attr *attr = schema_find(&job_schema, name);
    int64_t number;
    if (!scalar_parse(attr, value, &number, err))
        return FAIL(err, ERR_USAGE, "%s", err->text);
    attr_set_number(attr, job, number);
    return true;
}

static bool set_join(void *job, const char *value, struct error *err)
{
    return set_attribute(job, "join", value, err);
}

static bool set_priority(void *job, const char *value, struct error *err)
{
    return set_attribute(job, "priority", value, err);
}

static bool set_rerunnable(void *field, const char *value, struct error *err)
{
    return boolean_parse(value, field) || FAIL(err, ERR_USAGE, "give y or n");
}

static bool set_mail_events(void *target, const char *value, struct error *err)
{
    struct job *job = target;
    if (!mail_parse(value, &job->mail_events, err))
        return false;
    pairs_set(&job->spellings, "Mail_Points", value);
    return true;
}

static bool set_mail_users(void *target, const char *value, struct error *err)
{
    struct job *job = target;
    strings_remove(&job->no_effect, "-M");
    if (!mail_list_is_plain(value))
        no_effect_add(&job->no_effect, "-M", NULL);
    return set_word(&job->mail_users, value, err);
}

static bool set_checkpoint(void *job, const char *value, struct error *err)
{
    return checkpoint_parse(value, job, err);
}

static bool set_keep(void *target, const char *value, struct error *err)
{
    struct draft *draft = target;
    if (!text_equal(value, "n") && (!*value || value[strspn(value, "oed")]))
        return FAIL(err, ERR_USAGE, "give any of o (output), e (error) and d (direct), or n");
    pairs_set(&draft->job.spellings, "Keep_Files", value);
    return set_word(&draft->keep, value, err);
}

static bool add_resources(void *asked, const char *value, struct error *err)
{
    return resource_list_add(asked, value, err);
}

static bool add_words(void *list, const char *value, struct error *err)
{
    return list_split(value, " \t", list, err);
}

static bool add_variables(void *list, const char *value, struct error *err)
{
    return list_split(value, ",", list, err);
}

static bool set_destination(void *target, const char *value, struct error *err)
{
    struct draft *draft = target;
    const char *at = strchrnul(value, '@');
    text_give(&draft->job.queue, at > value ? mem_copy(value, (size_t)(at - value)) : NULL);
    text_set(&draft->server, *at ? at + 1 : NULL);
    return *value || FAIL(err, ERR_USAGE, "name a queue: qstat -Q lists them");
}

static bool set_shell(void *target, const char *value, struct error *err)
{
    struct draft *draft = target;
    bool varies;
    text_give(&draft->context->shell, per_host_choose(value, &varies));
    if (varies)
        no_effect_add(&draft->job.no_effect, "-S", "path@host");
    pairs_set(&draft->job.spellings, "Shell_Path_List", value);
    return *draft->context->shell == '/' || FAIL(err, ERR_USAGE, "give the shell's whole path");
}

static bool set_removal(void *target, const char *value, struct error *err)
{
    struct draft *draft = target;
    bool none = text_equal(value, "n");
    if (!none && (!*value || value[strspn(value, "oe")]))
        return FAIL(err, ERR_USAGE, "give any of o (output) and e (error)");
    draft->context->discard_output = strchr(value, 'o');
    draft->context->discard_error = strchr(value, 'e');
    pairs_set(&draft->job.spellings, "Remove_Files", none ? NULL : value);
    return true;
}

static bool set_arguments(void *target, const char *value, struct error *err)
{
    struct draft *draft = target;
    strings_free(&draft->context->args);
    return add_words(&draft->context->args, value, err);
}

static bool check_user(void *target, const char *value, struct error *err)
{
    const struct draft *draft = target;
    const struct passwd *self = draft->context ? getpwuid(getuid()) : NULL;
    const char *owner = self ? self->pw_name : text_or(draft->job.owner.user, "");
    bool varies;
    char *user = per_host_choose(value, &varies);
    bool ok = !varies && text_equal(user, owner);
    free(user);
    return ok || FAIL(err, ERR_BAD_USER, "a job runs as the user who submits it: remove -u");
}

static bool hold(void *holds, const char *value, struct error *err)
{
    *(unsigned *)holds = HOLD_USER;
    return true;
}

static bool set_holds(void *target, const char *value, struct error *err)
{
    struct draft *draft = target;
    return holds_parse(value, &draft->job.holds, err);
}

/* INDICES[%LIMIT] */
static bool set_task_list(void *target, const char *value, struct error *err)
{
    struct job *job = target;
    struct ints tasks = {0};
    const char *limit = strchrnul(value, '%');
    if (*limit && (!number_parse(limit + 1, &job->array_limit) || job->array_limit < 1))
        return FAIL(err, ERR_USAGE, "after %% give the most tasks that may run at once");
    text_give(&job->array_indices, mem_copy(value, (size_t)(limit - value)));
    bool ok = array_list_fits(job->array_indices, err) &&
              ranges_parse(job->array_indices, MOST_ARRAY_TASKS, &tasks, err);
    if (!ok)
        err->code = err->code == ERR_TOO_LARGE ? ERR_ARRAY_TOO_LARGE : ERR_USAGE;
    VEC_FREE(&tasks);
    return ok;
}

static bool set_task_range(void *target, const char *value, struct error *err)
{
    struct draft *draft = target;
    const char *c = value;
    int64_t first;
    int64_t last;
    if (!number_scan(&c, &first) || *c++ != '-' || !number_scan(&c, &last) || last <= first ||
        strchr(c, ','))
        return FAIL(err, ERR_USAGE,
                    "give FIRST-LAST[:STEP][%%LIMIT] with LAST above FIRST; -t takes any list");
    draft->must_be_rerunnable = true;
    return set_task_list(&draft->job, value, err);
}

#define REFUSED(takes, why) NULL, takes, OPTION_REFUSED(why)
#define SO_ANYWAY(takes) NULL, takes, option_already_so, 0
#define ON(field, function) NULL, OPTION_VALUE, function, offsetof(struct draft, field)
#define ON_DRAFT(function) NULL, OPTION_VALUE, function, 0
#define FLAG(field) NULL, OPTION_SETS_FLAG(struct draft, field), NULL

// clang-format off
#define COMMON_OPTIONS \
    {'N', ON(job.name, set_name), "solver", "the job's name"}, \
    {'l', ON(resources, add_resources), "select=2:ncpus=4:mem=8gb,walltime=01:00:00", \
     "resources, for chunks and for the whole job"}, \
    {'o', ON(output, set_word), "run.out", "the file or folder for standard output"}, \
    {'e', ON(error, set_word), "run.err", "the file or folder for standard error"}, \
    {'j', ON(job, set_join), "oe", "join the streams in the output (oe) or error (eo) file"}, \
    {'k', ON_DRAFT(set_keep), "oe", "write these streams in the home folder, unless d is given"}, \
    {'a', ON(job.begin, set_begin), "12312359", "start no sooner: [[[[CC]YY]MM]DD]hhmm[.SS]"}, \
    {'p', ON(job, set_priority), "10", "priority, from -1024 to 1023"}, \
    {'r', ON(job.rerunnable, set_rerunnable), "n", "whether the job may be run again"}, \
    {'A', ON(job.account, set_word), "physics", "the account"}, \
    {'P', ON(job.project, set_word), "survey", "the project"}, \
    {'m', ON(job, set_mail_events), "abe", "mail on abort, begin and end; with j, for each task"}, \
    {'M', ON(job, set_mail_users), "ada@example.org", "whom to mail, if not the owner"}, \
    {'W', ON_DRAFT(extra_attributes_set), "depend=afterok:12", \
     "other attributes, such as block, group_list, umask, sandbox, stagein and stageout"}, \
    {'c', ON(job, set_checkpoint), "w=30", \
     "checkpoint never (n), when preempted (u), or also by minutes of CPU (c=) or walltime (w=)", \
     .note = "a bare c or w is 60 minutes; Torque's none, enabled, periodic and interval= work too; " \
             "s, shutdown, depth= and dir= have no effect, since jobs outlive the server"}, \
    {'n', FLAG(job.demand.exclusive), "share no node with another job"}, \
    {'u', ON_DRAFT(check_user), "ada", "the user, who must be the one that submits it"}
// clang-format on

static const struct option_def qsub_defs[] = {
    COMMON_OPTIONS,
    {'q', ON_DRAFT(set_destination), "workq", "the queue"},
    {'h', NULL, OPTION_FLAG, hold, offsetof(struct draft, job.holds), NULL, "hold it until qrls"},
    {'J', ON_DRAFT(set_task_range), "1-100:2%10", "an array: FIRST-LAST[:STEP][%LIMIT]"},
    {'t', ON(job, set_task_list), "1,5-9%2", "an array, from any list of indices"},
    {'v', ON(variables, add_variables), "SIZE=10,LANG", "variables for the job"},
    {'V', FLAG(export_all), "give the job all of this shell's variables"},
    {'S', ON_DRAFT(set_shell), "/bin/bash", "the login shell",
     .note =
         "of a list with hosts, the path with no host, or else the first, serves on every node"},
    {'F', ON_DRAFT(set_arguments), "'in.dat 10'", "arguments for the script"},
    {'d', ON(folder, set_word), "/scratch/run", "start in this folder, not the home folder"},
    {'w', ON(folder, set_word), "/scratch/run", "the same as -d"},
    {'R', ON_DRAFT(set_removal), "oe", "remove these streams' files if the job succeeds"},
    {'C', ON_DRAFT(option_already_so), "'#PBS'", "what starts a directive", "PBS_DPREFIX"},
    {'z', FLAG(quiet), "do not print the job's id"},
    {'f', SO_ANYWAY(OPTION_FLAG), NULL, "leave no process behind, which qsub never does"},
    {'I', FLAG(interactive), "run a shell, or the command, on this terminal"},
    {'x', SO_ANYWAY(OPTION_FLAG), NULL, "with -I: the operands are a command, as after --"},
    {'b', NULL, OPTION_VALUE,
     OPTION_NO_EFFECT("BERTH_RETRY_SECONDS is how long it waits for a server that is away")},
    {'K', NULL, OPTION_VALUE,
     OPTION_NO_EFFECT("the queue's kill_delay is the time from TERM to KILL")},
    {'X',
     REFUSED(OPTION_FLAG, "X11 is not forwarded: leave out -X, and use ssh -X to the job's node")},
    {'G', REFUSED(OPTION_FLAG, "it is for Windows: use -I alone")},
    {'D',
     REFUSED(OPTION_VALUE, "a job cannot change its root folder: run a container from the script")},
    {'L', REFUSED(OPTION_VALUE, "Torque's NUMA requests are not read: use -l select or -l nodes")},
    {'T', REFUSED(OPTION_VALUE, "a job cannot name a prologue: call it from the script")},
};
const struct option_table qsub_options = OPTION_TABLE(qsub_defs);

static const struct option_def qalter_defs[] = {
    COMMON_OPTIONS,
    {'h', ON_DRAFT(set_holds), "u", "the job's holds: any of u, o and s, or n"},
    {'t', SO_ANYWAY(OPTION_VALUE), "1-5%2", "only these tasks; after %, the most that run at once"},
    {'R', REFUSED(OPTION_VALUE, FIXED)},
    {'S', REFUSED(OPTION_VALUE, FIXED)},
    {'v', REFUSED(OPTION_VALUE, FIXED)},
    {'q', REFUSED(OPTION_VALUE, "qmove gives a job another queue")},
};
const struct option_table qalter_options = OPTION_TABLE(qalter_defs);

static void set_path(struct draft *draft, enum stream stream, const char *folder)
{
    struct job *job = &draft->job;
    char **path = stream == STREAM_OUTPUT ? &job->output_path : &job->error_path;
    const char *given = stream == STREAM_OUTPUT ? draft->output : draft->error;
    const char *keep = text_or(draft->keep, "");
    const struct passwd *owner = NULL;
    if (strchr(keep, stream == STREAM_OUTPUT ? 'o' : 'e') && !strchr(keep, 'd') && !given)
        owner = getpwuid(draft->context ? getuid() : (uid_t)job->owner.uid);
    if (owner || given || (!*path && draft->context))
        text_give(path, output_path_make(job, stream, given, owner ? owner->pw_dir : folder));
    if (owner || given)
        text_give(stream == STREAM_OUTPUT ? &job->output_host : &job->error_host,
                  owner ? text_copy("localhost") : output_path_host(given));
}

void draft_set_paths(struct draft *draft, const char *folder)
{
    set_path(draft, STREAM_OUTPUT, folder);
    set_path(draft, STREAM_ERROR, folder);
}

void draft_free(struct draft *draft)
{
    object_free(&job_schema, &draft->job);
    strings_free(&draft->resources);
    strings_free(&draft->variables);
    strings_free(&draft->depend_servers);
    free(draft->output);
    free(draft->error);
    free(draft->keep);
    free(draft->server);
    free(draft->folder);
    free(draft->group);
}
