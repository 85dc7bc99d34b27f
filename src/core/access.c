#include "core/access.h"

#include <string.h>
#include <strings.h>

#include "core/call.h"
#include "core/jobs.h"
#include "sched/account_tree.h"

static bool host_matches(const char *pattern, const char *host)
{
    if (*pattern != '*')
        return strcasecmp(pattern, host) == 0;
    size_t suffix = strlen(pattern + 1);
    size_t size = strlen(host);
    return size >= suffix && strcasecmp(host + size - suffix, pattern + 1) == 0;
}

static bool entry_matches(const char *entry, const struct identity *caller)
{
    const char *rest = *entry == '*' ? entry + 1 : text_after(entry, caller->user);
    return rest && (*rest == '\0' || (*rest == '@' && host_matches(rest + 1, caller->host)));
}

static bool group_matches(const char *entry, const struct identity *caller)
{
    return text_equal(entry, "*") || text_equal(entry, caller->group);
}

static bool origin_matches(const char *entry, const struct identity *caller)
{
    return host_matches(entry, caller->host);
}

static bool list_allows(const struct strings *list, const struct identity *caller,
                        bool (*matches)(const char *, const struct identity *))
{
    VEC_EACH (entry, list) {
        char sign = **entry;
        if (matches(*entry + (sign == '+' || sign == '-'), caller))
            return sign != '-';
    }
    return false;
}

static bool access_list_allows(const struct strings *list, const struct identity *caller)
{
    return list_allows(list, caller, entry_matches);
}

const char *access_refusing_list(const struct job_rules *rules, const struct identity *owner)
{
    if (rules->acl_user_enable && !access_list_allows(&rules->acl_users, owner))
        return "acl_users";
    if (rules->acl_group_enable && !list_allows(&rules->acl_groups, owner, group_matches))
        return "acl_groups";
    if (rules->acl_host_enable && !list_allows(&rules->acl_hosts, owner, origin_matches))
        return "acl_hosts";
    return NULL;
}

bool access_is_admin(const struct core *core, const struct identity *caller)
{
    return !caller->remote && (caller->uid == 0 || caller->uid == core->options.owner);
}

static bool entry_names_host(const char *entry, const struct identity *caller)
{
    return strchr(entry, '@') && entry_matches(entry, caller);
}

static enum role role_by_host(const struct settings *settings, const struct identity *caller)
{
    if (list_allows(&settings->managers, caller, entry_names_host))
        return ROLE_MANAGER;
    return list_allows(&settings->operators, caller, entry_names_host) ? ROLE_OPERATOR : ROLE_NONE;
}

enum role access_role(const struct core *core, const struct identity *caller)
{
    const struct settings *settings = &core->cluster.settings;
    if (caller->uid == UID_NODE_ROOT)
        return role_by_host(settings, caller);
    if (access_is_admin(core, caller) || access_list_allows(&settings->managers, caller))
        return ROLE_MANAGER;
    const struct person *person = person_at(core->cluster.accounts, text_or(caller->user, ""));
    enum admin_level level = person->def.admin_level;
    if (level == ADMIN_MANAGER)
        return ROLE_MANAGER;
    return level == ADMIN_OPERATOR || access_list_allows(&settings->operators, caller)
               ? ROLE_OPERATOR
               : ROLE_NONE;
}

static bool only_drains(const struct config_change *change, const char *node)
{
    bool only = change->verb == CONFIG_SET && change->kind == CONFIG_NODE;
    VEC_EACH (name, &change->names)
        only = only && text_equal(*name, node);
    VEC_EACH (edit, &change->edits)
        only = only && (text_equal(edit->name, "offline") || text_equal(edit->name, "halted") ||
                        text_equal(edit->name, "comment"));
    return only;
}

/* Such a job's own commands come from root on its nodes. */
bool access_runs_as_root_at(const struct job *job, const struct identity *caller)
{
    if (caller->uid != UID_NODE_ROOT || job->owner.uid != 0 || job->state != JOB_RUNNING)
        return false;
    VEC_EACH (part, &job->run.parts)
        if (!part->released && text_equal(part->node, caller->host))
            return true;
    return false;
}

static bool steps_in_roots_job(const struct core *core, const struct identity *caller,
                               const struct request *request)
{
    enum request_kind kind = request->kind;
    bool is_step =
        kind == REQUEST_START_STEP || kind == REQUEST_REJOIN_STEP || kind == REQUEST_SIGNAL_STEP;
    const struct live_job *job = is_step ? job_find(core, request->step.job) : NULL;
    return job && access_runs_as_root_at(&job->job, caller);
}

enum role access_role_for(const struct core *core, const struct identity *caller,
                          const struct request *request)
{
    enum role role = access_role(core, caller);
    if (caller->uid != UID_NODE_ROOT)
        return role;
    if (steps_in_roots_job(core, caller, request))
        return ROLE_MANAGER;
    bool drains = request->kind == REQUEST_CONFIGURE && only_drains(&request->change, caller->host);
    return drains ? MAX_OF(role, ROLE_OPERATOR) : role;
}

bool access_may_submit(const struct core *core, const struct identity *caller, struct error *err)
{
    const struct core_options *options = &core->options;
    if (caller->uid == UID_NODE_ROOT)
        return FAIL(err, ERR_BAD_USER,
                    "root on %s may not run jobs: submit as an ordinary user, or on the server's "
                    "host",
                    caller->host);
    if (options->is_system)
        return caller->uid != options->owner ||
               FAIL(err, ERR_BAD_USER,
                    "%s runs the server, and so may not run jobs: submit as another user",
                    caller->user);
    return options->owner == 0 || caller->uid == options->owner ||
           FAIL(err, ERR_BAD_USER,
                "this cluster was not started by root, so it runs only its owner's jobs");
}

bool access_may_be_agent(const struct core *core, const struct identity *caller)
{
    return caller->uid == core->options.owner || (core->options.is_system && caller->uid == 0);
}

bool access_may_ask(const struct identity *caller, enum role role, const struct request *request,
                    struct error *err)
{
    enum request_kind kind = request->kind;
    bool is_open = kind == REQUEST_RESERVE || kind == REQUEST_RESERVE_ALTER ||
                   kind == REQUEST_UNRESERVE || kind == REQUEST_CONFIGURE ||
                   kind == REQUEST_CONFIGURE_ACCOUNTS;
    return caller->uid != UID_NODE_ROOT || role != ROLE_NONE || !is_open ||
           FAIL(err, ERR_DENIED,
                "root on %s may only drain and resume its own node: do this on the server's "
                "host, or add root@%s to managers",
                caller->host, caller->host);
}

enum role access_to_job(enum role role, const struct identity *caller, const struct job *job)
{
    return role == ROLE_NONE && caller->uid == job->owner.uid ? ROLE_OWNER : role;
}

struct job access_view(const struct job *job, enum role role)
{
    struct job view = *job;
    if (role != ROLE_NONE)
        return view;
    ATTR_EACH (attr, &job_schema)
        if (attr->flags & ATTR_PRIVATE)
            attr_init(attr, &view);
    /* What it printed. A shallow copy cannot take that out of its earlier runs. */
    view.run.output = NULL;
    if (job->capture)
        view.earlier_runs = (struct runs){0};
    return view;
}

bool access_coordinates(const struct call *call, const struct job *job)
{
    const struct accounts *accounts = call->core->cluster.accounts;
    return call->caller->uid != UID_NODE_ROOT &&
           member_is_coordinated(entry_find(&accounts->members, job->account), call->caller->user);
}

bool access_may_see(const struct call *call, const struct job *job)
{
    return call->core->cluster.settings.query_other_jobs ||
           access_to_job(call->role, call->caller, job) != ROLE_NONE ||
           access_coordinates(call, job) || access_runs_as_root_at(job, call->caller);
}
