#include "mpi/pmi1.h"

#include <string.h>

#include "base/units.h"
#include "mpi/pmi1_line.h"

/* A rank awaits each answer, so more than this is not PMI-1. */
enum { BACKLOG_LIMIT = 16 * PMI1_LINE_LIMIT };

struct request {
    struct pmi1 *server;
    struct pmi1_client *client;
    const struct pmi1_line *line;
    struct buf *out;
};

static const char *word(const struct request *request, const char *name)
{
    return text_or(pmi1_line_get(request->line, name), "");
}

static void tell_hub(const struct request *request, enum pmi_verb verb, int64_t number,
                     const char *text)
{
    pmi_encode(&(struct pmi_message){verb, request->client->rank, (uint32_t)number, PMI1_SUBJECT,
                                     text, strlen(text)},
               request->server->to_hub);
}

static void give_up(const struct request *request, int64_t code, const char *why)
{
    tell_hub(request, PMI_ABORT, code, why);
    request->client->state = PMI1_GONE;
}

static void serve_init(const struct request *request)
{
    if (!text_equal(word(request, "pmi_version"), "1")) {
        give_up(request, 1, "it asks for PMI-2; use an MPI that is built for PMI-1 or PMIx");
        return;
    }
    tell_hub(request, PMI_JOIN, 0, "");
    buf_add_text(request->out, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0\n");
}

static void serve_maxes(const struct request *request)
{
    buf_printf(request->out, "cmd=maxes kvsname_max=256 keylen_max=%d vallen_max=%d\n",
               PMI1_KEY_LIMIT, PMI1_VALUE_LIMIT);
}

static void serve_size(const struct request *request)
{
    buf_printf(request->out, "cmd=universe_size size=%zu\n", request->server->plan->homes.count);
}

static void serve_put(const struct request *request)
{
    bool ok = pmi1_store_put(&request->server->store, word(request, "key"), word(request, "value"));
    buf_printf(request->out, "cmd=put_result %s\n",
               ok ? "rc=0 msg=success" : "rc=-1 msg=too_large");
}

static void serve_get(const struct request *request)
{
    const char *value = pmi1_store_get(&request->server->store, word(request, "key"));
    if (value)
        buf_printf(request->out, "cmd=get_result rc=0 msg=success value=%s\n", value);
    else
        buf_add_text(request->out, "cmd=get_result rc=-1 msg=no_such_key value=unknown\n");
}

static void serve_barrier(const struct request *request)
{
    struct pmi1 *self = request->server;
    struct buf *fresh = &self->store.fresh;
    request->client->state = PMI1_AT_BARRIER;
    if (++self->at_barrier < self->clients.count)
        return;
    self->at_barrier = 0;
    pmi_encode(&(struct pmi_message){PMI_FENCE, 0, (uint32_t)self->plan->nodes.count, PMI1_SUBJECT,
                                     fresh->data, fresh->size},
               self->to_hub);
    buf_clear(fresh);
}

static void serve_finalize(const struct request *request)
{
    request->client->state = PMI1_LEAVING;
    tell_hub(request, PMI_LEAVE, 0, "");
}

static void serve_abort(const struct request *request)
{
    int64_t code = 0;
    give_up(request, number_parse(word(request, "exitcode"), &code) ? code : 1, "");
}

static const struct {
    const char *name;
    void (*serve)(const struct request *);
    const char *answer; /* if it is always the same */
} commands[] = {
    {"init", serve_init},
    {"get_maxes", serve_maxes},
    {"get_universe_size", serve_size},
    {"put", serve_put},
    {"get", serve_get},
    {"barrier_in", serve_barrier},
    {"finalize", serve_finalize},
    {"abort", serve_abort},
    {"get_appnum", NULL, "cmd=appnum appnum=0\n"},
    {"get_my_kvsname", NULL, "cmd=my_kvsname kvsname=berth\n"},
    {"publish_name", NULL, "cmd=publish_result info=ok rc=1 msg=use_mpiexec_for_names\n"},
    {"unpublish_name", NULL, "cmd=unpublish_result info=ok rc=1 msg=use_mpiexec_for_names\n"},
    {"lookup_name", NULL, "cmd=lookup_result info=ok rc=1 msg=use_mpiexec_for_names\n"},
};

static void serve_line(const struct request *request)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!text_equal(word(request, "cmd"), commands[i].name))
            continue;
        if (commands[i].serve)
            commands[i].serve(request);
        buf_add_text(request->out, commands[i].answer);
        return;
    }
    give_up(request, 1,
            text_equal(word(request, "mcmd"), "spawn")
                ? "srun cannot spawn more ranks; start the program with mpiexec"
                : "it sent a command that is not PMI-1");
}

void pmi1_serve(struct pmi1 *self, struct pmi1_client *client)
{
    struct pmi1_line line;
    struct request request = {self, client, &line, &client->out};
    enum pmi_scan found = PMI_PARTIAL;
    while (client->state == PMI1_READY &&
           (found = pmi1_line_scan(client->in.data, client->in.size, &line)) == PMI_WHOLE) {
        buf_drop_front(&client->in, line.size);
        serve_line(&request);
    }
    if (client->state != PMI1_GONE &&
        (found == PMI_BAD || client->in.size + client->out.size > BACKLOG_LIMIT))
        give_up(&request, 1, "what it wrote to PMI_FD is not PMI-1");
    if (client->state == PMI1_GONE)
        buf_clear(&client->in);
}

static void release(struct pmi1 *self, struct pmi1_client *client, const char *answer)
{
    buf_add_text(&client->out, answer);
    client->state = PMI1_READY;
    pmi1_serve(self, client);
}

void pmi1_hear_hub(struct pmi1 *self, const struct pmi_message *message)
{
    if (message->verb == PMI_FENCE)
        pmi1_store_merge(&self->store, message->data, message->size);
    VEC_EACH (client, &self->clients)
        if (message->verb == PMI_FENCE && client->state == PMI1_AT_BARRIER)
            release(self, client, "cmd=barrier_out\n");
        else if (message->verb == PMI_LEAVE && client->state == PMI1_LEAVING &&
                 client->rank == message->rank)
            release(self, client, "cmd=finalize_ack\n");
}

void pmi1_init(struct pmi1 *self, const struct pmi_plan *plan, struct buf *to_hub)
{
    struct ints ranks = {0};
    *self = (struct pmi1){plan, to_hub};
    pmi1_store_init(&self->store, &plan->homes);
    pmi_plan_ranks(plan, plan->node, &ranks);
    VEC_EACH (rank, &ranks)
        VEC_ADD(&self->clients)->rank = (uint32_t)*rank;
    VEC_FREE(&ranks);
}

void pmi1_free(struct pmi1 *self)
{
    VEC_EACH (client, &self->clients) {
        buf_free(&client->in);
        buf_free(&client->out);
    }
    VEC_FREE(&self->clients);
    pmi1_store_free(&self->store);
}
