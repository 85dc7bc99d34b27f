/* Job scripts, as far as the request that they make. The options of srun and pbs_rsub are given as
 * if they were directives too. */

#include <string.h>

#include "cli/pbs/job_options.h"
#include "cli/pbs/reservation.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/select.h"
#include "cli/shared/client.h"
#include "cli/shared/script.h"
#include "cli/slurm/sbatch_options.h"
#include "cli/slurm/srun.h"
#include "targets.h"

/* Those would read whichever of this machine's files the input named. */
static bool reads_a_file(const struct command_line *line)
{
    VEC_EACH (use, &line->uses)
        if (strstr(text_or(use->def->name, ""), "file") || strstr(text_or(use->value, ""), "@") ||
            (strchr("wx", use->def->letter) && strchr(text_or(use->value, ""), '/')))
            return true;
    return false;
}

static void draft_job(const struct buf *input, struct job_draft *draft,
                      const struct draft_command *command, const char *mark)
{
    struct command_line line = {0};
    struct error err;
    int bad_line;
    REQUIRE(job_draft_start(draft, command, (char *[]){(char *)"command", NULL}) == GO_ON);
    const struct directive_syntax syntax = {mark, false, &draft->program.options};
    if (script_scan(input, &syntax, &line, &bad_line, &err) && !reads_a_file(&line) &&
        job_draft_apply(draft, &line, NULL) == GO_ON)
        job_draft_settle(draft);
    command_line_free(&line);
}

void fuzz_sbatch(const struct buf *input)
{
    struct sbatch sbatch = {0};
    struct srun srun = {.relative = UNSET};
    if (is_crowded(input))
        return;
    if (strstr(input->data, "#SRUN")) {
        object_init(&step_plan_schema, &srun.plan);
        draft_job(input, &srun.draft, &srun_command, "#SRUN");
        srun_free(&srun);
        return;
    }
    draft_job(input, &sbatch.draft, &sbatch_command, "#SBATCH");
    job_draft_free(&sbatch.draft);
    free(sbatch.export);
}

static void draft_reservation(const struct buf *input)
{
    const struct directive_syntax syntax = {"#RSUB", true, &rsub_options};
    struct reservation_draft draft = {0};
    struct command_line line = {0};
    struct error err;
    int bad_line;
    request_init(&draft.request, REQUEST_RESERVE);
    if (script_scan(input, &syntax, &line, &bad_line, &err) && !reads_a_file(&line) &&
        !options_apply(&line, &draft, &draft.no_effect, &err))
        reservation_draft_resources(&draft, NULL, &err);
    command_line_free(&line);
    reservation_draft_free(&draft);
}

void fuzz_qsub(const struct buf *input)
{
    const struct directive_syntax syntax = {"#PBS", true, &qsub_options};
    struct context context;
    struct draft draft = {.context = &context};
    struct command_line line = {0};
    struct error err;
    int bad_line;
    object_init(&context_schema, &context);
    object_init(&job_schema, &draft.job);
    if (script_scan(input, &syntax, &line, &bad_line, &err) && !reads_a_file(&line) &&
        !options_apply(&line, &draft, &draft.job.no_effect, &err))
        resource_list_submit(&draft.resources, &draft.job, &context, &err);
    command_line_free(&line);
    draft_free(&draft);
    object_free(&context_schema, &context);
    draft_reservation(input);
}

void fuzz_select(const struct buf *input)
{
    struct demand demands[3];
    struct strings no_effect = {0};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(demands); i++)
        object_init(&demand_schema, &demands[i]);
    if (select_parse(input->data, &demands[0], &no_effect, &err))
        REQUIRE(demands[0].chunks.count > 0);
    nodes_parse(input->data, &demands[1], &no_effect, &err);
    place_parse(input->data, &demands[2], &err);
    for (size_t i = 0; i < COUNT_OF(demands); i++)
        object_free(&demand_schema, &demands[i]);
    strings_free(&no_effect);
}
