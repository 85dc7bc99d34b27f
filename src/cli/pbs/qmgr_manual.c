#include "cli/pbs/commands.h"
#include "cli/pbs/qmgr.h"
#include "cli/pbs/qmgr_edits.h"

#define FLAG(field) NULL, OPTION_SETS_FLAG(struct qmgr, field), NULL

static const struct option_def defs[] = {
    {'c', NULL, OPTION_SETS_TEXT(struct qmgr, command), "'print server'",
     "run this, not standard input"},
    {'a', FLAG(abort), "stop at the first error, with exit status 1"},
    {'e', FLAG(echo), "echo each line"},
    {'n', FLAG(check_only), "check the syntax, and change nothing"},
    {'z', FLAG(silent), "print no errors"},
};
static const struct option_table options = OPTION_TABLE(defs);

const struct manual qmgr_manual = {
    "[-a] [-c command] [-e] [-n] [-z] [server]",
    "Configures the cluster, by statements from -c or from standard input: create, delete, set, "
    "unset, list or print, then server, queue, node, resource, sched, account, user, qos or hook, "
    "then names and attributes.\nWithout -a, a stream goes on after an error and exits 0. A value "
    "that quotes cannot hold is written $'it\\x27s'.\nHooks also take: import or export hook NAME "
    "application/x-python default FILE.",
    "qmgr -c 'set queue workq resources_max.walltime=12:00:00'\nqmgr -c 'print server' > "
    "site.qmgr\nqmgr -a < site.qmgr",
    &options,
    .topics =
        (const struct topic[]){
            {"Attributes",
             "Queues and the server also take the limits max_run, max_queued and their kin.",
             .list = edit_describe_native},
            {"Other attributes of PBS and Torque",
             "One with no effect gets a warning. One that is refused is still taken with a value "
             "that turns it off.",
             .list = edit_describe_foreign},
            {0}},
    .differences =
        (const char *const[]){
            "print server includes accounts, nodes and the scheduler, a stream may create what "
            "exists, and there is no line about open servers, so that the saved text loads as it "
            "is.",
            "print node has only what was set, since each agent declares its own CPUs and memory.",
            "A resource is counted as soon as it is created, since there is no sched_config to add "
            "it to.",
            "create node takes a name that does not resolve, since a node calls the server. A "
            "queue's name may be longer than 15 characters.",
            "There is no active statement, since a host list such as node[1-4] names many objects "
            "at once, and no pbshook, since nothing built in is a hook.",
            "list with an attribute's name shows only that, and a refused list exits 1, so that "
            "scripts can tell.",
            NULL},
};
