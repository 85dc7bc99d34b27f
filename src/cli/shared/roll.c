#include "cli/shared/roll.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/shared/client.h"
#include "cli/shared/submission.h"

/* One script does every step, by the name of its job. Users' text reaches it only as arguments. */
#define SCRIPT \
    "#!/bin/sh\n" \
    "case $SLURM_JOB_NAME in\n" \
    "%s) cd -- \"$1\" && shift 3 && exec /bin/sh -c 'exec \"$@\"' roll \"$@\" ;;\n" \
    "%s) exec /bin/sh -c \"$2\" ;;\n" \
    "%s) cd -- \"$1\" && exec /bin/sh -c \"$3\" ;;\n" \
    "*) echo 'this job was renamed, so it is not a step of its roll' && exit 1 ;;\n" \
    "esac\n"

enum { SHOWN_LIMIT = 1024 };

void roll_order_init(struct roll_order *order)
{
    *order = (struct roll_order){0};
    object_init(&roll_schema, &order->roll);
}

void roll_order_free(struct roll_order *order)
{
    object_free(&roll_schema, &order->roll);
    strings_free(&order->hosts);
    strings_free(&order->command);
    free(order->check);
    free(order->reboot_command);
    free(order->folder);
}

static void describe(const struct roll_order *order, const char *reboot, struct request *request,
                     struct context *context)
{
    struct job *job = &request->job;
    struct roll *roll = &request->roll;
    struct buf line = {0};
    request->kind = REQUEST_ROLL;
    object_copy(&roll_schema, roll, &order->roll);
    roll->has_command = order->command.count;
    roll->has_reboot = reboot;
    roll->has_check = order->check;
    VEC_EACH (host, &order->hosts)
        VEC_ADD(&roll->turns)->node = text_copy(*host);

    strings_join(&order->command, " ", &line);
    buf_add_text(&line, line.size ? NULL : reboot);
    buf_resize(&line, MIN_OF(line.size, SHOWN_LIMIT));
    job->command = buf_take(&line);
    job->workdir = text_copy("/");
    buf_printf(&request->files.script, SCRIPT, roll_step_name(TURN_COMMAND),
               roll_step_name(TURN_REBOOT), roll_step_name(TURN_CHECK));
    strings_give(&context->args, path_absolute(job->submit_dir, text_or(order->folder, ".")));
    strings_add(&context->args, text_or(reboot, ""));
    strings_add(&context->args, text_or(order->check, ""));
    VEC_EACH (word, &order->command)
        strings_add(&context->args, *word);
    submission_add_variables(context);
}

bool roll_order_send(const struct roll_order *order, const struct settings *settings,
                     char *const *argv, int64_t *id, struct error *err)
{
    const char *reboot =
        order->roll.reboot ? text_or(order->reboot_command, settings->reboot_program) : NULL;
    struct request request;
    struct context context;
    struct reply reply;
    if (!reboot && order->command.count == 0)
        return FAIL(err, ERR_BAD_VALUE,
                    "the site has no reboot command: "
                    "qmgr -c 'set server reboot_program=\"COMMAND\"'");
    bool ok = submission_start(&request, &context, DIALECT_SLURM, argv, err);
    if (ok) {
        describe(order, reboot, &request, &context);
        ok = submission_send(&request, &context, &reply);
        *id = reply.job_id;
        *err = reply.error;
        reply_free(&reply);
    }
    request_free(&request);
    object_free(&context_schema, &context);
    return ok;
}
