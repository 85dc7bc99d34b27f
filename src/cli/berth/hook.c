/* `berth hook`: the figures of hooks, and Slurm's Prolog and Epilog. */

#include "cli/berth/hook.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/file.h"
#include "cli/berth/table.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"
#include "command/report.h"

#define SLURM_SCRIPT_ALARM "300"

static const struct option_def stats_options[] = {
    {0, "json", OPTION_FLAG, option_set_flag, 0, .help = "print them as JSON"},
};

static const struct manual stats_manual = {
    .usage = "[--json] [NAME]",
    .about =
        "Shows the calls, failures and times of each hook and event, since the server started.",
    .example = "berth hook stats",
    .options = &(const struct option_table)OPTION_TABLE(stats_options),
};

static const struct option_def script_options[] = {
    {0, "remove", OPTION_FLAG, option_set_flag, 0, .help = "run none"},
};

static const struct manual script_manual = {
    .usage = "FILE|--remove",
    .about = "Has a copy of the file run on each node of every job, as Slurm's Prolog or Epilog.",
    .example = "berth hook prolog /etc/slurm/prolog.sh",
    .options = &(const struct option_table)OPTION_TABLE(script_options),
};

/* Those of events that have not come yet are zero. */
static void gather_stats(const struct hook_reply *reply, struct hook_stats *stats)
{
    VEC_EACH (hook, &reply->hooks) {
        for (enum hook_event event = 0; (int)event < HOOK_EVENT_COUNT; event++) {
            struct hook_stat found = {hook->name, event};
            VEC_EACH (stat, &reply->stats)
                if (stat->event == event && text_equal(stat->hook, hook->name))
                    found = *stat;
            if (found.calls || hook->event & HOOK_ON(event))
                *VEC_ADD(stats) = found;
        }
    }
}

static void print_stats(const struct hook_stats *stats)
{
    struct table table = table_new("HOOK EVENT CALLS REJECTS FAILURES TIMEOUTS MEAN_MS MAX_MS");
    VEC_EACH (stat, stats) {
        const int64_t counts[] = {stat->calls, stat->rejects, stat->failures, stat->timeouts};
        table_cell(&table, "%s", stat->hook);
        table_cell(&table, "%s", hook_event_words[stat->event]);
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            table_cell(&table, "%" PRId64, counts[i]);
        table_cell(&table, "%.2f",
                   (double)stat->total_micros / 1000 / (double)MAX_OF(stat->calls, 1));
        table_cell(&table, "%.2f", (double)stat->most_micros / 1000);
    }
    table_print(&table);
    VEC_EACH (stat, stats)
        if (stat->failure)
            hook_print_lines("\nLast failure: ", stat->failure);
}

void hook_print_lines(const char *lead, const char *text)
{
    struct strings lines = {0};
    struct buf out = {0};
    strings_split(&lines, text, "\n");
    strings_remove(&lines, "");
    VEC_EACH (line, &lines) {
        buf_add_text(&out, line == lines.items ? lead : "  ");
        buf_add_printable(&out, *line);
        buf_add_char(&out, '\n');
    }
    fputs(buf_text(&out), stdout);
    buf_free(&out);
    strings_free(&lines);
}

bool hook_list(const char *name, struct reply *reply)
{
    struct request request;
    request_init(&request, REQUEST_READ_HOOKS);
    request.hook.verb = HOOK_LIST;
    request.hook.name = text_copy(name);
    bool ok = client_call(&request, reply);
    request_free(&request);
    return ok;
}

static int show_stats(int argc, char **argv)
{
    bool json = false;
    struct strings names = {0};
    struct hook_stats stats = {0};
    struct reply reply;
    berth_parse(&stats_manual, argc, argv, &json, &names);
    object_init(&reply_schema, &reply);
    bool ok = (names.count <= 1 || FAIL(&reply.error, ERR_USAGE, "name one hook, or none")) &&
              hook_list(names.count ? names.items[0] : NULL, &reply);
    int status = ok ? 0 : berth_fail(&reply.error);
    gather_stats(&reply.hook, &stats);
    if (ok && json) {
        json_t *list = json_array();
        VEC_EACH (stat, &stats)
            json_array_append_new(list, json_from_object(&hook_stat_schema, stat));
        json_print(list);
    } else if (ok) {
        print_stats(&stats);
    }
    VEC_FREE(&stats);
    strings_free(&names);
    reply_free(&reply);
    return status;
}

static bool describe_script(bool is_prolog, const char *path, struct hook_request *asked,
                            struct error *err)
{
    struct reply old;
    asked->verb = HOOK_IMPORT_SCRIPT;
    asked->kind = HOOK_SLURM;
    asked->may_create = true;
    edits_add(&asked->edits, "event", EDIT_SET,
              hook_event_words[is_prolog ? HOOK_EXECJOB_BEGIN : HOOK_EXECJOB_END]);
    if (!hook_list(asked->name, &old))
        edits_add(&asked->edits, "alarm", EDIT_SET, SLURM_SCRIPT_ALARM);
    reply_free(&old);
    return file_read(path, HOOK_FILE_LIMIT, &asked->file.bytes, err);
}

static int set_script(int argc, char **argv)
{
    bool is_prolog = text_equal(argv[0], "prolog");
    bool removes = false;
    struct strings files = {0};
    struct request request;
    struct reply reply;
    berth_parse(&script_manual, argc, argv, &removes, &files);
    request_init(&request, REQUEST_CHANGE_HOOK);
    object_init(&reply_schema, &reply);
    request.hook.verb = HOOK_DELETE;
    request.hook.name = text_copy(is_prolog ? PROLOG_HOOK : EPILOG_HOOK);
    bool ok =
        (files.count == (removes ? 0U : 1U) ||
         FAIL(&reply.error, ERR_USAGE, "give one file, or --remove")) &&
        (removes || describe_script(is_prolog, files.items[0], &request.hook, &reply.error)) &&
        client_call(&request, &reply);
    int status = ok ? 0 : berth_fail(&reply.error);
    strings_free(&files);
    request_free(&request);
    reply_free(&reply);
    return status;
}

static const struct command commands[] = {
    {"test", berth_hook_test, "run a hook on a sample or a real job, and apply nothing",
     &berth_hook_test_manual},
    {"stats", show_stats, "show calls, failures and times", &stats_manual},
    {"prolog", set_script, "set Slurm's Prolog", &script_manual},
    {"epilog", set_script, "set Slurm's Epilog", &script_manual},
    {0},
};

const struct manual berth_hook_manual = {
    .usage = "COMMAND [OPTION]...",
    .about = "Tests and measures hooks. Create, import and list them with qmgr.",
    .example = "berth hook stats",
    .commands = commands,
};

int berth_hook(int argc, char **argv)
{
    return berth_choose(&berth_hook_manual, argc, argv);
}
