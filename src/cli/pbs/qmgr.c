/* qmgr: reads statements from -c or standard input, and sends each as one change. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "base/text_sets.h"
#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/qmgr.h"
#include "cli/pbs/qmgr_accounts.h"
#include "cli/pbs/qmgr_edits.h"
#include "cli/pbs/qmgr_hook.h"
#include "cli/pbs/qmgr_show.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/usage.h"
#include "cli/shared/client.h"
#include "cli/shared/nodes.h"
#include "cli/shared/script.h"
#include "command/report.h"

#define HELP \
    "create|delete|set|unset|list|print OBJECT [NAMES] [ATTRIBUTE [=|+=|-= VALUE], ...]\n" \
    "import|export hook NAME application/x-python default FILE\n" \
    "OBJECT is server, queue, node, resource, sched, account, user, qos or hook.\n" \
    "For example: set queue workq resources_max.walltime = 12:00:00"

static const struct syntax syntax = {&qmgr_manual, OPTIONS_ANYWHERE, EXIT_FAILURE};

/* As in PBS, a stream goes on after an error and still exits 0, unless -a is given. */
static void note_failure(struct qmgr *qmgr, const struct error *err, int status)
{
    if (!qmgr->silent && qmgr->line)
        report("qmgr: line %d: %s", qmgr->line, err->text);
    else if (!qmgr->silent)
        report("qmgr: %s", err->text);
    qmgr->done = qmgr->abort || qmgr->command || err->code == ERR_UNREACHABLE;
    if (qmgr->done)
        qmgr->status = qmgr->command ? status : EXIT_FAILURE;
}

static void refuse(struct qmgr *qmgr, const struct statement *statement, const char *object,
                   struct error *err)
{
    if (err->code == ERR_EXISTS && statement->kind == CONFIG_NODE)
        err->code = ERR_NODE_EXISTS;
    if (err->code == ERR_EXISTS &&
        (statement->kind == CONFIG_RESOURCE || config_is_of_accounts(statement->kind)))
        err->code = ERR_RESOURCE_EXISTS;
    if (err->code == ERR_BUSY && text_equal(err->subject, "job"))
        err->code = ERR_RESOURCE_BUSY;
    if (err->code == ERR_UNSUPPORTED && statement->kind == CONFIG_RESOURCE)
        err->code = ERR_USAGE;
    if (err->code == ERR_BAD_VALUE && !strchr(err->subject, '.'))
        err->subject[0] = '\0';
    char *text = pbs_error_text(err);
    if (!qmgr->silent)
        report("qmgr obj=%s svr=default: %s\nqmgr: Error (%d) returned from server",
               text_or(object, ""), text, pbs_error_number(err));
    note_failure(qmgr, err, statement->verb >= VERB_LIST ? EXIT_FAILURE : pbs_exit_status(err));
    free(text);
}

static void refuse_syntax(struct qmgr *qmgr, enum fault fault, const char *line, const char *at,
                          const struct error *err)
{
    if (!qmgr->silent && fault == FAULT_VERB)
        report("qmgr: Illegal operation: %s\nTry 'help' if you are having trouble.", err->subject);
    else if (!qmgr->silent && fault == FAULT_OBJECT)
        report("qmgr: Illegal object type: %s.", err->subject);
    else if (!qmgr->silent)
        report("qmgr: Syntax error\n%s\n%*s^", line, (int)(at - line), "");
    note_failure(qmgr, err, (int)fault);
}

/* NAMES[@SERVER], where no names means all. The server itself has one name, which is empty. */
static bool find_names(const struct statement *statement, const struct reply *cluster,
                       struct strings *names, struct error *err)
{
    const char *written = text_or(statement->names, "");
    const char *at = strchrnul(written, '@');
    if (*at && !server_check(at + 1, cluster->server, err))
        return false;
    if (config_is_single(statement->kind)) {
        strings_add(names, "");
        return at == written || server_is_named(written, cluster->server) ||
               FAIL(err, ERR_USAGE,
                    "'%.80s' is neither an attribute nor the %s's name: leave it out", written,
                    config_schema(statement->kind)->name);
    }
    if (at == written)
        config_names(statement->kind, cluster, names);
    char *list = mem_copy(written, (size_t)(at - written));
    bool ok = at == written || hostlist_expand(list, names, err);
    free(list);
    return ok;
}

static bool send_without_existing(struct request *request, struct reply *reply)
{
    struct strings existing = {0};
    reply_free(reply);
    if (!client_list_cluster(request->change.kind == CONFIG_NODE, reply))
        return false;
    config_names(request->change.kind, reply, &existing);
    strings_remove_all(&request->change.names, &existing);
    strings_free(&existing);
    reply_free(reply);
    return client_call(request, reply);
}

/* In a stream, a bare create passes over what exists, so that the text of `print server` loads
 * into a cluster that has its first queue and nodes. Nodes and accounts are too many to read for
 * each statement. */
static bool send_change(const struct qmgr *qmgr, const struct statement *statement,
                        struct request *request, struct reply *reply)
{
    bool of_accounts = config_is_of_accounts(statement->kind);
    if (client_call(request, reply))
        return true;
    if (reply->error.code != ERR_EXISTS || qmgr->command || statement->edits.count)
        return false;
    if (request->change.names.count == 1 && (of_accounts || statement->kind == CONFIG_NODE))
        return true;
    return !of_accounts && send_without_existing(request, reply);
}

static bool check_new_resources(const struct config_change *change, struct error *err)
{
    VEC_EACH (name, &change->names)
        if (change->kind == CONFIG_RESOURCE && change->verb == CONFIG_CREATE &&
            resource_is_built_in(*name))
            return FAIL(err, ERR_EXISTS, "%s is built in: choose another name", *name);
    return true;
}

static void change(struct qmgr *qmgr, const struct statement *statement,
                   const struct strings *names)
{
    static const enum config_verb verbs[VERB_UNSET + 1] = {
        [VERB_CREATE] = CONFIG_CREATE, [VERB_DELETE] = CONFIG_DELETE};
    struct request request;
    struct reply reply;
    struct strings no_effect = {0};
    request_init(&request, REQUEST_CONFIGURE);
    object_init(&reply_schema, &reply);
    request.change.kind = statement->kind;
    request.change.verb = statement->kind == CONFIG_SCHED && statement->verb == VERB_CREATE
                              ? CONFIG_SET
                              : verbs[statement->verb];
    VEC_EACH (name, names)
        if (!config_is_single(statement->kind))
            strings_add(&request.change.names, *name);
    bool ok = check_new_resources(&request.change, &reply.error);
    VEC_EACH (edit, &statement->edits)
        ok = ok && edit_translate(edit, &request.change, &no_effect, &reply.error);
    if (ok && request.change.kind != statement->kind && statement->edits.count > 1)
        ok = FAIL(&reply.error, ERR_USAGE, "set scheduling in a statement of its own");
    ok = ok && send_change(qmgr, statement, &request, &reply);
    if (!ok)
        refuse(qmgr, statement, text_or(reply.object, names->count ? names->items[0] : NULL),
               &reply.error);
    else if (!qmgr->silent)
        report_no_effect("qmgr", &no_effect);
    strings_free(&no_effect);
    request_free(&request);
    reply_free(&reply);
}

static void execute_on_accounts(struct qmgr *qmgr, const struct statement *statement)
{
    struct directory directory = {0};
    struct strings names = {0};
    struct error err;
    if (!accounts_find_names(statement, &directory, &names, &err)) {
        refuse(qmgr, statement, statement->names, &err);
    } else if (statement->verb < VERB_LIST) {
        change(qmgr, statement, &names);
    } else {
        VEC_EACH (name, &names)
            if (!accounts_show(statement, *name, &directory, &err))
                refuse(qmgr, statement, *name, &err);
    }
    strings_free(&names);
    directory_free(&directory);
}

static bool needs_all_nodes(const struct statement *statement)
{
    if (statement->kind != CONFIG_NODE)
        return statement->kind == CONFIG_SERVER && statement->verb == VERB_PRINT;
    return statement->names ? *statement->names == '@' : statement->verb >= VERB_LIST;
}

static bool read_named_nodes(const struct statement *statement, const struct strings *names,
                             struct reply *cluster)
{
    return statement->kind != CONFIG_NODE || statement->verb < VERB_LIST ||
           needs_all_nodes(statement) || nodes_fetch(names, cluster);
}

/* A change that names its objects, and no server, needs nothing from the cluster. */
static bool read_cluster(const struct statement *statement, struct reply *cluster)
{
    const char *written = text_or(statement->names, "");
    bool reads = statement->verb >= VERB_LIST;
    if (reads || strchr(written, '@') || (config_is_single(statement->kind) ? *written : !*written))
        return client_list_cluster(needs_all_nodes(statement), cluster);
    object_init(&reply_schema, cluster);
    return true;
}

static void execute(struct qmgr *qmgr, const struct statement *statement)
{
    struct reply cluster;
    struct strings names = {0};
    if (!read_cluster(statement, &cluster) ||
        !find_names(statement, &cluster, &names, &cluster.error) ||
        !read_named_nodes(statement, &names, &cluster)) {
        refuse(qmgr, statement, statement->names, &cluster.error);
    } else if (statement->verb >= VERB_LIST) {
        VEC_EACH (name, &names)
            if (!config_show(statement, *name, &cluster, &cluster.error))
                refuse(qmgr, statement, *name, &cluster.error);
    } else {
        change(qmgr, statement, &names);
    }
    strings_free(&names);
    reply_free(&cluster);
}

static void note_outcome(struct qmgr *qmgr, struct hook_outcome outcome)
{
    if (outcome.error.code != ERR_NONE)
        note_failure(qmgr, &outcome.error, outcome.status);
}

static void dispatch(struct qmgr *qmgr, const struct statement *statement)
{
    if (statement->kind == CONFIG_HOOK)
        note_outcome(qmgr, hook_execute(statement, qmgr->silent));
    else if (config_is_of_accounts(statement->kind))
        execute_on_accounts(qmgr, statement);
    else
        execute(qmgr, statement);
}

static void run_line(struct qmgr *qmgr, const char *line)
{
    enum fault fault = FAULT_NONE;
    if (qmgr->echo)
        puts(line);
    for (const char *c = line; !qmgr->done && fault == FAULT_NONE && statement_follows(&c);) {
        struct statement statement;
        struct error err;
        if (hook_transfer_follows(c)) {
            note_outcome(qmgr, hook_transfer(&c, qmgr->script, qmgr->check_only, qmgr->silent));
            continue;
        }
        fault = statement_parse(&c, &statement, &err);
        if (fault != FAULT_NONE)
            refuse_syntax(qmgr, fault, line, c, &err);
        else if (statement.verb == VERB_QUIT)
            qmgr->done = true;
        else if (statement.verb == VERB_HELP)
            puts(HELP);
        else if (!qmgr->check_only)
            dispatch(qmgr, &statement);
        statement_free(&statement);
    }
}

/* A backslash at the end of a line joins the next one to it. */
static void run_stream(struct qmgr *qmgr, FILE *in, bool prompt)
{
    struct buf joined = {0};
    char *line = NULL;
    size_t capacity = 0;
    qmgr->script = qmgr->command ? NULL : in;
    for (int number = 1; !qmgr->done; number++) {
        if (prompt)
            fputs("Qmgr: ", stdout);
        if (getline(&line, &capacity, in) < 0)
            break;
        size_t size = strlen(line);
        while (size && strchr(" \t\r\n", line[size - 1]))
            size--;
        bool continues = size && line[size - 1] == '\\' && line[strspn(line, " \t")] != '#';
        qmgr->line = prompt || qmgr->command ? 0 : number;
        buf_add(&joined, line, size - continues);
        if (!continues) {
            run_line(qmgr, buf_text(&joined));
            buf_clear(&joined);
        }
    }
    if (joined.size)
        run_line(qmgr, joined.data);
    buf_free(&joined);
    free(line);
}

static void run_input(struct qmgr *qmgr)
{
    struct buf text = {0};
    struct error err;
    if (!qmgr->command && isatty(STDIN_FILENO)) {
        run_stream(qmgr, stdin, true);
        return;
    }
    if (qmgr->command || script_read(NULL, &text, &err)) {
        buf_printf(&text, "%s\n", text_or(qmgr->command, ""));
        FILE *in = fmemopen(text.data, text.size, "r");
        if (!in)
            abort(); /* out of memory, as in base/mem.h */
        run_stream(qmgr, in, false);
        fclose(in);
    } else {
        report("qmgr: %s", err.text);
        qmgr->status = EXIT_FAILURE;
    }
    buf_free(&text);
}

static int check_servers(const struct strings *names)
{
    int status = 0;
    VEC_EACH (name, names) {
        struct reply reply;
        if (!client_list_cluster(false, &reply) || !server_check(*name, reply.server, &reply.error))
            status = pbs_report(&reply.error, NULL);
        reply_free(&reply);
    }
    return status;
}

int qmgr_main(int argc, char **argv)
{
    struct qmgr qmgr = {0};
    struct command_line line = {0};
    if (usage_parse(&syntax, argc, argv, &qmgr, &line, &qmgr.status)) {
        qmgr.status = check_servers(&line.operands);
        if (qmgr.status == 0)
            run_input(&qmgr);
    }
    command_line_free(&line);
    free(qmgr.command);
    return qmgr.status;
}
