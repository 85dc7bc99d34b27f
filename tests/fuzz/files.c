/* Configuration files and traces. */

#include <sys/mman.h>
#include <unistd.h>

#include "cli/import/format.h"
#include "cli/import/slurm.h"
#include "cli/pbs/qmgr_parse.h"
#include "cli/slurm/srun.h"
#include "sim/changes.h"
#include "sim/swf.h"
#include "targets.h"

void fuzz_qmgr(const struct buf *input)
{
    struct statement statement;
    struct error err;
    enum fault fault = FAULT_NONE;
    for (const char *text = input->data; !fault && statement_follows(&text);) {
        fault = statement_parse(&text, &statement, &err);
        statement_free(&statement);
    }
    struct buf line = {0};
    buf_add_text(&line, "set server comment = ");
    value_quote(input->data, &line);
    const char *text = line.data;
    REQUIRE(statement_parse(&text, &statement, &err) == FAULT_NONE && statement.edits.count == 1);
    REQUIRE(text_equal(statement.edits.items[0].value, input->data));
    statement_free(&statement);
    buf_free(&line);
    struct changes changes = {0};
    if (!is_crowded(input))
        changes_parse(&changes, input->data, &err);
    changes_free(&changes);
}

static void import_slurm_text(struct import *import, const char *text)
{
    struct slurm_site site = {0};
    struct lines lines = {0};
    struct error err;
    lines_split(text, COMMENTS_ANYWHERE, &lines);
    VEC_EACH (line, &lines) {
        struct record record = {{"site", line->number}};
        if (slurm_parse_line(line->text, &record.pairs, &err))
            *VEC_ADD(&site) = record;
        else
            slurm_pairs_free(&record.pairs);
    }
    import_slurm(import, &site);
    slurm_site_free(&site);
    lines_free(&lines);
}

void fuzz_import(const struct buf *input)
{
    static translator *const translators[FORMAT_UNKNOWN + 1] = {
        [FORMAT_SACCTMGR] = import_sacctmgr,
        [FORMAT_QMGR] = import_qmgr,
        [FORMAT_SCHED_CONFIG] = import_sched_config,
        [FORMAT_DEDICATED_TIME] = import_dedicated_time,
        [FORMAT_PBS_SHARES] = import_pbs_shares,
        [FORMAT_SSHARE] = import_sshare,
        [FORMAT_SLURM] = import_slurm_text,
    };
    translator *translate = translators[format_of(input->data)];
    struct import import;
    struct buf plan = {0};
    import_init(&import, 1000);
    import.place.file = "site";
    if (translate && !is_crowded(input))
        translate(&import, input->data);
    plan_format(&import.plan, &plan);
    import_free(&import);
    buf_free(&plan);
}

static void read_programs(char *path)
{
    enum { TASKS = 6 };
    struct step_plan plan;
    struct error err;
    object_init(&step_plan_schema, &plan);
    if (srun_read_programs(&(struct strings){&path, 1}, &plan.programs, &err))
        srun_assign_programs(&plan.programs, TASKS, &err);
    object_free(&step_plan_schema, &plan);
}

/* As a trace, and as the file of srun --multi-prog: both are read by their path. */
void fuzz_swf(const struct buf *input)
{
    struct workload workload;
    struct error err;
    int fd = memfd_create("trace", MFD_CLOEXEC);
    REQUIRE(fd >= 0 && write(fd, input->data, input->size) == (ssize_t)input->size);
    char *path = text_format("/proc/self/fd/%d", fd);
    workload_init(&workload);
    swf_read(path, 0, &workload, &err);
    workload_free(&workload);
    read_programs(path);
    free(path);
    close(fd);
}
