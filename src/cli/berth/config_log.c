/* `berth config log`: the server's record of changes. */

#include <stdlib.h>

#include "base/hostlist.h"
#include "cli/berth/commands.h"
#include "cli/berth/config.h"
#include "cli/berth/say.h"
#include "cli/import/plan.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"

static const struct option_def options[] = {
    {0, "json", OPTION_FLAG, option_set_flag, 0, .help = "print them as JSON"},
};

const struct manual berth_config_log_manual = {
    .usage = "[--json] [NAME]...",
    .about = "Shows each change of configuration, oldest first, with who made it and when. Names "
             "keep it to those objects, or to those kinds: workq, node7, server, account.",
    .example = "berth config log workq",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static bool is_wanted(const struct config_change *change, const struct strings *names)
{
    VEC_EACH (name, names)
        if (text_equal(*name, kind_noun(change->kind)) || strings_contain(&change->names, *name))
            return true;
    return names->count == 0;
}

static void print_statement(const struct journal_entry *entry, const char *names,
                            const struct edit *edit)
{
    struct buf line = {0};
    say_add_time(entry->when, &line);
    buf_printf(&line, "  %s@%s  ", text_or(entry->user, ""), text_or(entry->host, ""));
    statement_format(edit ? CONFIG_SET : entry->change.verb, entry->change.kind, names, edit,
                     &line);
    say(NULL, &line);
    buf_free(&line);
}

static void print_entry(const struct journal_entry *entry)
{
    struct buf names = {0};
    if (entry->change.kind == CONFIG_NODE)
        hostlist_format(&entry->change.names, &names);
    else
        strings_join(&entry->change.names, ",", &names);
    if (entry->change.verb != CONFIG_SET)
        print_statement(entry, names.data, NULL);
    VEC_EACH (edit, &entry->change.edits)
        print_statement(entry, names.data, edit);
    buf_free(&names);
}

static void show_page(const struct journal *page, const struct strings *names, json_t *list)
{
    VEC_EACH (entry, page) {
        if (!is_wanted(&entry->change, names))
            continue;
        if (!list) {
            print_entry(entry);
            continue;
        }
        json_t *object = json_from_object(&journal_entry_schema, entry);
        json_object_del(object, "name");
        json_array_append_new(list, object);
    }
}

int berth_config_log(int argc, char **argv)
{
    bool json = false;
    struct strings names = {0};
    struct request request;
    int status = 0;
    berth_parse(&berth_config_log_manual, argc, argv, &json, &names);
    json_t *list = json ? json_array() : NULL;
    request_init(&request, REQUEST_LIST_JOURNAL);
    do {
        struct reply reply;
        if (!client_call(&request, &reply))
            status = berth_fail(&reply.error);
        show_page(&reply.journal, &names, list);
        request.filter.after = reply.next;
        reply_free(&reply);
    } while (request.filter.after);
    if (list && status == 0)
        json_print(list);
    else
        json_decref(list);
    request_free(&request);
    strings_free(&names);
    return status;
}
