/* qstart, qstop, qenable and qdisable: each sets one switch of the queues that are named. */

#include <string.h>

#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/qmgr_show.h"
#include "cli/pbs/usage.h"
#include "cli/shared/client.h"

static const struct option_table no_options;
static const struct syntax syntax = {"[queue][@server]...", &no_options, OPTIONS_ANYWHERE,
                                     EXIT_USAGE};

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

static int control(const char *attribute, const char *value, int argc, char **argv)
{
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
    return control("started", "True", argc, argv);
}

int qstop_main(int argc, char **argv)
{
    return control("started", "False", argc, argv);
}

int qenable_main(int argc, char **argv)
{
    return control("enabled", "True", argc, argv);
}

int qdisable_main(int argc, char **argv)
{
    return control("enabled", "False", argc, argv);
}
