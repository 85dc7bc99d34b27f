/* Requests that only read, which must leave the cluster as it was, and tokens of both kinds. */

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
        REQUEST_API_TOKEN,    REQUEST_LIST_JOURNAL,
    };
    struct request *request = user_begin(world, PICK(world, kinds), &as_root);
    if (!request)
        return;
    request->account_query.topic = (enum account_topic)world_pick(world, TOPIC_USAGE + 1);
    request->account_query.with_usage = true;
    if (request->kind == REQUEST_API_TOKEN)
        draw_token(world, &request->api_token);
}

/* As the server passes them on, once it has done the cryptography. They have no key. */
void step_trust(struct world *world)
{
    struct request request;
    struct trust_request *ask = &request.trust;
    if (!world_core(world))
        return;
    object_init(&request_schema, &request);
    request.kind = REQUEST_TRUST;
    ask->verb = (enum trust_verb)world_pick(world, TRUST_ADMIT + 1);
    ask->authority.name = text_copy("authority");
    ask->token.id = 1 + world_pick(world, 3);
    ask->token.hash = text_format("hash%d", (int)world_pick(world, 2));
    ask->token.most_uses = world_pick(world, 2);
    ask->life = 1 + world_pick(world, 40);
    ask->credential.name = text_copy(world_pick_host(world)->name);
    ask->credential.key = text_format("key%d", (int)world_pick(world, 2));
    ask->certified = world_pick(world, 2);
    strings_add(&ask->names, ask->credential.name);
    server_request(world->leader, (struct event){EVENT_REQUEST, world->now, INT64_MAX, &as_root},
                   &request);
    object_free(&request_schema, &request);
}
