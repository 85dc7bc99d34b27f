/* scontrol listpids and pidinfo. A job's processes all descend from its shepherd, and a step's from
 * its usher too, and each of those has its id in its title. So /proc is enough. */

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/step_rows.h"
#include "cli/slurm/times.h"

enum { MOST_ANCESTORS = 1000 };

struct place {
    int64_t job; /* 0: none */
    int64_t step;
};

static bool read_process(int64_t pid, const char *name, struct buf *text)
{
    struct error ignored;
    char *path = text_format("/proc/%" PRId64 "/%s", pid, name);
    buf_clear(text);
    bool ok = file_read(path, 16 * MIB, text, &ignored);
    free(path);
    return ok;
}

static int64_t parent_of(int64_t pid, struct buf *text)
{
    static const char after_name[] = ") S ";
    int64_t parent = 0;
    const char *c = read_process(pid, "stat", text) ? strrchr(buf_text(text), ')') : NULL;
    if (c && strlen(c) > strlen(after_name))
        number_scan(&(const char *){c + strlen(after_name)}, &parent);
    return parent;
}

/* NAME JOB.NUMBER, where the number is a shepherd's run or an usher's step. */
static bool read_title(const struct buf *title, const char *name, struct place *place)
{
    const char *c = text_after(buf_text(title), name);
    return c && number_scan(&c, &place->job) && *c++ == '.' && number_scan(&c, &place->step);
}

/* The topmost shepherd counts, so that a job cannot pass for another by naming a process. */
static struct place place_of(int64_t pid)
{
    struct place found = {0};
    struct place usher = {0};
    struct buf text = {0};
    for (int i = 0; i < MOST_ANCESTORS && pid > 1; i++, pid = parent_of(pid, &text)) {
        struct place titled;
        read_process(pid, "cmdline", &text);
        if (read_title(&text, "berth-usher ", &titled))
            usher = titled;
        else if (i > 0 && read_title(&text, "berth-shepherd ", &titled))
            found = (struct place){titled.job, usher.job == titled.job ? usher.step : STEP_BATCH};
    }
    buf_free(&text);
    return found;
}

static bool is_wanted(const struct job_name *name, struct place place)
{
    int64_t step;
    return place.job &&
           (!name || (name->ref.id == place.job &&
                      (!name->step || (step_id_parse(name->step, &step) && step == place.step))));
}

static int list_processes(const struct job_name *name)
{
    DIR *folder = opendir("/proc");
    int64_t pid;
    size_t count = 0;
    for (const struct dirent *file; folder && (file = readdir(folder));) {
        struct place place = number_parse(file->d_name, &pid) ? place_of(pid) : (struct place){0};
        if (!is_wanted(name, place))
            continue;
        if (count++ == 0)
            puts("PID      JOBID    STEPID   LOCALID GLOBALID");
        char *step = place.step == STEP_BATCH ? NULL : text_format("%" PRId64, place.step);
        printf("%-8" PRId64 " %-8" PRId64 " %-8s -       -       \n", pid, place.job,
               text_or(step, "batch"));
        free(step);
    }
    if (folder)
        closedir(folder);
    return count ? 0 : complain("No job steps exist on this node.");
}

int scontrol_listpids(const struct scontrol *scontrol)
{
    const char *word = scontrol->count ? scontrol->words[0] : "*";
    struct job_names names = {0};
    struct error err;
    bool ok = text_equal(word, "*") ||
              (job_names_parse(word, &names, &err) && names.count == 1 && !names.items->ref.tasks);
    int status = ok ? list_processes(names.items)
                    : complain("\"%.80s\" does not look like a jobid: give 12 or 12.0", word);
    job_names_free(&names);
    return status;
}

static void print_end(const struct row *row)
{
    struct buf date = {0};
    field_value(
        &(struct field){.number = job_planned_end, .style = date_format, .absent = "Unknown"}, row,
        &date);
    printf("Slurm job id %" PRId64 " ends at %s\nslurm_get_rem_time is %" PRId64 "\n", row->job->id,
           date.data, job_time_left(row));
    buf_free(&date);
}

int scontrol_pidinfo(const struct scontrol *scontrol)
{
    struct reply reply;
    int64_t pid;
    struct place place = number_parse(scontrol->words[0], &pid) ? place_of(pid) : (struct place){0};
    if (!place.job)
        return complain("process %.80s is part of no job on this host", scontrol->words[0]);
    bool ok = client_get_job(place.job, &reply);
    if (ok) {
        struct row row = job_row(&reply, reply.jobs.items);
        print_end(&row);
    }
    int status = ok ? 0 : complain_of_refusal("scontrol: error: ", &reply.error);
    reply_free(&reply);
    return status;
}
