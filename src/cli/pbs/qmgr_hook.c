/* Creating, setting, deleting, listing and printing hooks. */

#include "cli/pbs/qmgr_hook.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/shared/client.h"
#include "command/report.h"
#include "model/value.h"

enum { EXIT_HOOK_ERROR = 32 };

/* In the order of PBS's listing. */
static const char *const listed[] = {"type", "enabled", "event", "user",       "alarm",
                                     "freq", "order",   "debug", "fail_action"};

/* PBS's own words for the failure. `value` is the one at fault, or empty. */
static char *pbs_words(const struct hook_request *asked, const struct error *err, const char *value)
{
    const char *subject = err->subject;
    if (err->code == ERR_UNKNOWN_HOOK)
        return text_copy("hook not found");
    if (err->code == ERR_EXISTS)
        return text_format("hook name '%s' already registered, try another name", asked->name);
    if (err->code == ERR_BAD_NAME && *subject)
        return text_format(
            "hook_name '%s', cannot use PBS as a prefix it is reserved for pbs hooks", asked->name);
    if (text_equal(subject, "script"))
        return text_format("Failed to compile script, hook '%s' contents not overwritten",
                           asked->name);
    if (text_equal(subject, "content-type"))
        return text_copy("<content-type> must be application/x-python or application/x-config");
    if (err->code == ERR_JOB_STATE && text_equal(subject, "freq"))
        return text_copy("set_hook_freq: Can't set hook freq value: hook event must contain at "
                         "least'exechost_periodic' or 'periodic'");
    if (err->code == ERR_JOB_STATE)
        return text_format("Can't set hook %s value to '%s': hook event must contain at least %s",
                           subject, value,
                           text_equal(subject, "user")
                               ? "execjob_prologue,execjob_epilogue,execjob_preterm"
                               : "one of execjob_begin, exechost_startup, execjob_prologue");
    if (err->code == ERR_BAD_VALUE && text_equal(subject, "order"))
        return text_format(
            "order given (%s) is outside the acceptable range of [1, 1000] for type 'site'.",
            value);
    if (err->code == ERR_BAD_VALUE && text_equal(subject, "alarm"))
        return text_format("set_hook_alarm: alarm value '%s' of a hook must be > 0", value);
    if (err->code == ERR_BAD_VALUE && *value)
        return text_format("invalid argument (%s) to %s.", value, subject);
    return text_copy("the request was refused");
}

static char *unauthorized(const struct reply *reply)
{
    const struct passwd *entry = getpwuid(geteuid());
    const char *server = text_or(reply->server, "");
    return text_format("%s@%s is unauthorized to access hooks data from server %s",
                       entry ? entry->pw_name : "unknown", server, server);
}

struct hook_outcome hook_refuse(const struct request *request, const struct reply *reply,
                                bool silent)
{
    const struct hook_request *asked = &request->hook;
    const struct error *err = &reply->error;
    bool reads = request->kind == REQUEST_READ_HOOKS;
    const char *value = "";
    VEC_EACH (edit, &asked->edits)
        if (strcasecmp(edit->name, err->subject) == 0)
            value = text_or(edit->value, "");
    char *words = err->code == ERR_DENIED ? unauthorized(reply) : pbs_words(asked, err, value);
    if (!silent && err->code == ERR_DENIED && !asked->name)
        report("%s", words);
    else if (!silent && err->code != ERR_UNREACHABLE)
        report("qmgr obj=%s svr=default: %s\nqmgr: hook error returned from server",
               text_or(asked->name, ""), words);
    free(words);
    return (struct hook_outcome){*err, reads ? EXIT_FAILURE : EXIT_HOOK_ERROR};
}

/* False if the hook has no use for it. */
static bool spell(const struct hook *hook, const char *name, struct buf *out)
{
    const struct attr *attr = schema_find(&hook_schema, name);
    if (!attr)
        buf_add_text(out, "site");
    else if (attr->type == ATTR_BOOL)
        buf_add_text(out, attr_number(attr, hook) ? "true" : "false");
    else if (attr->type == ATTR_FLAGS && !attr_number(attr, hook))
        buf_add_text(out, text_equal(name, "event") ? "\"\"" : "none");
    else
        attr_format(attr, hook, out);
    return !text_equal(name, "freq") || hook->event & HOOK_TIMED_EVENTS;
}

static bool is_wanted(const struct statement *statement, const char *name)
{
    VEC_EACH (edit, &statement->edits)
        if (strcasecmp(edit->name, name) == 0)
            return true;
    return statement->edits.count == 0;
}

static void show(const struct statement *statement, const struct hook *hook)
{
    bool prints = statement->verb == VERB_PRINT;
    if (prints)
        printf("#\n# Create and define hook %s\n#\ncreate hook %s\n", hook->name, hook->name);
    else
        printf("Hook %s\n", hook->name);
    for (size_t i = 0; i < COUNT_OF(listed); i++) {
        struct buf value = {0};
        bool shown = spell(hook, listed[i], &value) && is_wanted(statement, listed[i]);
        const char *quote = strchr(buf_text(&value), ',') ? "\"" : "";
        if (shown && prints)
            printf("set hook %s %s = %s%s%s\n", hook->name, listed[i], quote, value.data, quote);
        else if (shown)
            printf("    %s = %s\n", listed[i], value.data);
        buf_free(&value);
    }
    if (prints)
        hook_print_files(hook);
    else
        putchar('\n');
}

static bool is_attribute(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(listed); i++)
        if (strcasecmp(listed[i], name) == 0)
            return true;
    return false;
}

/* Sites write lists such as "queuejob, modifyjob". */
static void add_edit(const struct edit *edit, struct edits *edits)
{
    struct strings words = {0};
    struct buf list = {0};
    bool is_list = edit->value && strchr(edit->value, ',');
    strings_split(&words, is_list ? edit->value : "", ", \t");
    strings_remove(&words, "");
    strings_join(&words, ",", &list);
    edits_add(edits, edit->name, edit->op, words.count ? list.data : edit->value);
    strings_free(&words);
    buf_free(&list);
}

/* Every hook is the site's, so `type` is not sent. */
static bool take_edits(const struct statement *statement, struct edits *edits, struct error *err)
{
    VEC_EACH (edit, &statement->edits) {
        if (!is_attribute(edit->name))
            return FAIL(err, ERR_UNKNOWN_ATTRIBUTE,
                        "a hook has no attribute '%.80s': 'list hook' shows them", edit->name);
        if (strcasecmp(edit->name, "type") != 0)
            add_edit(edit, edits);
        else if (edit->value && !text_equal(edit->value, "site"))
            return FAIL_ABOUT(err, ERR_UNSUPPORTED, "type",
                              "Berth has no built-in hooks: leave type as site");
    }
    return true;
}

static struct hook_outcome execute_on(const struct statement *statement, const char *name,
                                      bool silent)
{
    static const enum hook_verb verbs[] = {
        [VERB_CREATE] = HOOK_CREATE, [VERB_DELETE] = HOOK_DELETE, [VERB_SET] = HOOK_SET,
        [VERB_UNSET] = HOOK_SET,     [VERB_LIST] = HOOK_LIST,     [VERB_PRINT] = HOOK_LIST};
    struct hook_outcome outcome = {0};
    struct request request;
    struct reply reply;
    request_init(&request, statement->verb >= VERB_LIST ? REQUEST_READ_HOOKS : REQUEST_CHANGE_HOOK);
    object_init(&reply_schema, &reply);
    request.hook.verb = verbs[statement->verb];
    request.hook.name = text_copy(name);
    request.hook.with_files = statement->verb == VERB_PRINT;
    if (!take_edits(statement, &request.hook.edits, &reply.error) || !client_call(&request, &reply))
        outcome = hook_refuse(&request, &reply, silent);
    if (reply.hook.hooks.count && statement->verb == VERB_PRINT)
        puts("#\n# Create hooks and set their properties.\n#");
    VEC_EACH (hook, &reply.hook.hooks)
        show(statement, hook);
    request_free(&request);
    reply_free(&reply);
    return outcome;
}

struct hook_outcome hook_execute(const struct statement *statement, bool silent)
{
    const char *written = text_or(statement->names, "");
    char *list = mem_copy(written, strcspn(written, "@"));
    struct strings names = {0};
    struct hook_outcome outcome = {0};
    strings_split(&names, list, ", \t");
    strings_remove(&names, "");
    if (names.count == 0)
        outcome = execute_on(statement, NULL, silent);
    VEC_EACH (name, &names)
        if (outcome.error.code == ERR_NONE)
            outcome = execute_on(statement, *name, silent);
    strings_free(&names);
    free(list);
    return outcome;
}
