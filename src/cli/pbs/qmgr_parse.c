#include "cli/pbs/qmgr_parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/pbs/errors.h"
#include "cli/pbs/qmgr_edits.h"

#define BLANKS " \t\r"

/* Any start of a word stands for the first that it fits. */
static const char *const verbs[] = {"create", "delete", "set",  "unset", "list",
                                    "print",  "help",   "quit", "exit",  NULL};
/* Those that Berth has are in the order of enum config_kind. */
static const char *const objects[] = {"server", "queue", "node", "resource", "sched", "account",
                                      "user",   "qos",   "hook", "pbshook",  NULL};

static bool at_end(const char **c)
{
    *c += strspn(*c, BLANKS);
    return **c == '\0' || **c == ';' || **c == '#';
}

bool statement_follows(const char **text)
{
    *text += strspn(*text, BLANKS ";");
    return !at_end(text);
}

/* The index of the keyword, or -1 with the word as the error's subject. */
static int read_keyword(const char **c, const char *const *words, const char *choices,
                        struct error *err)
{
    size_t size = at_end(c) ? 0 : strcspn(*c, BLANKS ";");
    char *word = mem_copy(*c, size);
    struct suggestion near = {.word = word};
    int found = -1;
    for (int i = 0; size && found < 0 && words[i]; i++) {
        size_t whole = strlen(words[i]);
        bool plural = size == whole + 1 && tolower((unsigned char)word[whole]) == 's';
        found = strncasecmp(word, words[i], plural ? whole : size) == 0 ? i : -1;
        suggestion_offer(&near, words[i]);
    }
    if (found < 0)
        error_set(err, ERR_USAGE, word, "try %s", text_or(near.best, choices));
    *c += size;
    free(word);
    return found;
}

/* A resource's name may hold a dash, which is not that of -=. */
static bool is_inner_dash(const char *name, size_t at)
{
    return name[at] == '-' && name[at + 1] != '=' && memchr(name, '.', at);
}

static size_t attribute_size(const char *c)
{
    size_t size = 0;
    while (isalnum((unsigned char)c[size]) || c[size] == '_' || c[size] == '.' ||
           is_inner_dash(c, size))
        size++;
    return size;
}

static bool read_operator(const char **c, enum edit_op *op)
{
    *c += strspn(*c, BLANKS);
    *op = **c == '+' ? EDIT_ADD : **c == '-' ? EDIT_REMOVE : EDIT_SET;
    const char *rest = text_after(*c + (*op != EDIT_SET), "=");
    if (rest)
        *c = rest + strspn(rest, BLANKS);
    return rest;
}

static bool starts_assignment(const char *c)
{
    enum edit_op op;
    c += strspn(c, BLANKS);
    c += attribute_size(c);
    return read_operator(&c, &op);
}

static bool read_quoted(const char **text, struct buf *value, struct error *err)
{
    bool escapes = **text == '$';
    const char *c = *text + escapes;
    for (char quote = *c++; *c != quote; c++) {
        if (!*c)
            return FAIL(err, ERR_USAGE, "a quote is not closed: add its partner");
        bool escaped = escapes && text_after(c, "\\x") && isxdigit((unsigned char)c[2]) &&
                       isxdigit((unsigned char)c[3]);
        if (escaped) {
            buf_add_char(value, (char)strtol((char[]){c[2], c[3], '\0'}, NULL, 16));
            c += 3;
        } else {
            buf_add_char(value, *c);
        }
    }
    *text = c + 1;
    return true;
}

/* Without quotes, a comma belongs to the value unless another assignment follows it. */
static bool read_value(const char **c, bool with_spaces, struct buf *value, struct error *err)
{
    if (**c == '"' || **c == '\'' || text_after(*c, "$'"))
        return read_quoted(c, value, err);
    if (at_end(c))
        return FAIL(err, ERR_USAGE, "a value is missing: give one, or use unset");
    for (; **c && **c != ';' && !(**c == ',' && starts_assignment(*c + 1)); ++*c) {
        const char *rest = *c;
        if (strchr(BLANKS, **c) && (!with_spaces || at_end(&rest) || *rest == ','))
            break;
        buf_add_char(value, **c);
    }
    return true;
}

static bool read_edit(const char **c, struct statement *statement, struct error *err)
{
    size_t size = at_end(c) ? 0 : attribute_size(*c);
    struct edit *edit = VEC_ADD(&statement->edits);
    *edit = (struct edit){mem_copy(*c, size), EDIT_UNSET};
    *c += size;
    if (size == 0)
        return FAIL(err, ERR_USAGE,
                    "an attribute's name is missing, as in: set queue workq enabled = True");
    /* A hook's names are checked as it runs. */
    bool any_name = statement->kind == CONFIG_HOOK || statement->is_foreign;
    if (statement->verb > VERB_SET)
        return statement->verb != VERB_UNSET || any_name ||
               edit_is_known(statement->kind, edit->name, err);
    struct buf value = {0};
    bool ok =
        (read_operator(c, &edit->op) || FAIL(err, ERR_USAGE, "write %.80s = VALUE", edit->name)) &&
        (any_name || edit_is_known(statement->kind, edit->name, err)) &&
        read_value(c, statement->is_foreign, &value, err);
    edit->value = buf_take(&value);
    /* Torque prints a node's status as a list of assignments. */
    if (statement->is_foreign && statement->kind == CONFIG_NODE && strcasestr(edit->name, "status"))
        *c += strlen(*c);
    return ok;
}

static bool read_edits(const char **c, struct statement *statement, struct error *err)
{
    if (at_end(c) && statement->verb != VERB_SET && statement->verb != VERB_UNSET)
        return true;
    if (statement->verb == VERB_DELETE)
        return FAIL(err, ERR_USAGE, "delete takes only names, with commas between them");
    for (; read_edit(c, statement, err); ++*c) {
        if (at_end(c))
            return true;
        if (**c != ',')
            return FAIL(err, ERR_USAGE,
                        "put a comma between attributes, and quotes round a value with spaces");
    }
    return false;
}

static size_t names_size(const char *c)
{
    size_t size = strcspn(c, BLANKS ";");
    while (size && c[size - 1] == ',' && c[size] && c[size] != ';') {
        size += strspn(c + size, BLANKS);
        size += strcspn(c + size, BLANKS ";");
    }
    return size;
}

/* The server and the scheduler need no name, so there a lone word is an attribute if it can be. */
static void read_names(const char **c, struct statement *statement)
{
    if (at_end(c) || starts_assignment(*c))
        return;
    size_t size = names_size(*c);
    const char *after = *c + size;
    char *names = mem_copy(*c, size);
    struct error unused;
    if (config_is_single(statement->kind) && at_end(&after) && statement->verb != VERB_CREATE &&
        (statement->verb <= VERB_UNSET || strchr(names, ',') ||
         edit_is_known(statement->kind, names, &unused))) {
        free(names);
        return;
    }
    statement->names = names;
    *c += size;
}

static enum fault parse(const char **text, struct statement *statement, struct error *err)
{
    int verb = read_keyword(text, verbs, "create, delete, set, unset, list or print", err);
    if (verb < 0)
        return FAULT_VERB;
    statement->verb = MIN_OF((enum verb)verb, VERB_QUIT);
    if (statement->verb >= VERB_HELP) {
        *text += strcspn(*text, ";");
        return FAULT_NONE;
    }
    int object = read_keyword(
        text, objects, "server, queue, node, resource, sched, account, user, qos or hook", err);
    if (object > CONFIG_HOOK)
        error_set(err, ERR_UNSUPPORTED, objects[object], "Berth has no built-in hooks: write hook");
    if (object < 0 || object > CONFIG_HOOK)
        return FAULT_OBJECT;
    statement->kind = (enum config_kind)object;
    read_names(text, statement);
    if (statement->kind == CONFIG_RESOURCE && statement->verb < VERB_LIST &&
        !isalpha((unsigned char)*text_or(statement->names, ""))) {
        *text -= strlen(text_or(statement->names, ""));
        error_set(err, ERR_USAGE, "", "give the resource a name that starts with a letter");
        return FAULT_NAME;
    }
    if (!statement->names && !config_is_single(statement->kind) && statement->verb < VERB_LIST) {
        error_set(err, ERR_USAGE, "", "name the %s, or write @default for all", objects[object]);
        return FAULT_NAME;
    }
    return read_edits(text, statement, err) ? FAULT_NONE : FAULT_ATTRIBUTE;
}

enum fault statement_parse(const char **text, struct statement *statement, struct error *err)
{
    *statement = (struct statement){0};
    return parse(text, statement, err);
}

enum fault statement_parse_foreign(const char **text, struct statement *statement,
                                   struct error *err)
{
    *statement = (struct statement){.is_foreign = true};
    return parse(text, statement, err);
}

void statement_free(struct statement *statement)
{
    VEC_EACH (edit, &statement->edits)
        object_free(&edit_schema, edit);
    VEC_FREE(&statement->edits);
    free(statement->names);
}

void value_quote(const char *value, struct buf *out)
{
    struct buf safe = {0};
    buf_add_printable(&safe, value);
    bool plain = text_equal(buf_text(&safe), value);
    char quote = strchr(value, '"') ? '\'' : '"';
    buf_free(&safe);
    if (plain && *value && !strpbrk(value, " ,;#\"'\\$")) {
        buf_add_text(out, value);
    } else if (plain && !strchr(value, quote)) {
        buf_printf(out, "%c%s%c", quote, value, quote);
    } else {
        buf_add_text(out, "$'");
        for (const unsigned char *c = (const unsigned char *)value; *c; c++) {
            if (*c < ' ' || *c > '~' || *c == '\'' || *c == '\\')
                buf_printf(out, "\\x%02x", *c);
            else
                buf_add_char(out, (char)*c);
        }
        buf_add_char(out, '\'');
    }
}
