/* sacctmgr: reads one command from its arguments, or many from standard input. */

#include "cli/slurm/sacctmgr.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/shared/report.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/program.h"

#define FLAG(field) OPTION_SETS_FLAG(struct sacctmgr, field), NULL

static const struct option_def defs[] = {
    {'s', "associations", FLAG(with_associations), "list associations too, as withassoc does"},
    {'i', "immediate", FLAG(immediate), "make changes without asking"},
    SHEET_ROWS(struct sacctmgr, style),
    {'Q', "quiet", FLAG(quiet), "do not describe changes"},
    {'r', "readonly", FLAG(read_only), "refuse to change anything"},
    PROGRAM_ROWS('h'),
    VERBOSE_ROW,
};

const struct option_table sacctmgr_options = OPTION_TABLE(defs);

static const struct verb {
    const char *names;
    verb_function *run;
    enum reading reading;
    bool changes;
    bool of_file;
} verbs[] = {
    {"add create", sacctmgr_add, READ_SETTINGS, true},
    {"show list", sacctmgr_show, READ_CONDITIONS},
    {"modify update", sacctmgr_modify, READ_EITHER, true},
    {"delete remove", sacctmgr_delete, READ_CONDITIONS, true},
    {"dump", sacctmgr_dump, READ_CONDITIONS, .of_file = true},
    {"load", sacctmgr_load, READ_CONDITIONS, true, true},
};

static bool find_entity(const char *word, const char *verb, enum entity *entity)
{
    static const char *const names[ENTITIES] = {
        "accounts acct", "associations", "clusters", "coordinators", "qos", "tres", "users"};
    for (*entity = 0; *entity < ENTITIES; ++*entity)
        if (words_have(names[*entity], word, true))
            return true;
    report("No valid entity in %s command\n"
           "Berth has account, association, cluster, coordinator, qos, tres and user",
           verb);
    return false;
}

/* A large site has many users, so they are read only where they matter. */
static bool read_what_matters(struct wish *wish)
{
    enum entity entity = wish->entity;
    bool by_names = entity != ENTITY_FILE && !strings_contain(&wish->users, "");
    bool of_users = entity == ENTITY_FILE || entity == ENTITY_USER ||
                    entity == ENTITY_ASSOCIATION || wish->keywords & WITH_ASSOCIATIONS ||
                    wish->users.count;
    unsigned topics = entity == ENTITY_QOS || entity == ENTITY_TRES ? TOPIC_BIT(TOPIC_QOS)
                      : of_users                                    ? WHOLE_TREE
                                                                    : TOPIC_BIT(TOPIC_ACCOUNTS);
    struct account_query query = {.users = by_names ? wish->users : (struct strings){0}};
    return directory_read(&wish->directory, topics, &query);
}

static int run_verb(const struct sacctmgr *options, const struct verb *verb,
                    const struct strings *words)
{
    struct wish wish = {options, ENTITY_FILE};
    struct error err;
    size_t first = verb->of_file ? 1 : 2;
    const char *called = verb->run == sacctmgr_show ? "list" : words->items[0];
    int status = 1;
    if (verb->changes && options->read_only)
        return complain("Can't run this command in readonly mode.");
    if (!verb->of_file &&
        !find_entity(words->count > 1 ? words->items[1] : "", called, &wish.entity))
        return 1;
    wish.keywords = options->with_associations ? WITH_ASSOCIATIONS : 0;
    if (!wish_parse(&wish, words->items + first, words->count - first, verb->reading, &err))
        report(" %s", err.text);
    else if (!read_what_matters(&wish))
        complain_of_refusal("sacctmgr: error: ", &wish.directory.cluster.error);
    else
        status = verb->run(&wish);
    wish_free(&wish);
    return status;
}

static int run_command(const struct sacctmgr *options, const struct strings *words)
{
    const char *word = words->items[0];
    for (const struct verb *verb = verbs; verb < verbs + COUNT_OF(verbs); verb++)
        if (words_have(verb->names, word, true))
            return run_verb(options, verb, words);
    if (words_have("help", word, true))
        manual_print_help(&sacctmgr_manual, "sacctmgr", stdout);
    else if (words_have("version", word, true))
        program_print_version();
    else
        return complain("invalid keyword: %s\nTry add, modify, delete, show, dump or load", word);
    return 0;
}

static int run_input(const struct sacctmgr *options)
{
    char *line = NULL;
    size_t capacity = 0;
    int status = 0;
    for (bool done = false; !done;) {
        struct strings words = {0};
        struct error err;
        if (isatty(STDIN_FILENO))
            fputs("sacctmgr: ", stdout);
        if (getline(&line, &capacity, stdin) < 0)
            break;
        if (!split_quoted(line, " \t\r\n", &words, &err))
            status = complain_of(&err);
        else if (words.count && words_have("quit exit", words.items[0], true))
            done = true;
        else if (words.count)
            status |= run_command(options, &words);
        strings_free(&words);
    }
    free(line);
    return status;
}

int sacctmgr_main(int argc, char **argv)
{
    struct sacctmgr options = {0};
    struct strings words = {0};
    /* So that poll() tells truly whether an answer is waiting. */
    setvbuf(stdin, NULL, _IONBF, 0);
    int status = program_start(&sacctmgr_manual, argv, &options, &words);
    if (status == GO_ON)
        status = words.count ? run_command(&options, &words) : run_input(&options);
    strings_free(&words);
    return status;
}
