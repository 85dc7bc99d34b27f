/* The checks that `berth doctor` makes from what the server says. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/berth/doctor.h"
#include "cli/berth/hook.h"
#include "cli/berth/token.h"
#include "cli/shared/client.h"

enum { MOST_SKEW = 5, SLOW_HOOK_MS = 500, RECENT = 24 * 3600 };

void check_scheduling(struct exam *exam)
{
    const struct settings *settings = &exam->cluster->settings;
    if (!settings->scheduling)
        exam_find(exam, SEVERITY_FAULT, "qmgr -c 'set server scheduling = true'",
                  "it is off, so no job starts");
    if (exam->cluster->nodes.count == 0)
        exam_find(exam, SEVERITY_FAULT, "Start an agent: see 'berth help berthd agent'.",
                  "the cluster has no nodes");
    if (!settings->default_queue)
        exam_find(exam, SEVERITY_WARNING, "qmgr -c 'set server default_queue = NAME'",
                  "there is no default queue, so each job must name one");
    VEC_EACH (queue, &exam->cluster->queues)
        if (!queue->started && !queue->reservation && queue->tally.queued)
            exam_find(exam, SEVERITY_WARNING, "Let it run them with qstart.",
                      "queue %s is stopped, and has jobs waiting", queue->name);
}

void check_state(struct exam *exam, const struct node *node)
{
    if (node_is_down(node))
        exam_find(exam, SEVERITY_FAULT,
                  "Start its agent, or read the agent's log. 'berth up' restarts a local one.",
                  "down: %s", text_or(node_ailment(node), "its agent has not connected"));
    else if (node->offline)
        exam_find(exam, node->drainer ? SEVERITY_WARNING : SEVERITY_NOTE,
                  "Once it is fit for jobs, return it with 'pbsnodes -r'.", "offline: %s",
                  text_or(node->comment, "no reason was given"));
}

void check_cgroups(struct exam *exam, const struct node *node)
{
    const unsigned wanted = ABILITY_MEMORY_LIMIT | ABILITY_CPU_SET | ABILITY_CGROUP_KILL;
    const struct host_facts *facts = &node->facts;
    if (facts->login || !facts->containment)
        return;
    if ((facts->abilities & wanted) != wanted)
        exam_find(exam, SEVERITY_WARNING,
                  "Run the agent as root in a cgroup of its own, as berth-agent.service does.",
                  "jobs can exceed their memory or CPUs (%s)", facts->containment);
    if (node->devices.count && !(facts->abilities & ABILITY_DEVICES))
        exam_find(exam, SEVERITY_WARNING, "Run the agent as root, with cgroups.",
                  "a job can open another's GPUs");
}

void check_clock(struct exam *exam, const struct node *node)
{
    int64_t skew = node->seen.clock_skew;
    if (!node_is_down(node) && (skew > MOST_SKEW || skew < -MOST_SKEW))
        exam_find(exam, SEVERITY_WARNING,
                  "Run chrony or systemd-timesyncd. Berth copes, but jobs that compare files' "
                  "dates may not.",
                  "its clock is %" PRIu64 " s %s the server's",
                  skew > 0 ? (uint64_t)skew : -(uint64_t)skew, skew > 0 ? "ahead of" : "behind");
}

void check_disk(struct exam *exam, const struct node *node)
{
    if (!node_is_down(node) && node->seen.free_disk && node->seen.free_disk < LITTLE_DISK)
        exam_find(exam, SEVERITY_WARNING, "Free some space there, for jobs' scripts and results.",
                  "its state folder's disk has under 1 GiB free");
}

void check_version(struct exam *exam, const struct node *node)
{
    const char *version = exam->cluster->settings.version;
    if (!node_is_down(node) && node->facts.version && !text_equal(node->facts.version, version))
        exam_find(exam, SEVERITY_NOTE, "Upgrade the older, and restart it. Jobs run on.",
                  "its agent is %s, and the server is %s", node->facts.version, version);
}

/* The server renews each halfway through its life. */
static void check_credential(struct exam *exam, const struct credential *host, int64_t now)
{
    exam->node = host->name;
    if (host->expires <= now)
        exam_find(exam, SEVERITY_WARNING, "Start its agent with a new token, from 'berth token'.",
                  "its certificate has expired");
    else if (host->expires - now < exam->cluster->settings.certificate_lifetime / 4)
        exam_find(exam, SEVERITY_WARNING, "Start its agent, and the server will renew it.",
                  "its certificate will soon expire");
}

void check_certificates(struct exam *exam)
{
    struct reply reply;
    if (!trust_call(&(struct trust_request){TRUST_LIST}, &reply))
        exam->skipped = "only a manager may see them";
    VEC_EACH (token, &reply.trust.tokens)
        if (!token->names && token->expires > reply.now + 7 * RECENT)
            exam_find(exam, SEVERITY_WARNING,
                      "Revoke it with 'berth token --revoke', and make one with --names.",
                      "token %" PRId64 " lets a host join under any name for over a week",
                      token->id);
    VEC_EACH (host, &reply.trust.credentials)
        if (!host->revoked)
            check_credential(exam, host, reply.now);
    exam->node = NULL;
    reply_free(&reply);
}

/* A traceback ends with its cause. */
static void report_failure(struct exam *exam, const struct hook_stat *stat)
{
    struct strings lines = {0};
    strings_split(&lines, text_or(stat->failure, ""), "\n");
    strings_remove(&lines, "");
    char *remedy = text_format(
        "See 'berth hook stats %s'; mend it, and try it with 'berth hook test'.", stat->hook);
    exam_find(exam, SEVERITY_WARNING, remedy, "%s has failed at %s in the last day: %s", stat->hook,
              hook_event_words[stat->event], lines.count ? lines.items[lines.count - 1] : "");
    free(remedy);
    strings_free(&lines);
}

void check_hooks(struct exam *exam)
{
    struct reply reply;
    if (!hook_list(NULL, &reply))
        exam->skipped = "only root or the cluster's owner may see them";
    VEC_EACH (hook, &reply.hook.hooks)
        if (hook->enabled && (!hook->event || !hook->script.hash))
            exam_find(exam, SEVERITY_WARNING, "Set its event and import its script, with qmgr.",
                      "%s never runs: it has no %s", hook->name, hook->event ? "script" : "event");
    VEC_EACH (stat, &reply.hook.stats) {
        int64_t mean_ms = stat->total_micros / 1000 / MAX_OF(stat->calls, 1);
        if (stat->failed_at > reply.now - RECENT)
            report_failure(exam, stat);
        else if (stat->event == HOOK_QUEUEJOB && mean_ms > SLOW_HOOK_MS)
            exam_find(exam, SEVERITY_NOTE, "Each submit waits for it, so keep slow work out of it.",
                      "%s takes %" PRId64 " ms on average", stat->hook, mean_ms);
    }
    reply_free(&reply);
}
