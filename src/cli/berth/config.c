#include "cli/berth/config.h"

#include <stdlib.h>

#include "cli/berth/commands.h"
#include "cli/import/snapshot.h"
#include "cli/shared/json.h"
#include "command/report.h"

enum { EXIT_DIFFERENT = 1, EXIT_TROUBLE = 2 };

struct session {
    bool json;
    struct strings files;
    struct plan file;
    struct snapshot cluster;
    struct snapshot other;
    struct plan moves;
    struct error err;
};

static const struct option_def options[] = {
    {0, "json", OPTION_SETS_FLAG(struct session, json), .help = "print it as JSON"},
};

static const struct manual export_manual = {
    .usage = "[--json]",
    .about = "Prints every setting that is not at its default, as qmgr text in a fixed order.",
    .example = "berth config export >site.qmgr",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static const struct manual diff_manual = {
    .usage = "[--json] FILE",
    .about = "Shows what 'config apply' would change. Exits with 0 if nothing, 1 if something, 2 "
             "on error.",
    .example = "berth config diff site.qmgr",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static const struct manual apply_manual = {
    .usage = "[--json] FILE",
    .about = "Makes the configuration that of the file, or changes nothing. What the file leaves "
             "out is deleted, or set to its default.",
    .example = "berth config apply site.qmgr",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

int config_refuse(const struct error *err)
{
    berth_fail(err);
    if (err->code != ERR_UNREACHABLE && err->code != ERR_STORE)
        report("Nothing was changed.");
    return EXIT_FAILURE;
}

static void print_json(const struct plan *plan)
{
    static const char *const verbs[] = {"set", "create", "delete"};
    json_t *list = json_array();
    VEC_EACH (move, plan)
        json_array_append_new(
            list,
            json_pack("{ss ss so so so so}", "verb",
                      move->edit.op == EDIT_UNSET ? "unset" : verbs[move->verb], "kind",
                      kind_noun(move->kind), "name", json_from_text(move->names), "attribute",
                      json_from_text(move->edit.name), "value", json_from_text(move->edit.value),
                      "before", json_from_text(move->before)));
    json_print(list);
}

static void add_line(char sign, const struct move *move, char *value, struct buf *out)
{
    struct edit edit = {move->edit.name, EDIT_SET, value};
    buf_printf(out, "%c ", sign);
    if (attribute_is_file(edit.name))
        buf_printf(out, "import hook %s %s", move->names, edit.name);
    else
        statement_format(edit.name ? CONFIG_SET : CONFIG_CREATE, move->kind, move->names,
                         edit.name ? &edit : NULL, out);
    buf_add_char(out, '\n');
}

/* The lines of the export that go, and those that come. */
static void format_difference(const struct plan *plan, struct buf *out)
{
    VEC_EACH (move, plan) {
        if (move->before || move->verb == CONFIG_DELETE)
            add_line('-', move, move->before, out);
        if (move->edit.value || move->verb == CONFIG_CREATE)
            add_line('+', move, move->edit.value, out);
    }
}

static void print_moves(const struct session *session,
                        void (*format)(const struct plan *, struct buf *))
{
    struct buf text = {0};
    if (session->json) {
        print_json(&session->moves);
        return;
    }
    format(&session->moves, &text);
    fputs(buf_text(&text), stdout);
    buf_free(&text);
}

static int finish(struct session *session, int status)
{
    plan_free(&session->moves);
    plan_free(&session->file);
    snapshot_free(&session->cluster);
    snapshot_free(&session->other);
    strings_free(&session->files);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    error_set_errno(&session->err, "cannot write the output");
    berth_fail(&session->err);
    return EXIT_TROUBLE;
}

static int run_export(int argc, char **argv)
{
    struct session session = {0};
    berth_parse(&export_manual, argc, argv, &session, NULL);
    if (!snapshot_of_plan(&session.file, &session.other, &session.err) ||
        !snapshot_of_cluster(&session.cluster, &session.err))
        return finish(&session, berth_fail(&session.err));
    if (session.cluster.hides_hooks)
        report("berth: warning: hooks are left out: only root or the cluster's owner may see them");
    snapshot_compare(&session.other, &session.cluster, &session.moves);
    print_moves(&session, plan_format);
    return finish(&session, 0);
}

static bool compare(struct session *session)
{
    if (session->files.count != 1)
        return FAIL(&session->err, ERR_USAGE, "give one file, or - for standard input");
    if (!config_read(session->files.items[0], &session->file, &session->err) ||
        !snapshot_of_plan(&session->file, &session->other, &session->err) ||
        !snapshot_of_cluster(&session->cluster, &session->err))
        return false;
    VEC_EACH (move, &session->file)
        if (move->kind == CONFIG_HOOK && session->cluster.hides_hooks)
            return FAIL(&session->err, ERR_DENIED,
                        "the file has hooks: run this as root or as the cluster's owner");
    snapshot_compare(&session->cluster, &session->other, &session->moves);
    return true;
}

static int run_diff(int argc, char **argv)
{
    struct session session = {0};
    berth_parse(&diff_manual, argc, argv, &session, &session.files);
    if (!compare(&session)) {
        berth_fail(&session.err);
        return finish(&session, EXIT_TROUBLE);
    }
    print_moves(&session, format_difference);
    return finish(&session, session.moves.count ? EXIT_DIFFERENT : 0);
}

static int run_apply(int argc, char **argv)
{
    struct session session = {0};
    berth_parse(&apply_manual, argc, argv, &session, &session.files);
    if (!compare(&session) || !config_apply(&session.moves, &session.err))
        return finish(&session, config_refuse(&session.err));
    print_moves(&session, format_difference);
    return finish(&session, 0);
}

static const struct command commands[] = {
    {"export", run_export, "print the configuration as qmgr text", &export_manual},
    {"diff", run_diff, "compare it with a file", &diff_manual},
    {"apply", run_apply, "make it that of a file", &apply_manual},
    {"log", berth_config_log, "show who changed it, and when", &berth_config_log_manual},
    {0},
};

const struct manual berth_config_manual = {
    .usage = "COMMAND [OPTION]...",
    .about = "Keeps the cluster's configuration in step with a file, such as one in git.",
    .example = "berth config export >site.qmgr",
    .commands = commands,
};

int berth_config(int argc, char **argv)
{
    return berth_choose(&berth_config_manual, argc, argv);
}
