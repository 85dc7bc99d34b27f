/* Gathering changes, asking whether to make them, and sending them. */

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/shared/client.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sacctmgr.h"
#include "command/report.h"

enum { SECONDS_TO_DECIDE = 30 };

static const struct schema *change_schema(void)
{
    return schema_find(&request_schema, "change")->schema;
}

struct config_change *proposal_add(struct proposal *proposal, enum config_verb verb,
                                   enum config_kind kind, const char *name)
{
    struct config_change *change = objects_add(change_schema(), &proposal->changes);
    change->verb = verb;
    change->kind = kind;
    strings_add(&change->names, name);
    return change;
}

bool settings_edits(const struct settings_list *settings, unsigned owners, struct edits *edits,
                    struct error *err)
{
    VEC_EACH (setting, settings)
        if (setting->term->owners & owners && !setting_edits(setting, edits, err))
            return false;
    return true;
}

static bool is_approved(void)
{
    struct pollfd input = {STDIN_FILENO, POLLIN};
    char answer[80] = "";
    printf("Would you like to commit changes? (You have %d seconds to decide)\n(N/y): ",
           SECONDS_TO_DECIDE);
    fflush(stdout);
    bool answered = poll(&input, 1, 1000 * SECONDS_TO_DECIDE) > 0 &&
                    fgets(answer, sizeof answer, stdin) != NULL;
    if (!answered || !isatty(STDIN_FILENO))
        putchar('\n');
    return *answer == 'y' || *answer == 'Y';
}

static bool send_changes(const struct proposal *proposal, bool dry_run, struct reply *reply)
{
    struct request request;
    request_init(&request, REQUEST_CONFIGURE_ACCOUNTS);
    request.changes = proposal->changes;
    request.dry_run = dry_run;
    bool ok = client_call(&request, reply);
    request.changes = (struct config_changes){0};
    request_free(&request);
    return ok;
}

static void print_summary(const struct proposal *proposal)
{
    struct strings lines = {0};
    struct buf safe = {0};
    strings_split(&lines, buf_text(&proposal->summary), "\n");
    VEC_EACH (line, &lines) {
        buf_add_printable(&safe, *line);
        buf_add_text(&safe, **line ? "\n" : "");
    }
    fputs(buf_text(&safe), stdout);
    buf_free(&safe);
    strings_free(&lines);
}

bool proposal_commit(const struct wish *wish, struct proposal *proposal, struct reply *reply)
{
    bool asks = !wish->options->immediate;
    if (!send_changes(proposal, asks, reply))
        return false;
    if (asks || !wish->options->quiet)
        print_summary(proposal);
    if (!asks)
        return true;
    if (!is_approved()) {
        puts(" Changes Discarded");
        return true;
    }
    reply_free(reply);
    return send_changes(proposal, false, reply);
}

static bool is_held_by(const struct config_change *change, const struct job *job)
{
    const char *name = change->names.items[0];
    char *association = association_name(text_or(job->account, ""), job->owner.user);
    bool held = change->kind == CONFIG_QOS ? text_equal(name, job->qos)
                : change->kind == CONFIG_USER
                    ? text_equal(name, job->owner.user)
                    : text_equal(name, job->account) || text_equal(name, association);
    free(association);
    return held;
}

struct obstacles {
    const struct config_change *deletion;
    bool any;
};

static void report_if_active(void *state, const struct job *job, const struct reply *reply)
{
    struct obstacles *obstacles = state;
    if (job->state == JOB_FINISHED || !is_held_by(obstacles->deletion, job))
        return;
    if (!obstacles->any)
        report(" Error with request: Job(s) active, cancel job(s) before remove");
    report("  JobID = %-10" PRId64 " C = %-10s A = %-10s U = %-9s", job->id, cluster_name(reply),
           text_or(job->account, ""), job->owner.user);
    obstacles->any = true;
}

/* False if no job stands in the way of the deletion. */
static bool report_active_jobs(const struct config_change *change)
{
    struct obstacles obstacles = {change};
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_LIST_JOBS);
    client_each_job(&request, report_if_active, &obstacles, &reply);
    request_free(&request);
    reply_free(&reply);
    return obstacles.any;
}

int proposal_settle(const struct wish *wish, struct proposal *proposal, const char *doing)
{
    static const char *const plurals[ENTITIES] = {
        "accounts", "associations", "cluster", "coordinators", "QOS", "TRES", "users"};
    struct reply reply;
    VEC_EACH (setting, &wish->set)
        if (setting->term->form == FORM_NO_EFFECT)
            report("sacctmgr: warning: %s has no effect in Berth: %s", setting->term->name,
                   setting->term->help);
    bool ok = proposal_commit(wish, proposal, &reply);
    const struct error *err = &reply.error;
    bool busy = err->code == ERR_BUSY && (size_t)reply.failed_change < proposal->changes.count;
    if (err->code == ERR_UNKNOWN_QOS && *err->subject)
        complain("You gave a bad qos '%s'.", err->subject);
    if (!ok && !(busy && report_active_jobs(&proposal->changes.items[reply.failed_change])))
        report(" Problem %s %s: %s%s%s%s", doing, plurals[wish->entity],
               err->code == ERR_DENIED || err->code == ERR_READ_ONLY ? "Access/permission denied\n "
                                                                     : "",
               text_or(reply.object, ""), reply.object ? ": " : "", err->text);
    reply_free(&reply);
    return !ok;
}

void proposal_free(struct proposal *proposal)
{
    VEC_EACH (change, &proposal->changes)
        object_free(change_schema(), change);
    VEC_FREE(&proposal->changes);
    buf_free(&proposal->summary);
}
