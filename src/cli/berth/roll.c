/* `berth roll`: starts rolling maintenance, which the server then carries out, and steers it. */

#include "cli/shared/roll.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/berth/commands.h"
#include "cli/berth/option_values.h"
#include "cli/berth/roll_show.h"
#include "cli/pbs/reservation.h"
#include "cli/shared/client.h"
#include "cli/slurm/times.h"
#include "command/report.h"

struct choices {
    struct roll_order order;
    struct strings hosts; /* these two as written */
    struct strings except;
    bool wait;
    bool json;
};

static bool add_word(void *list, const char *value, struct error *err)
{
    strings_add(list, value);
    return true;
}

static bool parse_with_offset(const char *text, int64_t *when)
{
    static const char *const forms[] = {"%FT%T%z", "%FT%R%z"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm date = {0};
        const char *rest = strptime(text, forms[i], &date);
        int64_t offset = date.tm_gmtoff;
        *when = timegm(&date) - offset;
        if (rest && !*rest)
            return true;
    }
    return false;
}

static bool set_deadline(void *when, const char *value, struct error *err)
{
    return ((parse_with_offset(value, when) || date_parse(value, DATE_NEXT, when)) &&
            *(int64_t *)when > 0) ||
           FAIL(err, ERR_USAGE,
                "--by is '%.80s': give a time such as 2030-12-25T09:30, 18:00 or now+3days", value);
}

#define READ_BY(function, field) OPTION_VALUE, function, offsetof(struct choices, field)
#define JSON_ROW \
    { \
        0, "json", OPTION_SETS_FLAG(struct choices, json), .help = "print the roll as JSON" \
    }

static const struct option_def options[] = {
    {0, "hosts", READ_BY(add_word, hosts), "node[1-8]",
     "the nodes: names and ranges, RESOURCE=VALUE, PBS_ALL, or - to read them"},
    {0, "except", READ_BY(add_word, except), "node3", "but not these"},
    {0, "at-once", READ_BY(option_set_count, order.roll.at_once), "4",
     "how many may be in maintenance together; the default is 1"},
    {0, "duration", READ_BY(option_set_span, order.roll.duration), "30:00",
     "how long a node's turn takes, and the limit on each of its steps"},
    {0, "by", READ_BY(set_deadline, order.roll.deadline), "now+3days",
     "wait for nodes to fall idle, but finish by then"},
    {0, "check", OPTION_SETS_TEXT(struct choices, order.check), "nvidia-smi",
     "a shell command that must succeed before the node returns"},
    {0, "reboot", OPTION_SETS_FLAG(struct choices, order.roll.reboot),
     .help = "after the command, reboot and wait for a new boot id"},
    {0, "reboot-command", OPTION_SETS_TEXT(struct choices, order.reboot_command), "COMMAND",
     "reboot with this, in place of the server's reboot_program"},
    {0, "max-failures", READ_BY(option_set_count, order.roll.most_failures), "3",
     "stop once this many nodes have failed; the default is 1"},
    {0, "comment", OPTION_SETS_TEXT(struct choices, order.roll.comment), "firmware",
     "what a node shows during its turn"},
    {0, "chdir", OPTION_SETS_TEXT(struct choices, order.folder), "/",
     "run in this folder, not the present one"},
    {0, "wait", OPTION_SETS_FLAG(struct choices, wait), .help = "show its progress until it ends"},
    JSON_ROW,
};

const struct manual berth_roll_manual = {
    .usage = "--hosts LIST --duration TIME [OPTION]... -- COMMAND [ARGUMENT]...\n"
             "status [ID] | wait ID | pause ID | resume ID | cancel ID",
    .about = "Runs a command on each node in turn, as you, while no job is there. For operators.",
    .example = "berth roll --hosts 'node[1-8]' --duration 30:00 -- apt-get -y upgrade",
    .options = &(const struct option_table)OPTION_TABLE(options),
    .order = OPTIONS_FIRST,
};

static const struct option_def steering_options[] = {JSON_ROW};
static const struct manual steering_manual = {
    .usage = "status [ID] | wait ID | pause ID | resume ID | cancel ID",
    .about = "Shows or steers rolling maintenance.",
    .example = "berth roll status",
    .options = &(const struct option_table)OPTION_TABLE(steering_options),
};

/* Or a second host, written as a word of its own, would run as the command. */
static bool check_dashes(int argc, char **argv, const struct strings *command, struct error *err)
{
    return command->count == 0 || text_equal(argv[argc - 1 - (int)command->count], "--") ||
           FAIL(err, ERR_USAGE,
                "unexpected '%.80s': put -- before the command, and give hosts as one word, such "
                "as node1,node2",
                command->items[0]);
}

static bool check_choices(const struct choices *choices, struct error *err)
{
    const struct roll_order *order = &choices->order;
    if (choices->hosts.count == 0)
        return FAIL(err, ERR_USAGE, "name the nodes with --hosts: see 'berth roll --help'");
    if (!order->roll.duration)
        return FAIL(err, ERR_USAGE, "say how long a node's turn takes, as in --duration 30:00");
    if (order->reboot_command && !order->roll.reboot)
        return FAIL(err, ERR_USAGE, "--reboot-command is for --reboot: give that too");
    if ((order->check && !*order->check) || (order->reboot_command && !*order->reboot_command))
        return FAIL(err, ERR_USAGE, "--check and --reboot-command cannot be empty: give a command");
    return order->command.count || order->roll.reboot ||
           FAIL(err, ERR_USAGE, "name a command after --, or give --reboot");
}

static bool choose_hosts(struct choices *choices, const struct reply *cluster, struct error *err)
{
    struct reservation named;
    struct strings all = {0};
    object_init(&reservation_schema, &named);
    VEC_EACH (node, &cluster->nodes)
        if (!node->facts.login)
            strings_add(&all, node->name);
    bool ok = reservation_set_hosts(&named, &choices->hosts, &choices->except, cluster, err);
    VEC_EACH (host, &named.except)
        ok = ok &&
             (hostlist_sorted_has(&all, *host) ||
              FAIL(err, ERR_UNKNOWN_NODE, "--except names '%.80s', which is not a node", *host));
    VEC_EACH (host, named.all_hosts ? &all : &named.hosts)
        if (!hostlist_sorted_has(&named.except, *host))
            strings_add(&choices->order.hosts, *host);
    strings_free(&all);
    object_free(&reservation_schema, &named);
    return ok;
}

static void warn_if_late(int64_t id)
{
    struct reply reply;
    if (roll_fetch(id, &reply)) {
        const struct roll *roll = reply.rolls.items;
        VEC_EACH (turn, &roll->turns)
            if (turn->state == TURN_BOOKED &&
                (!turn->start || turn->start + roll->duration > roll->deadline))
                report("berth: %s may miss the deadline: its jobs or reservations can last longer",
                       turn->node);
    }
    reply_free(&reply);
}

static int tell(const struct choices *choices, int64_t id)
{
    if (choices->order.roll.deadline)
        warn_if_late(id);
    if (!choices->json)
        printf("roll %" PRId64 " has started: 'berth roll status %" PRId64 "' shows it\n", id, id);
    if (choices->wait)
        return roll_await(id, choices->json);
    return choices->json ? roll_show(id, true) : 0;
}

static int start(int argc, char **argv)
{
    struct choices choices = {0};
    struct reply cluster;
    struct error *err = &cluster.error;
    int64_t id = 0;
    roll_order_init(&choices.order);
    object_init(&reply_schema, &cluster);
    berth_parse(&berth_roll_manual, argc, argv, &choices, &choices.order.command);
    bool ok = check_dashes(argc, argv, &choices.order.command, err) &&
              check_choices(&choices, err) && client_list_cluster(true, &cluster) &&
              choose_hosts(&choices, &cluster, err) &&
              roll_order_send(&choices.order, &cluster.settings, argv, &id, err);
    int status = ok ? tell(&choices, id) : berth_fail(err);
    reply_free(&cluster);
    roll_order_free(&choices.order);
    strings_free(&choices.hosts);
    strings_free(&choices.except);
    return status;
}

static int steer(int64_t id, enum roll_state state, bool json)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_STEER_ROLL);
    request.roll.id = id;
    request.roll.state = state;
    int status = client_call(&request, &reply) ? roll_show(id, json) : berth_fail(&reply.error);
    reply_free(&reply);
    request_free(&request);
    return status;
}

static const struct verb {
    const char *word;
    int (*show)(int64_t id, bool json); /* if NULL, it asks for the state */
    enum roll_state state;
} verbs[] = {
    {"status", roll_show},
    {"wait", roll_await},
    {"pause", NULL, ROLL_PAUSED},
    {"resume", NULL, ROLL_ACTIVE},
    {"cancel", NULL, ROLL_CANCELLED},
};

static int obey(const struct verb *verb, int argc, char **argv)
{
    struct choices choices = {0};
    struct strings ids = {0};
    struct error err;
    int64_t id = 0;
    berth_parse(&steering_manual, argc, argv, &choices, &ids);
    bool ok = ids.count ? ids.count == 1 && number_parse(ids.items[0], &id) && id > 0
                        : verb->show == roll_show;
    strings_free(&ids);
    if (ok)
        return verb->show ? verb->show(id, choices.json) : steer(id, verb->state, choices.json);
    error_set(&err, ERR_USAGE, "", "name one roll by its number, as in: berth roll %s 1",
              verb->word);
    return berth_fail(&err);
}

int berth_roll(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < COUNT_OF(verbs); i++)
        if (text_equal(argv[1], verbs[i].word))
            return obey(&verbs[i], argc - 1, argv + 1);
    return start(argc, argv);
}
