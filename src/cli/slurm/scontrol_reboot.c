/* scontrol reboot: a roll whose only step is the site's reboot command, on all its nodes at once.
 * cancel_reboot takes nodes out of such a roll. */

#include <string.h>
#include <strings.h>

#include "base/hostlist.h"
#include "cli/shared/client.h"
#include "cli/shared/roll.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scontrol.h"
#include "command/report.h"

enum { REBOOT_TIME = 1800 };

static const char *value_of(const char *word, const char *name)
{
    return strncasecmp(word, name, strlen(name)) == 0 ? word + strlen(name) : NULL;
}

static bool read_word(const char *word, const struct nodes *nodes, struct roll_order *order,
                      struct error *err)
{
    const char *state = value_of(word, "nextstate=");
    const char *reason = value_of(word, "reason=");
    if (strcasecmp(word, "ASAP") == 0) {
        order->roll.only_idle = false;
    } else if (reason) {
        text_set(&order->roll.comment, reason);
    } else if (state && strcasecmp(state, "RESUME") == 0) {
        order->roll.afterwards = AFTER_RESUME;
    } else if (state && strcasecmp(state, "DOWN") == 0) {
        order->roll.afterwards = AFTER_OFFLINE;
    } else if (strchr(word, '=')) {
        return FAIL(err, ERR_USAGE, "invalid '%.80s': give nextstate=RESUME|DOWN or reason=TEXT",
                    word);
    } else if (strcasecmp(word, "ALL") == 0) {
        VEC_EACH (node, nodes)
            strings_add(&order->hosts, node->name);
    } else {
        return hostlist_expand(word, &order->hosts, err);
    }
    return true;
}

int scontrol_reboot(const struct scontrol *scontrol)
{
    static char *const argv[] = {(char *)"scontrol", (char *)"reboot", NULL};
    struct roll_order order;
    struct reply cluster;
    struct error *err = &cluster.error;
    int64_t id = 0;
    roll_order_init(&order);
    order.roll.reboot = order.roll.only_idle = true;
    order.roll.duration = REBOOT_TIME;
    bool ok = client_list_cluster(true, &cluster);
    for (size_t i = 0; ok && i < scontrol->count; i++)
        ok = read_word(scontrol->words[i], &cluster.nodes, &order, err);
    order.roll.at_once = order.roll.most_failures = (int64_t)order.hosts.count;
    ok = ok && (order.hosts.count || FAIL(err, ERR_USAGE, "name the nodes to reboot, or ALL")) &&
         roll_order_send(&order, &cluster.settings, argv, &id, err);
    if (!ok)
        report("scontrol: error: %s", err->text);
    roll_order_free(&order);
    reply_free(&cluster);
    return !ok;
}

/* Returns how many turns it skipped, or UNSET after an error. */
static int64_t skip_turns(const struct roll *roll, const struct strings *hosts)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_STEER_ROLL);
    request.roll.id = roll->id;
    request.roll.state = ROLL_CANCELLED;
    VEC_EACH (turn, &roll->turns)
        if (roll->reboot && turn->state <= TURN_BOOKED && hostlist_sorted_has(hosts, turn->node))
            VEC_ADD(&request.roll.turns)->node = text_copy(turn->node);
    int64_t count = (int64_t)request.roll.turns.count;
    if (count && !client_call(&request, &reply))
        complain_of_refusal("scontrol: error: ", &reply.error);
    if (count) {
        count = reply.error.code ? UNSET : count;
        reply_free(&reply);
    }
    request_free(&request);
    return count;
}

int cancel_reboots(const struct strings *hosts)
{
    struct request request;
    struct reply reply;
    int64_t skipped = 0;
    request_init(&request, REQUEST_LIST_ROLLS);
    int status =
        client_call(&request, &reply) ? 0 : complain_of_refusal("scontrol: error: ", &reply.error);
    for (size_t i = 0; status == 0 && i < reply.rolls.count; i++) {
        int64_t count = skip_turns(&reply.rolls.items[i], hosts);
        status = count == UNSET;
        skipped += count;
    }
    if (status == 0 && skipped == 0)
        status = complain("none of those nodes waits to reboot: see 'berth roll status'");
    request_free(&request);
    reply_free(&reply);
    return status;
}

int scontrol_cancel_reboot(const struct scontrol *scontrol)
{
    struct strings hosts = {0};
    int status = scontrol->count > 1 ? complain("give one list of nodes, between commas")
                                     : find_nodes(scontrol->words[0], &hosts);
    if (status == GO_ON)
        status = cancel_reboots(&hosts);
    strings_free(&hosts);
    return status;
}
