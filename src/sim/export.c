#include "sim/export.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/shared/json.h"
#include "sim/figures.h"

/* sim/page.html, which defines show() and leaves its body open for the data. */
__asm__(".pushsection .rodata\npage_html: .incbin \"" PAGE_PATH "\"\n.byte 0\n.popsection");
extern const char page_html[] __attribute__((visibility("hidden")));

static bool finish(FILE *file, const char *path, struct error *err)
{
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) || FAIL_ERRNO(err, "cannot write %s", path);
}

bool export_csv(const char *path, const struct workload *workload, const struct schedule *schedule,
                struct error *err)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return FAIL_ERRNO(err, "cannot write %s", path);
    fputs("job,submit,start,end,procs\n", file);
    for (size_t i = 0; i < workload->arrivals.count; i++) {
        const struct arrival *job = &workload->arrivals.items[i];
        const struct stay *stay = &schedule->stays[i];
        if (stay->procs)
            fprintf(file, "%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 "\n", job->id,
                    job->submit, stay->start, stay->end, stay->procs);
    }
    return finish(file, path, err);
}

/* With no '<' in it, no text can close the script. Drops the reference. */
static void write_json(json_t *value, FILE *file)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    for (const char *c = text; c && *c; c++) {
        if (*c == '<')
            fputs("\\u003c", file);
        else
            fputc(*c, file);
    }
    free(text);
    json_decref(value);
}

/* Ids and submit times are differences from the job before, which halves the size. */
static void write_arrivals(const struct workload *workload, FILE *file)
{
    struct arrival before = {0};
    fputs(",\n[", file);
    VEC_EACH (job, &workload->arrivals) {
        fprintf(file, "%" PRId64 ",%" PRId64 ",", job->id - before.id, job->submit - before.submit);
        before = *job;
    }
    fputs("]", file);
}

static void write_schedule(const struct workload *workload, const struct schedule *schedule,
                           FILE *file)
{
    fputs(",\n{figures:", file);
    write_json(figures_json(workload, schedule), file);
    fputs(",stays:[", file);
    for (size_t i = 0; i < workload->arrivals.count; i++) {
        const struct stay *stay = &schedule->stays[i];
        int64_t wait = stay->procs ? stay->start - workload->arrivals.items[i].submit : 0;
        fprintf(file, "%" PRId64 ",%" PRId64 ",%" PRId64 ",", wait, stay->end - stay->start,
                stay->procs);
    }
    fputs("]}", file);
}

bool export_page(const char *path, const struct workload *workload,
                 const struct schedules *schedules, struct error *err)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return FAIL_ERRNO(err, "cannot write %s", path);
    fputs(page_html, file);
    fputs("<script>show(", file);
    write_json(json_from_text(workload->name), file);
    write_arrivals(workload, file);
    VEC_EACH (schedule, schedules)
        write_schedule(workload, schedule, file);
    fputs(")</script>\n", file);
    return finish(file, path, err);
}
