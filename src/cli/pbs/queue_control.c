/* qstart, qstop, qenable and qdisable: each sets one switch of the queues that are named. */

#include <string.h>

#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/qmgr_show.h"
#include "cli/pbs/usage.h"
#include "cli/shared/client.h"

#define USAGE "[queue][@server]..."

const struct manual qstart_manual = {USAGE, "Lets queues start their jobs.", "qstart workq"};
const struct manual qstop_manual = {
    USAGE, "Keeps queues from starting jobs. They still accept them, and running jobs run on.",
    "qstop workq"};
const struct manual qenable_manual = {USAGE, "Lets queues accept jobs.", "qenable workq"};
const struct manual qdisable_manual = {
    USAGE, "Keeps queues from accepting jobs. Those that they have still run.",
    "qdisable @default"};

/* A server alone means all its queues. */
static int set_one(const char *destination, const char *attribute, const char *value,
                   const struct reply *cluster)
{
    struct request request;
    struct reply reply;
    const char *at = strchrnul(destination, '@');
    request_init(&request, REQUEST_CONFIGURE);
    object_init(&reply_schema, &reply);
    request.change.kind = CONFIG_QUEUE;
    edits_add(&request.change.edits, attribute, EDIT_SET, value);
    if (*destination == '@')
        config_names(CONFIG_QUEUE, cluster, &request.change.names);
    else
        strings_give(&request.change.names, mem_copy(destination, (size_t)(at - destination)));
    bool ok = server_check(*at ? at + 1 : "default", cluster->server, &reply.error) &&
              client_call(&request, &reply);
    int status = ok ? 0 : pbs_report(&reply.error, destination);
    request_free(&request);
    reply_free(&reply);
    return status;
}

static int set_all(const struct strings *destinations, const char *attribute, const char *value)
{
    struct reply cluster;
    bool answered = client_list_cluster(false, &cluster);
    int status = answered ? 0 : pbs_report(&cluster.error, NULL);
    for (size_t i = 0; answered && i < destinations->count; i++) {
        int result = set_one(destinations->items[i], attribute, value, &cluster);
        status = result ? result : status;
    }
    reply_free(&cluster);
    return status;
}

static int control(const struct manual *manual, const char *attribute, const char *value, int argc,
                   char **argv)
{
    const struct syntax syntax = {manual, OPTIONS_ANYWHERE, EXIT_USAGE};
    struct command_line line = {0};
    int status;
    if (usage_scan(&syntax, argc, argv, &line, &status))
        status = line.operands.count ? set_all(&line.operands, attribute, value)
                                     : usage_fail(&syntax, "name a queue, or @default for all");
    command_line_free(&line);
    return status;
}

int qstart_main(int argc, char **argv)
{
    return control(&qstart_manual, "started", "True", argc, argv);
}

int qstop_main(int argc, char **argv)
{
    return control(&qstop_manual, "started", "False", argc, argv);
}

int qenable_main(int argc, char **argv)
{
    return control(&qenable_manual, "enabled", "True", argc, argv);
}

int qdisable_main(int argc, char **argv)
{
    return control(&qdisable_manual, "enabled", "False", argc, argv);
}
