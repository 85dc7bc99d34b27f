#include "cli/slurm/job_draft_values.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>
#include <time.h>

#include "base/units.h"
#include "cli/shared/signals.h"
#include "cli/shared/submission.h"
#include "cli/slurm/job_draft.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/times.h"

enum { DEFAULT_WARNING_LEAD = 60 };

bool clear_flag(void *flag, const char *value, struct error *err)
{
    *(bool *)flag = false;
    return true;
}

bool set_no_kill(void *flag, const char *value, struct error *err)
{
    *(bool *)flag = !text_equal(value, "off") && !text_equal(value, "no");
    return true;
}

bool set_hold(void *holds, const char *value, struct error *err)
{
    *(unsigned *)holds = HOLD_USER;
    return true;
}

bool set_oversubscribe(void *draft, const char *value, struct error *err)
{
    struct demand *demand = &((struct job_draft *)draft)->request.job.demand;
    if (!demand->exclusive)
        draft_note_no_effect(draft, "--oversubscribe");
    demand->exclusive = false;
    return true;
}

/* A whole node keeps out other users' jobs too. The last few words are for the variable. */
bool set_exclusive(void *draft, const char *value, struct error *err)
{
    bool *exclusive = &((struct job_draft *)draft)->request.job.demand.exclusive;
    *exclusive = true;
    if (!value || strcasecmp(value, "exclusive") == 0)
        return true;
    if (strcasecmp(value, "user") == 0 || strcasecmp(value, "mcs") == 0 ||
        strcasecmp(value, "topo") == 0) {
        char *part = text_format("--exclusive's %s", value);
        draft_note_no_effect(draft, part);
        free(part);
        return true;
    }
    return boolean_parse(strcasecmp(value, "oversubscribe") == 0 ? "no" : value, exclusive) ||
           FAIL(err, ERR_USAGE, "Invalid --exclusive specification\ngive no value, or user");
}

bool set_host_file(void *hosts, const char *value, struct error *err)
{
    char *path = text_format("%s%s", strchr(value, '/') ? "" : "./", value);
    bool ok = set_hosts(hosts, path, err);
    free(path);
    return ok;
}

static bool set_date(int64_t *when, const char *option, const char *value, struct error *err)
{
    return date_parse(value, DATE_NEXT, when) ||
           FAIL_ABOUT(err, ERR_USAGE, AS_BARE,
                      "Invalid time specification (pos=0): %.80s\n"
                      "%s: error: Invalid %s specification",
                      value, program_invocation_short_name, option);
}

bool set_begin(void *when, const char *value, struct error *err)
{
    return set_date(when, "--begin", value, err);
}

bool set_deadline(void *when, const char *value, struct error *err)
{
    return set_date(when, "--deadline", value, err) &&
           (*(int64_t *)when > time(NULL) ||
            FAIL(err, ERR_BAD_VALUE,
                 BATCH_REFUSED "Requested time limit is invalid (missing or exceeds some limit)\n"
                               "the deadline has passed: give a later one"));
}

/* A job shows its priority less its nice value, so that is what is set. */
bool set_priority(void *job, const char *value, struct error *err)
{
    struct job *asked = job;
    int64_t priority = INT32_MAX;
    if (strcasecmp(value, "TOP") != 0 &&
        (!number_parse(value, &priority) || priority < 0 || priority > UINT32_MAX))
        return FAIL(err, ERR_USAGE, "Invalid --priority specification\ngive a number, or TOP");
    if (priority)
        asked->nice = USUAL_PRIORITY - MIN_OF(priority, INT32_MAX);
    else
        asked->holds |= HOLD_USER;
    return true;
}

bool check_wait_all_nodes(void *unused, const char *value, struct error *err)
{
    return text_equal(value, "0") || text_equal(value, "1") ||
           FAIL(err, ERR_USAGE, "Invalid --wait-all-nodes specification\ngive 0 or 1");
}

bool set_open_mode(void *mode, const char *value, struct error *err)
{
    *(enum open_mode *)mode = *value && strchr("aA", *value) ? OPEN_APPEND : OPEN_TRUNCATE;
    return (*value && strchr("aAtT", *value)) ||
           FAIL(err, ERR_USAGE, "Invalid --open-mode specification\ngive append or truncate");
}

/* [R][B]:SIGNAL[@SECONDS]. R is about reservations, and changes nothing for a job outside one. */
bool set_warning(void *target, const char *value, struct error *err)
{
    struct job *job = target;
    size_t flags = strspn(value, "BRbr");
    flags = value[flags] == ':' ? flags + 1 : 0;
    const char *at = strchrnul(value + flags, '@');
    char *name = mem_copy(value + flags, (size_t)(at - value) - flags);
    job->warning.scope = strcspn(value, "Bb") < flags ? SIGNAL_SCRIPT : SIGNAL_STEPS;
    job->warning_lead = DEFAULT_WARNING_LEAD;
    bool ok = signal_parse(name, &job->warning.number) && job->warning.number > 0 &&
              (!*at || (number_parse(at + 1, &job->warning_lead) && job->warning_lead >= 0));
    free(name);
    return ok || FAIL(err, ERR_USAGE,
                      "Invalid --signal specification\n'%.80s' is not [B:]SIGNAL[@SECONDS]", value);
}

static const struct {
    const char *name;
    int resource;
} limit_names[] = {
    {"AS", RLIMIT_AS},         {"CORE", RLIMIT_CORE},   {"CPU", RLIMIT_CPU},
    {"DATA", RLIMIT_DATA},     {"FSIZE", RLIMIT_FSIZE}, {"MEMLOCK", RLIMIT_MEMLOCK},
    {"NOFILE", RLIMIT_NOFILE}, {"NPROC", RLIMIT_NPROC}, {"RSS", RLIMIT_RSS},
    {"STACK", RLIMIT_STACK},
};

static bool add_limits(const char *name, struct process_limits *limits, struct error *err)
{
    bool all = strcasecmp(name, "ALL") == 0;
    bool is_known = all || strcasecmp(name, "NONE") == 0;
    name += strncasecmp(name, "RLIMIT_", strlen("RLIMIT_")) == 0 ? strlen("RLIMIT_") : 0;
    for (size_t i = 0; i < COUNT_OF(limit_names); i++) {
        bool is_named = strcasecmp(name, limit_names[i].name) == 0;
        if (is_named || (all && limit_names[i].resource != RLIMIT_MEMLOCK))
            submission_add_limit(limits, limit_names[i].resource);
        is_known |= is_named;
    }
    return is_known || FAIL(err, ERR_BAD_VALUE,
                            "Bad rlimit name: %.80s\ngive ALL, NONE, or some of AS, CORE, CPU, "
                            "DATA, FSIZE, MEMLOCK, NOFILE, NPROC, RSS and STACK",
                            name);
}

bool set_propagate(void *limits, const char *value, struct error *err)
{
    struct strings names = {0};
    bool ok = true;
    ((struct process_limits *)limits)->count = 0;
    strings_split(&names, text_or(value, "ALL"), ",");
    VEC_EACH (name, &names)
        ok = ok && add_limits(*name, limits, err);
    strings_free(&names);
    return ok;
}

bool set_immediate(void *seconds, const char *value, struct error *err)
{
    int64_t *wait = seconds;
    return (number_parse(text_or(value, "1"), wait) && *wait >= 0 && *wait <= INT32_MAX) ||
           FAIL(err, ERR_BAD_VALUE, "Invalid numeric value \"%.80s\" for immediate.", value);
}

static bool spread_over_nodes(struct job_draft *draft, const char *method)
{
    const char *size = text_equal(method, "plane") ? text_or(getenv("SLURM_DIST_PLANESIZE"), "")
                                                   : text_after(method, "plane=");
    draft->plane = 0;
    draft->distribution = size ? DISTRIBUTE_PLANE : DISTRIBUTE_BLOCK;
    if (size)
        return number_parse(size, &draft->plane) && draft->plane > 0 && draft->plane <= INT32_MAX;
    for (int i = 0; distribution_words[i]; i++)
        if (strcasecmp(method, distribution_words[i]) == 0)
            draft->distribution = (enum distribution)i;
    return text_equal(method, "*") ||
           strcasecmp(method, distribution_words[draft->distribution]) == 0;
}

/* Within a node a task always gets neighbouring CPUs, and tasks always spread over the nodes. */
static bool note_finer_method(struct job_draft *draft, const char *method)
{
    static const char *const usual[] = {"*", "block", "nopack"};
    static const char *const others[] = {"--distribution's cyclic", "--distribution's fcyclic",
                                         "--distribution's pack"};
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (strcasecmp(method, usual[i]) == 0)
            return true;
        if (strcasecmp(method, strchr(others[i], ' ') + 1) == 0) {
            draft_note_no_effect(draft, others[i]);
            return true;
        }
    }
    return false;
}

/* NODES[:SOCKETS[:CORES]][,Pack|NoPack]. */
bool set_distribution(void *draft, const char *value, struct error *err)
{
    struct strings methods = {0};
    strings_split(&methods, value, ":,");
    bool ok = methods.count && methods.count <= 4;
    VEC_EACH (method, &methods)
        ok = ok && ((method == methods.items && spread_over_nodes(draft, *method)) ||
                    note_finer_method(draft, *method));
    strings_free(&methods);
    return ok || FAIL(err, ERR_USAGE,
                      "Invalid --distribution specification\n"
                      "'%.80s' is not block, cyclic, plane=SIZE or arbitrary",
                      value);
}
