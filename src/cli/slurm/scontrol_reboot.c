/* scontrol reboot: a roll whose only step is the site's reboot command, on all its nodes at once.
 */

#include <string.h>
#include <strings.h>

#include "base/hostlist.h"
#include "cli/shared/client.h"
#include "cli/shared/report.h"
#include "cli/shared/roll.h"
#include "cli/slurm/scontrol.h"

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
