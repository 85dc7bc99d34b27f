/* pbs_rsub: makes a reservation, or with --hosts, maintenance. */

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/reservation.h"
#include "cli/shared/client.h"
#include "command/report.h"

const struct manual pbs_rsub_manual = {
    "[OPTION...] -l resource_list\n[OPTION...] --hosts host... [--except host...]\n[OPTION...] "
    "--job job_identifier",
    "Reserves resources for a time, or hosts for maintenance. Give two of -R, -E and -D.\nJobs run "
    "in a reservation when they are sent to its queue, whose name is the first part of its id.",
    "pbs_rsub -R 0900 -D 02:00:00 -l select=2:ncpus=4\npbs_rsub -R 2030-01-02T08:00 -D 04:00:00 "
    "--hosts node[1-4]",
    &rsub_options,
    .common = "R E D l N U r hosts job dry-run",
    .topics =
        (const struct topic[]){
            {"Variables",
             .rows =
                 (const struct entry[]){
                     {"PBS_TZID", "the time zone of -r; without it, that of the command"}, {0}}},
            {0}},
    .differences =
        (const char *const[]){"The answer is CONFIRMED or DENIED at once, never UNCONFIRMED, since "
                              "the scheduler is part of the server. Without -I, DENIED exits 1.",
                              "-r needs no PBS_TZID, and takes any rule that ends, since the "
                              "host's zone and libical serve.",
                              "Reservations are numbered apart from jobs.",
                              "A test job in maintenance waits for CPUs that a running job still "
                              "has, since no node is ever overbooked.",
                              "Standard error names the jobs and reservations that maintenance "
                              "hits, so that none is a surprise.",
                              NULL},
};
static const struct syntax syntax = {&pbs_rsub_manual, OPTIONS_ANYWHERE, EXIT_USAGE};

/* PBS_TZID, or else the zone of this command. NULL leaves it to the server. */
static char *find_zone(void)
{
    const char *named = getenv("PBS_TZID");
    const char *own = getenv("TZ");
    char link[PATH_MAX] = "";
    if (named && *named)
        return text_copy(named);
    if (own)
        own += *own == ':';
    else if (readlink("/etc/localtime", link, sizeof link - 1) > 0)
        own = link;
    if (!own)
        return NULL;
    const char *in_path = strstr(own, "zoneinfo/");
    if (in_path)
        return text_copy(strchr(in_path, '/') + 1);
    return text_copy(!*own || text_equal(own, "UTC0") ? "UTC" : own == link ? NULL : own);
}

/* The words after --hosts are hosts, and those after --except are not, wherever the other options
 * stand. So each stretch of the line is scanned by itself. */
static bool read_line(struct reservation_draft *draft, int argc, char **argv, int *status)
{
    struct strings stray = {0};
    struct strings *words = &stray;
    bool ok = true;
    for (int from = 0, to = 1; ok && from < argc; from = to++) {
        struct command_line line = {0};
        while (to < argc && !text_equal(argv[to], "--hosts") && !text_equal(argv[to], "--except"))
            to++;
        if (from)
            words = text_equal(argv[from], "--hosts") ? &draft->hosts : &draft->except;
        ok = usage_parse(&syntax, to - from, argv + from, draft, &line, status);
        VEC_EACH (operand, &line.operands)
            strings_add(words, *operand);
        draft->names_hosts |= words == &draft->hosts || draft->hosts.count;
        command_line_free(&line);
    }
    if (ok && (argc == 1 || stray.count)) {
        *status = usage_fail(&syntax, stray.count ? "hosts must follow --hosts" : NULL);
        ok = false;
    }
    strings_free(&stray);
    return ok;
}

/* NULL if the options go together. */
static const char *conflict(const struct reservation_draft *draft)
{
    if (!draft->names_hosts)
        return draft->except.count || draft->request.reservation.running
                   ? "--except and --running need --hosts"
                   : NULL;
    if (draft->resources.count)
        return "can't use -l with --hosts";
    if (draft->waits)
        return "can't use -I with --hosts";
    return draft->hosts.count ? NULL : "missing host(s)";
}

static bool needs_nodes(const struct strings *words)
{
    VEC_EACH (word, words)
        if (strchr(*word, '='))
            return true;
    return false;
}

static bool complete(struct reservation_draft *draft, struct error *err)
{
    struct reservation *reservation = &draft->request.reservation;
    bool with_nodes = needs_nodes(&draft->hosts) || needs_nodes(&draft->except);
    struct reply cluster;
    object_init(&reply_schema, &cluster);
    if (reservation->rule)
        reservation->zone = find_zone();
    bool ok = !(with_nodes || draft->server) || client_list_cluster(with_nodes, &cluster);
    *err = cluster.error;
    ok = ok && (!draft->server || server_check(draft->server, cluster.server, err)) &&
         (draft->names_hosts
              ? reservation_set_hosts(reservation, &draft->hosts, &draft->except, &cluster, err)
              : reservation_draft_resources(draft, NULL, err));
    reply_free(&cluster);
    return ok;
}

static int submit(struct reservation_draft *draft)
{
    struct request *request = &draft->request;
    struct reply reply;
    bool ok = client_call(request, &reply);
    if (reply.job_id && (ok || reply.error.code == ERR_NO_ROOM))
        printf("%c%" PRId64 ".%s %s\n", reservation_letter(&request->reservation), reply.job_id,
               reply.server, ok ? "CONFIRMED" : "DENIED");
    int status = reservation_conclude(draft, &reply);
    reply_free(&reply);
    return status;
}

static int run(struct reservation_draft *draft)
{
    struct error err;
    const char *mistake = conflict(draft);
    if (!mistake && !complete(draft, &err)) {
        if (err.code != ERR_USAGE)
            return reservation_report(&err, NULL);
        mistake = err.text;
    }
    if (mistake) {
        report("pbs_rsub: %s", mistake);
        return usage_fail(&syntax, NULL);
    }
    report_no_effect("pbs_rsub", &draft->no_effect);
    return submit(draft);
}

int pbs_rsub_main(int argc, char **argv)
{
    struct reservation_draft draft = {0};
    int status;
    request_init(&draft.request, REQUEST_RESERVE);
    if (read_line(&draft, argc, argv, &status))
        status = run(&draft);
    reservation_draft_free(&draft);
    return status;
}
