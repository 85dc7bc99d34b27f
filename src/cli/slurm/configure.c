#include "cli/slurm/configure.h"

#include "cli/shared/client.h"
#include "cli/slurm/program.h"
#include "command/report.h"

void start_change(struct request *request, enum config_verb verb, enum config_kind kind)
{
    request_init(request, REQUEST_CONFIGURE);
    request->change.verb = verb;
    request->change.kind = kind;
}

int send_change(struct request *request)
{
    struct reply reply;
    bool ok = client_call(request, &reply);
    if (reply.error.code == ERR_DENIED)
        report(UPDATE_REFUSED "Invalid user id");
    else if (!ok)
        complain_of_refusal(UPDATE_REFUSED, &reply.error);
    reply_free(&reply);
    return !ok;
}

void edits_set_flag(struct edits *edits, const char *name, bool value)
{
    edits_add(edits, name, EDIT_SET, value ? "true" : "false");
}
