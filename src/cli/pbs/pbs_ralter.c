/* pbs_ralter and pbs_rdel. */

#include <stdlib.h>

#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/reservation.h"
#include "cli/shared/client.h"
#include "command/report.h"

const struct manual pbs_ralter_manual = {
    "OPTION... resv_id",
    "Changes a reservation, or the next occurrence of a standing one. If the change does not fit, "
    "it stays as it was.",
    "pbs_ralter -D 03:00:00 R3",
    &ralter_options,
    .differences =
        (const char *const[]){"The answer is CONFIRMED or DENIED at once, never ALTER REQUESTED, "
                              "since the scheduler is part of the server.",
                              "-l select may ask for more or for other chunks, and maintenance may "
                              "be lengthened, where they fit.",
                              "-W force has no effect, since two reservations never have the same "
                              "CPUs. Maintenance, by pbs_rsub --hosts, overrides the rest.",
                              NULL},
};

/* As reply->reservations.items[0]. Free the reply whatever the result. */
static bool fetch(const char *id, struct reply *reply)
{
    struct request request;
    bool ok = client_list_cluster(false, reply);
    request_init(&request, REQUEST_LIST_RESERVATIONS);
    ok = ok && reservation_request(&request, request.kind, id, reply->server, &reply->error);
    if (ok) {
        reply_free(reply);
        ok = client_call(&request, reply);
    }
    request_free(&request);
    return ok;
}

static int send_changes(struct reservation_draft *draft, const struct reservation *old)
{
    struct request *request = &draft->request;
    struct reply reply;
    text_set(&request->reservation.queue, old->queue);
    bool ok = client_call(request, &reply);
    if (!request->dry_run && (ok || reply.error.code == ERR_NO_ROOM))
        printf("pbs_ralter: %s.%s %s\n", old->queue, reply.server, ok ? "CONFIRMED" : "DENIED");
    int status = reservation_conclude(draft, &reply);
    reply_free(&reply);
    return status;
}

static int alter(struct reservation_draft *draft, const char *id)
{
    struct reply old;
    bool ok =
        fetch(id, &old) && reservation_draft_resources(draft, old.reservations.items, &old.error);
    report_no_effect("pbs_ralter", &draft->no_effect);
    int status =
        ok ? send_changes(draft, old.reservations.items) : reservation_report(&old.error, NULL);
    reply_free(&old);
    return status;
}

int pbs_ralter_main(int argc, char **argv)
{
    static const struct syntax syntax = {&pbs_ralter_manual, OPTIONS_ANYWHERE, EXIT_USAGE};
    struct reservation_draft draft = {0};
    struct command_line line = {0};
    int status;
    request_init(&draft.request, REQUEST_RESERVE_ALTER);
    if (usage_parse(&syntax, argc, argv, &draft, &line, &status)) {
        if (line.operands.count != 1 || line.uses.count == 0)
            status = usage_fail(&syntax, NULL);
        else if (draft.request.reservation.from_job)
            status = usage_fail(&syntax, "only pbs_rsub takes qmove: use the qmove command");
        else
            status = alter(&draft, line.operands.items[0]);
    }
    reservation_draft_free(&draft);
    command_line_free(&line);
    return status;
}

static int delete_one(const char *id, const char *server)
{
    struct request request;
    struct reply reply;
    int status = 0;
    request_init(&request, REQUEST_UNRESERVE);
    object_init(&reply_schema, &reply);
    request.force = true;
    bool is_ours = reservation_request(&request, request.kind, id, server, &reply.error);
    if (!is_ours || !client_call(&request, &reply)) {
        char *shown =
            is_ours ? text_format("%s.%s", request.reservation.queue, server) : text_copy(id);
        status = reservation_report(&reply.error, shown);
        free(shown);
    }
    request_free(&request);
    reply_free(&reply);
    return status;
}

static int delete_all(const struct strings *ids, const char *destination)
{
    struct reply cluster;
    int status = 0;
    bool ok = client_list_cluster(false, &cluster) &&
              server_check(destination + (*destination == '@'), cluster.server, &cluster.error);
    for (size_t i = 0; ok && i < ids->count; i++) {
        int result = delete_one(ids->items[i], cluster.server);
        status = result ? result : status;
    }
    if (!ok)
        status = pbs_report(&cluster.error, NULL);
    reply_free(&cluster);
    return status;
}

static const struct option_def rdel_defs[] = {
    {'q', NULL, OPTION_VALUE, option_set_text, 0, "@head",
     "the server, which must be this cluster's"},
};
static const struct option_table rdel_options = OPTION_TABLE(rdel_defs);

const struct manual pbs_rdel_manual = {
    "[-q dest] resv_identifier[,resv_identifier...]...",
    "Deletes reservations, with their queues and their jobs.",
    "pbs_rdel R3",
    &rdel_options,
};

int pbs_rdel_main(int argc, char **argv)
{
    static const struct syntax syntax = {&pbs_rdel_manual, OPTIONS_ANYWHERE, EXIT_USAGE};
    struct command_line line = {0};
    char *destination = NULL;
    int status;
    struct strings ids = {0};
    if (usage_parse(&syntax, argc, argv, &destination, &line, &status)) {
        VEC_EACH (operand, &line.operands)
            option_add_list(&ids, *operand, NULL);
        status = ids.count ? delete_all(&ids, text_or(destination, "default"))
                           : usage_fail(&syntax, NULL);
    }
    strings_free(&ids);
    command_line_free(&line);
    free(destination);
    return status;
}
