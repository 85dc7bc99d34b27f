/* Commands: each is sent until it is answered. And what their users may conclude from answers. */

#include <inttypes.h>
#include <stdlib.h>

#include "world.h"

#define KEY "key"

void users_init(struct world *world)
{
    for (size_t i = 0; i < USERS; i++)
        object_init(&request_schema, &world->users[i].request);
}

static void finish_command(struct user *user)
{
    object_free(&request_schema, &user->request);
    network_hang_up(&user->connection);
    VEC_FREE(&user->listed);
}

void users_free(struct world *world)
{
    for (size_t i = 0; i < USERS; i++)
        finish_command(&world->users[i]);
}

struct request *user_begin(struct world *world, enum request_kind kind, const struct identity *as)
{
    struct user *user = &world->users[world_pick(world, USERS)];
    if (user->request.kind != REQUEST_NONE)
        return NULL;
    CHECK(world, PROGRESS, world->commands + 1 < MOST_COMMANDS);
    user->as = as;
    user->request.kind = kind;
    user->request.key = text_format(KEY "%" PRId64, ++world->commands);
    for (int64_t id = 1; id <= world->last_id; id++)
        if (world->jobs[id].acknowledged)
            user->last_acknowledged = id;
    world_say(world, "%s is request %d of %s", user->request.key, kind, as->user);
    return &user->request;
}

int64_t user_command(const char *key)
{
    return strtoll(text_or(text_after(text_or(key, ""), KEY), "0"), NULL, 10);
}

void step_retry(struct world *world)
{
    size_t first = (size_t)world_pick(world, USERS);
    for (size_t i = first; world_core(world) && i < first + USERS; i++) {
        struct user *user = &world->users[i % USERS];
        if (user->request.kind == REQUEST_NONE || user->connection)
            continue;
        user->connection = network_connect(world->leader);
        user->connection->user = user;
        user->connection->caller = user->as;
        network_send(user->connection, FRAME_REQUEST, &user->request);
        return;
    }
}

void step_list(struct world *world)
{
    struct request *request = user_begin(world, REQUEST_LIST_JOBS, &as_root);
    if (request) {
        request->filter.finished_since = 0;
        request->with_estimates = true;
    }
}

/* Clients take a job that is missing from a listing to have finished, so none may be. */
static void check_listing(struct world *world, struct user *user, const struct reply *reply)
{
    VEC_EACH (job, &reply->jobs) {
        size_t count = user->listed.count;
        CHECK(world, ONCE, count == 0 || user->listed.items[count - 1] < job->id);
        *VEC_ADD(&user->listed) = job->id;
    }
    size_t at = 0;
    for (int64_t id = 1; reply->next == 0 && id <= user->last_acknowledged; id++) {
        bool listed = at < user->listed.count && user->listed.items[at] == id;
        at += listed;
        CHECK(world, KEPT, listed || world->jobs[id].purged);
    }
}

static void take_reply(struct world *world, struct user *user, const struct reply *reply)
{
    enum error_code code = reply->error.code;
    world_say(world, "%s is answered: %s", user->request.key,
              code                    ? reply->error.text
              : reply->failures.count ? reply->failures.items[0].error.text
                                      : "done");
    CHECK(world, CONSISTENT, code != ERR_STORE && code != ERR_PROTOCOL && code != ERR_SYSTEM);
    if (user->request.kind == REQUEST_LIST_JOBS) {
        check_listing(world, user, reply);
    } else if (user->request.kind == REQUEST_SUBMIT && code) {
        world->met[MET_REFUSAL]++;
    } else if (user->request.kind == REQUEST_SUBMIT) {
        CHECK(world, KEPT, world->job_of[user_command(user->request.key)] == reply->job_id);
        world->jobs[reply->job_id].acknowledged = true;
        world->met[MET_JOB]++;
    }
}

void user_receive(struct world *world, struct user *user, const struct frame *frame)
{
    struct reply reply;
    struct error err;
    CHECK(world, CONSISTENT, frame_decode(frame, FRAME_REPLY, &reply, &err));
    take_reply(world, user, &reply);
    user->request.filter.after = reply.next;
    if (reply.next)
        network_send(user->connection, FRAME_REQUEST, &user->request);
    else
        finish_command(user);
    object_free(&reply_schema, &reply);
}
