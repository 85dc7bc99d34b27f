/* sacctmgr: reads one command from its arguments, or many from standard input. */

#include "cli/slurm/sacctmgr.h"

#include "cli/shared/client.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scontrol.h"
#include "command/report.h"

#define FLAG(field) OPTION_SETS_FLAG(struct sacctmgr, field), NULL

static const struct option_def defs[] = {
    {'s', "associations", FLAG(with_associations), "list associations too, as withassoc does"},
    {'i', "immediate", FLAG(immediate), "make changes without asking"},
    SHEET_ROWS(struct sacctmgr, style),
    {'Q', "quiet", FLAG(quiet), "do not describe changes"},
    {'r', "readonly", FLAG(read_only), "refuse to change anything"},
    PROGRAM_ROWS('h'),
    {0, "oneliner", ALREADY_SO("a line for each record, as always", NULL)},
    {0, "json", OPTION_FLAG, OPTION_REFUSED("use --parsable2, or 'berth usage --json'"),
     .whole_name = true},
    {0, "yaml", OPTION_FLAG, OPTION_REFUSED("use --parsable2"), .whole_name = true},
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

static const struct unkept other_verbs[] = {
    {"reconfigure", "there is no slurmdbd, and each change holds at once", ANY_VALUE},
    {"archive", "history is pruned at job_history_duration: keep it with 'berth backup'"},
    {"clear", "no statistics of requests are kept here"},
    {"shutdown", "there is no slurmdbd: to stop the cluster, use 'berth down'"},
    {"ping", "there is no slurmdbd: use 'scontrol ping'"},
    {0},
};

static const struct unkept other_entities[] = {
    {"events", "past states of nodes are not kept: see 'sinfo -R' and 'berth config log node'"},
    {"federations", "there is one cluster"},
    {"jobs", "a finished job's record is fixed; for others, use 'scontrol update'"},
    {"problems", "each change is checked as it is made, so there are none to list"},
    {"reservations", "use 'scontrol show reservation'"},
    {"resources", "a licence is a resource of the server: see 'scontrol show licenses' and qmgr"},
    {"stats", "no statistics of requests are kept here"},
    {"wckeys", "a job may give any key, so there is no list: see 'sreport job SizesByWckey'"},
    {0},
};

void sacctmgr_describe_others(struct entries *entries)
{
    unkept_describe(other_verbs, entries);
    unkept_describe(other_entities, entries);
}

static bool find_entity(const char *word, enum entity *entity)
{
    static const char *const names[ENTITIES] = {
        "accounts acct", "associations", "clusters", "coordinators", "qos", "tres", "users"};
    for (*entity = 0; *entity < ENTITIES; ++*entity)
        if (words_have(names[*entity], word, true))
            return true;
    return false;
}

/* Jobs and their history are one store, so none can run away. */
static int say_no_runaways(void)
{
    struct reply reply;
    bool ok = client_list_cluster(false, &reply);
    if (ok)
        printf("Runaway Jobs: No runaway jobs found on cluster %s\n", cluster_name(&reply));
    int status = ok ? 0 : complain_of_refusal("sacctmgr: error: ", &reply.error);
    reply_free(&reply);
    return status;
}

static int run_other_entity(const struct sacctmgr *options, bool shows, const struct strings *words)
{
    const char *word = words->count > 1 ? words->items[1] : "";
    if (shows && words_have("configuration", word, true))
        return scontrol_show(
            &(struct scontrol){.words = (char *[]){(char[]){"config"}}, .count = 1});
    if (shows && words_have("transactions txn", word, true))
        return sacctmgr_show_transactions(options->style, words->items + 2, words->count - 2);
    if (unkept_find(other_entities, word))
        return unkept_answer(unkept_find(other_entities, word), word);
    if (shows && words_have("runawayjobs orphanjobs lostjobs", word, true))
        return say_no_runaways();
    report("No valid entity in %s command\n"
           "Berth has account, association, cluster, coordinator, qos, tres and user",
           shows ? "list" : words->items[0]);
    return 1;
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
    int status = 1;
    if (verb->changes && options->read_only)
        return complain("Can't run this command in readonly mode.");
    if (!verb->of_file && !find_entity(words->count > 1 ? words->items[1] : "", &wish.entity))
        return run_other_entity(options, verb->run == sacctmgr_show, words);
    wish.keywords = options->with_associations ? WITH_ASSOCIATIONS : 0;
    bool parsed =
        wish_parse(&wish, words->items + first, words->count - first, verb->reading, &err);
    if (parsed && !read_what_matters(&wish))
        complain_of_refusal("sacctmgr: error: ", &wish.directory.cluster.error);
    else if (!parsed || !wish_check_clusters(&wish, &err))
        report(" %s", err.text);
    else
        status = verb->run(&wish);
    wish_free(&wish);
    return status;
}

static int run_command(void *state, const struct strings *words)
{
    const char *word = words->items[0];
    for (const struct verb *verb = verbs; verb < verbs + COUNT_OF(verbs); verb++)
        if (words_have(verb->names, word, true))
            return run_verb(state, verb, words);
    if (words_have("help", word, true))
        manual_print_help(&sacctmgr_manual, "sacctmgr", stdout);
    else if (words_have("version", word, true))
        program_print_version();
    else if (unkept_find(other_verbs, word))
        return unkept_answer(unkept_find(other_verbs, word), word);
    else if (!prompt_set_flag(&sacctmgr_options, state, words))
        return complain("invalid keyword: %s\nTry add, modify, delete, show, dump or load", word);
    return 0;
}

int sacctmgr_main(int argc, char **argv)
{
    struct sacctmgr options = {0};
    struct strings words = {0};
    /* So that poll() tells truly whether an answer is waiting. */
    setvbuf(stdin, NULL, _IONBF, 0);
    int status = program_start(&sacctmgr_manual, argv, &options, &words);
    if (status == GO_ON)
        status = prompt_run(run_command, &options, &words);
    strings_free(&words);
    return status;
}
