/* `berth import`. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/date.h"
#include "base/ranges.h"
#include "cli/berth/commands.h"
#include "cli/berth/config.h"
#include "cli/import/files.h"
#include "cli/pbs/qmgr_show.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"
#include "command/report.h"

#define RSUB_TIME "%Y%m%d%H%M"

enum { MOST_FAULTS_SHOWN = 50, MOST_LINES_SHOWN = 40 }; /* the second in characters */

struct choices {
    bool apply;
    bool check;
    bool json;
    char *next_job_id;
};

static const struct option_def options[] = {
    {0, "apply", OPTION_SETS_FLAG(struct choices, apply), .help = "make all the changes, or none"},
    {0, "check", OPTION_SETS_FLAG(struct choices, check),
     .help = "ask the server whether it would take them, and change nothing"},
    {0, "next-job-id", OPTION_SETS_TEXT(struct choices, next_job_id), "50000",
     "give no later job a lower id"},
    {0, "json", OPTION_SETS_FLAG(struct choices, json),
     .help = "print the text and the list as JSON"},
};

const struct manual berth_import_manual = {
    .usage = "[--apply|--check] [--next-job-id N] [--json] FILE...",
    .about = "Prints the qmgr text for another system's configuration, and lists on standard error "
             "what became of each setting. The files may come in any order, under any names.\n"
             "From Slurm it reads slurm.conf, gres.conf, cgroup.conf and plugstack.conf, and what "
             "'sacctmgr dump' and 'sshare -a -P' write.\n"
             "From OpenPBS, PBS Pro or Torque it reads what qmgr's 'print server', 'print node' "
             "and 'print sched' write; sched_config, dedicated_time and resource_group; and what "
             "'pbsfs' writes.",
    .example = "berth import --apply slurm.conf",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static const struct {
    const char *word;
    const char *title;
} verdicts[VERDICTS] = {
    {"translated", "Translated"},
    {"not_needed", "Not needed"},
    {"not_supported", "Not supported"},
    {"needs_hook", "Needs a hook"},
};

static void format_text(const struct import *import, struct buf *out)
{
    plan_format(&import->plan, out);
    if (import->windows.count)
        buf_add_text(out, "\n# qmgr cannot make reservations. --apply does as these would:\n");
    VEC_EACH (window, &import->windows) {
        buf_add_text(out, "# pbs_rsub -N dedicated -R ");
        date_add(window->start, RSUB_TIME, out);
        buf_add_text(out, " -E ");
        date_add(window->end, RSUB_TIME, out);
        buf_add_text(out, " --hosts PBS_ALL\n");
    }
}

static void print_note(const struct note *note)
{
    struct buf lines = {0};
    struct buf reasons = {0};
    ranges_format(&note->lines, &lines);
    strings_join(&note->reasons, "; ", &reasons);
    bool is_cut = note->verdict <= NOT_NEEDED && lines.size > MOST_LINES_SHOWN;
    if (is_cut)
        buf_resize(&lines, MOST_LINES_SHOWN);
    while (is_cut && lines.size && lines.data[lines.size - 1] != ',')
        buf_resize(&lines, lines.size - 1);
    buf_add_text(&lines, is_cut ? "..." : NULL);
    report("    %-9s %s: %s", buf_text(&lines), note->setting, buf_text(&reasons));
    buf_free(&lines);
    buf_free(&reasons);
}

/* What needs attention comes last, where it stays on the screen. */
static void print_notes(const struct import *import)
{
    for (enum verdict verdict = 0; verdict < VERDICTS; verdict++) {
        size_t count = 0;
        VEC_EACH (note, &import->notes)
            count += note->verdict == verdict;
        report("\n%s: %zu", verdicts[verdict].title, count);
        const char *file = NULL;
        VEC_EACH (note, &import->notes) {
            if (note->verdict != verdict)
                continue;
            if (note->file != file)
                report("  %s, by line", file = note->file);
            print_note(note);
        }
    }
}

static void print_json(const struct import *import, const char *text, bool applied)
{
    json_t *settings = json_array();
    VEC_EACH (note, &import->notes) {
        struct buf reasons = {0};
        json_t *lines = json_array();
        VEC_EACH (line, &note->lines)
            json_array_append_new(lines, json_integer(*line));
        strings_join(&note->reasons, "; ", &reasons);
        json_array_append_new(settings,
                              json_pack("{so so so ss so}", "file", json_from_text(note->file),
                                        "lines", lines, "setting", json_from_text(note->setting),
                                        "verdict", verdicts[note->verdict].word, "detail",
                                        json_from_text(buf_text(&reasons))));
        buf_free(&reasons);
    }
    json_print(json_pack("{so so sb}", "qmgr", json_from_text(text), "settings", settings,
                         "applied", applied));
}

static int compare_notes(const void *left, const void *right, void *files)
{
    const struct note *a = left;
    const struct note *b = right;
    VEC_EACH (file, (struct strings *)files)
        if (a->file != b->file && (*file == a->file || *file == b->file))
            return *file == a->file ? -1 : 1;
    int64_t apart = a->lines.items[0] - b->lines.items[0];
    return apart ? (apart > 0) - (apart < 0) : strverscmp(a->setting, b->setting);
}

static bool leaves_first_queue(const struct plan *plan)
{
    bool makes_queues = false;
    VEC_EACH (move, plan) {
        if (move->kind == CONFIG_QUEUE && text_equal(move->names, FIRST_QUEUE))
            return false;
        makes_queues = makes_queues || move->kind == CONFIG_QUEUE;
    }
    return makes_queues;
}

static void show(struct import *import, const struct choices *choices)
{
    struct buf text = {0};
    VEC_EACH (note, &import->notes)
        ranges_normalise(&note->lines);
    if (import->notes.count)
        qsort_r(import->notes.items, import->notes.count, sizeof(struct note), compare_notes,
                &import->files);
    format_text(import, &text);
    if (choices->json) {
        print_json(import, buf_text(&text), choices->apply);
    } else {
        fputs(buf_text(&text), stdout);
        print_notes(import);
        if (leaves_first_queue(&import->plan))
            report("\nAn import deletes nothing. A new cluster's queue " FIRST_QUEUE
                   " takes any job, on "
                   "any node:\n  qmgr -c 'delete queue " FIRST_QUEUE "'");
        report("\n%s", choices->apply ? "Applied."
                       : choices->check
                           ? "The server would take this. Add --apply to make the changes."
                           : "Nothing was changed. Add --apply to make the changes.");
    }
    buf_free(&text);
}

/* So that the same files can be applied again. */
static void skip_made_windows(struct windows *windows)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_LIST_RESERVATIONS);
    client_call(&request, &reply);
    VEC_EACH (made, &reply.reservations)
        for (size_t i = windows->count; i-- > 0;)
            if (made->all_hosts && made->start <= windows->items[i].start &&
                made->end >= windows->items[i].end)
                VEC_REMOVE(windows, i);
    request_free(&request);
    reply_free(&reply);
}

static int send_plan(const struct import *import, bool dry_run)
{
    struct windows windows = {0};
    struct request request;
    struct reply reply;
    VEC_EACH (window, &import->windows)
        *VEC_ADD(&windows) = *window;
    if (windows.count)
        skip_made_windows(&windows);
    request_init(&request, REQUEST_CONFIGURE_ALL);
    request.dry_run = dry_run;
    int status =
        plan_send(&import->plan, &windows, &request, &reply) ? 0 : config_refuse(&reply.error);
    request_free(&request);
    reply_free(&reply);
    VEC_FREE(&windows);
    return status;
}

static int print_faults(const struct strings *faults)
{
    for (size_t i = 0; i < faults->count && i < MOST_FAULTS_SHOWN; i++)
        report("berth: %s", faults->items[i]);
    if (faults->count > MOST_FAULTS_SHOWN)
        report("berth: and %zu more", faults->count - MOST_FAULTS_SHOWN);
    report("Nothing was changed.");
    return EXIT_FAILURE;
}

static int run(const struct strings *paths, const struct choices *choices)
{
    struct import import;
    int status = 0;
    import_init(&import, time(NULL));
    import_files(&import, paths);
    if (choices->next_job_id) {
        import.place = (struct place){"the command line", 1};
        import_about(&import, "--next-job-id");
        import_set(&import, CONFIG_SERVER, NULL, "first_job_id", "%s", choices->next_job_id);
    }
    plan_sort(&import.plan);
    if (import.faults.count)
        status = print_faults(&import.faults);
    else if (choices->apply || choices->check)
        status = send_plan(&import, choices->check);
    if (status == 0)
        show(&import, choices);
    import_free(&import);
    return status;
}

int berth_import(int argc, char **argv)
{
    struct choices choices = {0};
    struct strings paths = {0};
    struct error err;
    berth_parse(&berth_import_manual, argc, argv, &choices, &paths);
    bool ok = (paths.count || choices.next_job_id ||
               FAIL(&err, ERR_USAGE, "name the files to import: --help lists their kinds")) &&
              (!choices.apply || !choices.check ||
               FAIL(&err, ERR_USAGE, "give --apply or --check, and not both"));
    int status = ok ? run(&paths, &choices) : berth_fail(&err);
    strings_free(&paths);
    free(choices.next_job_id);
    return status;
}
