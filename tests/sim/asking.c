/* Requests that only read, which must leave the cluster as it was, and the tokens that allow some.
 */

#include "world.h"

static void draw_token(struct world *world, struct api_token_request *ask)
{
    ask->verb = (enum api_token_verb)world_pick(world, API_TOKEN_REVOKE + 1);
    ask->id = text_format("%012d", (int)world_pick(world, 2));
    ask->secret = text_format("%s-secret", ask->id);
    ask->life = 1 + world_pick(world, 20);
}

void step_ask(struct world *world)
{
    static const enum request_kind kinds[] = {
        REQUEST_LIST_CLUSTER, REQUEST_LIST_ACCOUNTS, REQUEST_LIST_RESERVATIONS,
        REQUEST_LIST_ROLLS,   REQUEST_LIST_STEPS,    REQUEST_READ_HOOKS,
        REQUEST_READ_FEED,    REQUEST_READ_METRICS,  REQUEST_API_TOKEN,
        REQUEST_API_TOKEN,
    };
    struct request *request = user_begin(world, PICK(world, kinds), &as_root);
    if (!request)
        return;
    request->account_query.topic = (enum account_topic)world_pick(world, TOPIC_USAGE + 1);
    request->account_query.with_usage = true;
    if (request->kind == REQUEST_API_TOKEN)
        draw_token(world, &request->api_token);
}
