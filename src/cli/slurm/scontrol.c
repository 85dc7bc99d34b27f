/* scontrol: finds the subcommand, and reads the NAME=VALUE words of those that change something. */

#include "cli/slurm/scontrol.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/shared/report.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/names.h"
#include "cli/slurm/program.h"
#include "cli/slurm/reservation.h"

enum verb { UPDATE, CREATE, DELETE };

static const char *const verbs[] = {"update", "create", "delete"};

/* A name may be shortened, though not so far that it could be one of another's attributes. */
static const struct {
    const char *name;
    size_t shortest;
    updater *apply[COUNT_OF(verbs)];
} entities[] = {
    {"JobId", 3, {update_job}},
    {"ReservationName", 3, {update_reservation, create_reservation, delete_reservation}},
    {"NodeName", 4, {update_node}},
    {"PartitionName", 3, {update_partition, create_partition, delete_partition}},
};

int complain_of_name(const struct assignment *change)
{
    report("Update of this parameter is not supported: %s\nRequest aborted", change->word);
    return 1;
}

int complain_of_value(const struct assignment *change, const char *cause)
{
    report("Invalid input: %s\nRequest aborted\n%s", change->word, cause);
    return 1;
}

/* As in `create reservation ReservationName=course ...`. */
static bool has_needless_keyword(const struct scontrol *scontrol)
{
    const char *first = scontrol->words[0];
    if (scontrol->count < 2 || !strchr(scontrol->words[1], '=') || strlen(first) < 3 ||
        !word_starts(first, "ReservationName"))
        return false;
    for (size_t i = 1; i < scontrol->count; i++)
        if (strncasecmp(scontrol->words[i], "res", strlen("res")) == 0)
            return true;
    return false;
}

/* The first word may lack its sign: `update job 12 ...`. A new reservation may lack its name. */
static int read_assignments(const struct scontrol *scontrol, struct assignments *changes)
{
    for (size_t i = has_needless_keyword(scontrol); i < scontrol->count; i++) {
        const char *word = scontrol->words[i];
        const char *equals = strchr(word, '=');
        struct assignment *change = VEC_ADD(changes);
        change->word = word;
        if (equals && equals > word) {
            int sign = strchr("+-", equals[-1]) != NULL;
            change->name = mem_copy(word, (size_t)(equals - word - sign));
            change->value = text_format("%.*s%s", sign, equals - 1, equals + 1);
        } else if (i == 0 && (scontrol->count == 1 || strchr(scontrol->words[1], '=')) &&
                   strlen(word) > 2 && word_starts(word, "ReservationName")) {
            change->name = text_copy(word);
            change->value = text_copy("");
        } else if (i == 0 && scontrol->count > 1) {
            change->name = text_copy(word);
            change->value = text_copy(scontrol->words[++i]);
        } else {
            return complain_of_value(change, "write each change as NAME=VALUE");
        }
    }
    return GO_ON;
}

static int apply_to_entity(enum verb verb, struct assignments *changes)
{
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        VEC_EACH (change, changes) {
            if (!entities[i].apply[verb] || strlen(change->name) < entities[i].shortest ||
                !word_starts(change->name, entities[i].name))
                continue;
            struct assignment target = *change;
            VEC_REMOVE(changes, (size_t)(change - changes->items));
            int status = entities[i].apply[verb](target.value, changes);
            *VEC_ADD(changes) = target;
            return status;
        }
    }
    report("No valid entity in %s command\nBerth can update a JobId, NodeName, PartitionName or "
           "ReservationName, and create or delete the last two",
           verbs[verb]);
    return 1;
}

static int change(const struct scontrol *scontrol, enum verb verb)
{
    struct assignments changes = {0};
    if (scontrol->count == 0) {
        report("too few arguments for %s keyword", verbs[verb]);
        return 1;
    }
    int status = read_assignments(scontrol, &changes);
    if (status == GO_ON)
        status = apply_to_entity(verb, &changes);
    VEC_EACH (each, &changes) {
        free(each->name);
        free(each->value);
    }
    VEC_FREE(&changes);
    return status;
}

static int update(const struct scontrol *scontrol)
{
    return change(scontrol, UPDATE);
}

static int create(const struct scontrol *scontrol)
{
    return change(scontrol, CREATE);
}

static int delete_entity(const struct scontrol *scontrol)
{
    return change(scontrol, DELETE);
}

static int version(const struct scontrol *scontrol)
{
    program_print_version();
    return 0;
}

static subcommand help;

/* The first that starts with the user's word is meant. Those with no function are refused. */
static const struct {
    const char *name;
    subcommand *run;
    size_t fewest_words;
} subcommands[] = {
    {"show", scontrol_show, 1},
    {"update", update},
    {"hold", scontrol_hold, 1},
    {"uhold", scontrol_uhold, 1},
    {"release", scontrol_release, 1},
    {"requeue", scontrol_requeue, 1},
    {"requeuehold", scontrol_requeuehold, 1},
    {"top", scontrol_top, 1},
    {"create", create},
    {"delete", delete_entity},
    {"ping", scontrol_ping},
    {"write", scontrol_write, 2},
    {"version", version},
    {"help", help},
    {"suspend", scontrol_suspend, 1},
    {"resume", scontrol_resume, 1},
    {"reconfigure"},
    {"reboot", scontrol_reboot, 1},
    {"shutdown"},
};

static const struct option_def defs[] = {
    {'d', "details", OPTION_SETS_FLAG(struct scontrol, style.details),
     .help = "show each job's CPUs and memory on each node"},
    {'o', "oneliner", OPTION_SETS_FLAG(struct scontrol, style.one_line),
     .help = "print each record on one line"},
    {'Q', "quiet", OPTION_SETS_FLAG(struct scontrol, quiet), .help = "print no notices"},
    PROGRAM_ROWS('h'),
    {'a', "all", OPTION_FLAG, option_already_so},
    {0, "hide", OPTION_FLAG, option_already_so},
    {0, "local", OPTION_FLAG, option_already_so},
    {'v', "verbose", OPTION_FLAG},
};

static const struct program program = {
    "[OPTION...] COMMAND\n\n"
    "  show job|node|partition|reservation|licenses [NAME]\n"
    "  show config\n"
    "  show assoc_mgr [accounts=NAMES] [users=NAMES] [qos=NAMES] [flags=assoc,qos]\n"
    "  show hostnames|hostlist|hostlistsorted [HOSTS]\n"
    "  hold|uhold|release|requeue|requeuehold|top|suspend|resume JOB...\n"
    "  update JobId=JOB|NodeName=HOSTS|PartitionName=NAME ATTRIBUTE=VALUE...\n"
    "  create|delete PartitionName=NAME [ATTRIBUTE=VALUE...]\n"
    "  create|update|delete ReservationName=NAME [ATTRIBUTE=VALUE...]\n"
    "  reboot [ASAP] [nextstate=RESUME|DOWN] [reason=TEXT] ALL|HOSTS\n"
    "  write batch_script JOB [FILE]\n"
    "  ping",
    OPTION_TABLE(defs),
    OPTIONS_ANYWHERE,
    1,
};

static int help(const struct scontrol *scontrol)
{
    program_print_help(&program);
    return 0;
}

static int dispatch(struct scontrol *scontrol, const struct strings *operands)
{
    const char *word = operands->items[0];
    struct suggestion near = {.word = word};
    scontrol->words = operands->items + 1;
    scontrol->count = operands->count - 1;
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        suggestion_offer(&near, subcommands[i].name);
        if (!word_starts(word, subcommands[i].name))
            continue;
        if (!subcommands[i].run)
            return complain("Berth does not support 'scontrol %s'", subcommands[i].name);
        if (scontrol->count >= subcommands[i].fewest_words)
            return subcommands[i].run(scontrol);
        report("too few arguments for keyword:%s", word);
        return 1;
    }
    report("invalid keyword: %s%s%s", word, near.best ? "\nDid you mean " : "",
           text_or(near.best, ""));
    return 1;
}

int scontrol_main(int argc, char **argv)
{
    struct scontrol scontrol = {0};
    struct strings operands = {0};
    int status = program_start(&program, argv, &scontrol, &operands);
    if (status == GO_ON && operands.count == 0)
        status = complain("give a command, such as 'scontrol show job'; --help lists them");
    if (status == GO_ON)
        status = dispatch(&scontrol, &operands);
    strings_free(&operands);
    return status;
}
