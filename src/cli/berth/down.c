/* `berth down`. Daemons that have died are started first, since only they can end the jobs that
 * they left running, and record those ends truly. */

#include <stdlib.h>
#include <unistd.h>

#include "base/home.h"
#include "cli/berth/commands.h"
#include "cli/berth/local.h"
#include "cli/shared/client.h"

enum { CLEAN_UP_SECONDS = 60 };

const struct manual berth_down_manual = {
    .about = "Cancels the running jobs and stops the daemons. Waiting jobs, history and settings "
             "are kept.",
    .example = "berth down",
};

static bool close_server(int64_t *longest_delay, struct error *err)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_CLOSE);
    bool ok = client_call(&request, &reply);
    if (ok) {
        reply_free(&reply);
        ok = client_list_cluster(false, &reply);
    }
    VEC_EACH (queue, &reply.queues)
        *longest_delay = MAX_OF(*longest_delay, queue->kill_delay);
    *err = reply.error;
    reply_free(&reply);
    request_free(&request);
    return ok;
}

static bool all_are_empty(const struct local *local, const struct reply *reply)
{
    size_t empty = 0;
    bool busy = false; /* any node, since other hosts may have joined */
    VEC_EACH (node, &reply->nodes) {
        busy = busy || (node->connected && node->tenants.count);
        empty += empty < local->nodes.count && node->connected &&
                 text_equal(node->name, local->nodes.items[empty].name);
    }
    return !busy && empty == local->nodes.count && local_mocks_are_up(&local->mocks, &reply->nodes);
}

static bool bring_down(struct local *local, struct error *err)
{
    int64_t longest_delay = 0;
    bool ok = local_start_server(local, true, err) && close_server(&longest_delay, err) &&
              local_await(local, all_are_empty, longest_delay + CLEAN_UP_SECONDS,
                          "some jobs would not end, and may have left processes", err);
    local_stop_agents(local->nodes.items, local->nodes.count);
    local_stop_server(local);
    local_stop_mocks();
    return ok;
}

int berth_down(int argc, char **argv)
{
    struct local local = {.home = home_find()};
    struct error err;
    berth_parse(&berth_down_manual, argc, argv, NULL, NULL);
    char *store = text_format("%s/" HOME_STORE, local.home);
    char *relay = text_format("%s/" HOME_RELAY_PID, local.home);
    bool exists = access(store, F_OK) == 0 || access(relay, F_OK) == 0;
    bool ok = !exists || (local_open(&local, local.home, &err) && bring_down(&local, &err));
    if (ok)
        printf(exists ? "Berth is down in %s.\n" : "There is no cluster in %s.\n", local.home);
    free(store);
    free(relay);
    local_free(&local);
    return ok ? 0 : berth_fail(&err);
}
