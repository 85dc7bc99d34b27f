#include "cli/pbs/targets.h"

#include <errno.h>
#include <stdlib.h>

#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/shared/client.h"
#include "cli/shared/report.h"

static void add_target(struct targets *targets, const char *operand, const char *server)
{
    struct job_id id;
    bool formed = job_id_parse(operand, &id);
    char *name = job_id_text(&id, server);
    if (!formed) {
        report("%s: illegally formed job identifier: %s", program_invocation_short_name, operand);
        targets->status = EXIT_FAILURE;
    } else if (!job_id_is_local(&id, server)) {
        targets->status = pbs_report(&(struct error){ERR_UNKNOWN_JOB}, name);
    } else if (!strings_contain(&targets->names, name)) {
        *VEC_ADD(&targets->refs) = (struct job_ref){id.number, text_copy(id.tasks)};
        strings_add(&targets->names, name);
    }
    free(name);
    job_id_free(&id);
}

void targets_find(const struct syntax *syntax, const struct strings *operands,
                  struct targets *targets)
{
    struct reply reply;
    if (operands->count == 0) {
        targets->status = usage_fail(syntax, NULL);
        return;
    }
    if (client_list_cluster(false, &reply))
        VEC_EACH (operand, operands)
            add_target(targets, *operand, reply.server);
    else
        targets->status = pbs_report(&reply.error, NULL);
    targets->server = text_copy(reply.server);
    targets->role = reply.role;
    reply_free(&reply);
}

void targets_free(struct targets *targets)
{
    VEC_EACH (ref, &targets->refs)
        free(ref->tasks);
    VEC_FREE(&targets->refs);
    strings_free(&targets->names);
    free(targets->server);
}

void targets_fail(struct targets *targets, size_t index, const struct error *err)
{
    targets->status = pbs_report(err, targets->names.items[index]);
}

bool targets_send(struct request *request, struct targets *targets, size_t first, size_t count)
{
    struct reply reply;
    request->targets = (struct job_refs){targets->refs.items + first, count};
    bool ok = client_call(request, &reply);
    request->targets = (struct job_refs){0};
    if (!ok)
        targets->status = pbs_report(&reply.error, NULL);
    VEC_EACH (failure, &reply.failures) {
        pbs_name_subject(&failure->error);
        if ((size_t)failure->target < count)
            targets_fail(targets, first + (size_t)failure->target, &failure->error);
        ok = false;
    }
    reply_free(&reply);
    return ok;
}
