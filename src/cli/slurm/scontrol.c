/* scontrol: its options, and finding the subcommand. */

#include "cli/slurm/scontrol.h"

#include <stdlib.h>

#include "cli/slurm/commands.h"
#include "cli/slurm/json_rows.h"
#include "cli/slurm/program.h"
#include "cli/slurm/prompt.h"
#include "command/report.h"

static int version(const struct scontrol *scontrol)
{
    program_print_version();
    return 0;
}

static int help(const struct scontrol *scontrol)
{
    manual_print_help(&scontrol_manual, "scontrol", stdout);
    return 0;
}

static int choose_cluster(const struct scontrol *scontrol)
{
    struct error err;
    return option_check_cluster(NULL, scontrol->words[0], &err) ? 0 : complain_of(&err);
}

/* The first that starts with the user's word is meant. */
static const struct {
    const char *name;
    subcommand *run;
    size_t fewest_words;
    const char *words;
    const char *help;
} subcommands[] = {
    {"show", scontrol_show, 1, "WHAT [NAME]", "print records"},
    {"update", scontrol_update, 0, "KEY=VALUE...",
     "change the jobs of JobId or JobName, or a NodeName, PartitionName or ReservationName"},
    {"hold", scontrol_hold, 1, "JOBS",
     "keep them from starting; the owner cannot lift an operator's hold"},
    {"uhold", scontrol_uhold, 1, "JOBS", "the same, but the owner can lift it"},
    {"holdu", scontrol_uhold, 1},
    {"release", scontrol_release, 1, "JOBS", "lift their holds"},
    {"requeue", scontrol_requeue, 1, "[Incomplete] JOBS",
     "queue running or finished jobs again; with Incomplete, only those that run"},
    {"requeuehold", scontrol_requeuehold, 1, "[Incomplete] [State=SpecialExit] JOBS",
     "the same, with a hold; SpecialExit adds nothing to that"},
    {"top", scontrol_top, 1, "JOBS",
     "put each before its owner's other jobs of the same partition and priority"},
    {"create", scontrol_create, 0, "KEY=VALUE...", "make a PartitionName or a ReservationName"},
    {"delete", scontrol_delete, 0, "KEY=NAME", "remove one of those, or a NodeName"},
    {"ping", scontrol_ping, 0, "", "say whether the server answers"},
    {"write", scontrol_write, 1, "batch_script JOB [FILE]", "save a job's script; - prints it"},
    {"version", version, 0, "", "print the version"},
    {"help", help, 0, "", "print a summary"},
    {"suspend", scontrol_suspend, 1, "JOBS", "freeze them, and free their CPUs"},
    {"resume", scontrol_resume, 1, "JOBS", "let them go on as soon as they have room"},
    {"reboot", scontrol_reboot, 1, "[ASAP] [nextstate=RESUME|DOWN] [reason=TEXT] ALL|HOSTS",
     "start a roll that reboots each node once it is idle"},
    {"reboot_nodes", scontrol_reboot, 1},
    {"cancel_reboot", scontrol_cancel_reboot, 1, "ALL|HOSTS",
     "take nodes out of a roll that is yet to reboot them"},
    {"completing", scontrol_completing, 0, "", "list the jobs that are ending, with their nodes"},
    {"wait_job", scontrol_wait_job, 1, "JOB", "wait until it runs; fail if it has ended"},
    {"listpids", scontrol_listpids, 0, "[JOB[.STEP]]", "list jobs' processes on this host"},
    {"pidinfo", scontrol_pidinfo, 1, "PID", "name the job that a process on this host is part of"},
    {"cluster", choose_cluster, 1, "NAME", "check that this is the cluster of that name"},
};

static const struct unkept others[] = {
    {"reconfigure",
     "no file is read, and each change holds at once; for a file, see 'berth config'", ANY_VALUE},
    {"setdebug setdebugflags schedloglevel", "the logs have no levels", ANY_VALUE},
    {"fsdampeningfactor", "fair share goes by rank, which needs no damping", ANY_VALUE},
    {"shutdown abort", "use 'berth down', or stop the service"},
    {"takeover", "a standby takes over by itself, so stop the leader"},
    {"notify", "qmsg adds a line to a job's output, and scancel signals it"},
    {"token", "there is no JWT; for the HTTP API, use 'berth api-token'"},
    {"errnumstr", "errors have no numbers, and each says its cause"},
    {"getaddrs", "agents connect to the server, which keeps no addresses"},
    {"power", "nodes are not switched off to save power"},
    {0},
};

void describe_subcommands(struct entries *entries)
{
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        const char *words = text_or(subcommands[i].words, "");
        char *term = text_format("%s%s%s", subcommands[i].name, *words ? " " : "", words);
        if (subcommands[i].help)
            entries_add(entries, term, subcommands[i].help, WORKS);
        free(term);
    }
    unkept_describe(others, entries);
}

static const struct option_def defs[] = {
    {'d', "details", OPTION_SETS_FLAG(struct scontrol, style.details),
     .help = "show each job's CPUs and memory on each node"},
    {'o', "oneliner", OPTION_SETS_FLAG(struct scontrol, style.one_line),
     .help = "print each record on one line"},
    {'Q', "quiet", OPTION_SETS_FLAG(struct scontrol, quiet), .help = "print no notices"},
    JSON_ROWS(struct scontrol, json),
    PROGRAM_ROWS('h'),
    {'a', "all", ALREADY_SO("every partition, as always: none is hidden", "SCONTROL_ALL")},
    {0, "hide", ALREADY_SO("leave out hidden partitions, of which there are none", NULL)},
    {'F', "future",
     ALREADY_SO("nodes that are yet to be set up too: there are none", "SCONTROL_FUTURE")},
    FEDERATION_ROWS("SCONTROL"),
    SIBLING_ROW("SCONTROL"),
    {'u', "uid", OPTION_VALUE,
     OPTION_REFUSED("the kernel says who is calling, so run the command as that user")},
    VERBOSE_ROW,
};
const struct option_table scontrol_options = OPTION_TABLE(defs);

static int dispatch(void *state, const struct strings *words)
{
    struct scontrol *scontrol = state;
    const char *word = words->items[0];
    struct suggestion near = {.word = word};
    scontrol->words = words->items + 1;
    scontrol->count = words->count - 1;
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        suggestion_offer(&near, subcommands[i].name);
        if (!word_starts(word, subcommands[i].name))
            continue;
        if (scontrol->json && subcommands[i].run != scontrol_show)
            return complain("--json goes only with 'show': leave it out");
        if (scontrol->count >= subcommands[i].fewest_words)
            return subcommands[i].run(scontrol);
        report("too few arguments for keyword:%s", word);
        return 1;
    }
    if (unkept_find(others, word))
        return unkept_answer(unkept_find(others, word), word);
    if (prompt_set_flag(&scontrol_options, scontrol, words))
        return 0;
    report("invalid keyword: %s%s%s", word, near.best ? "\nDid you mean " : "",
           text_or(near.best, ""));
    return 1;
}

int scontrol_main(int argc, char **argv)
{
    struct scontrol scontrol = {0};
    struct strings operands = {0};
    int status = program_start(&scontrol_manual, argv, &scontrol, &operands);
    if (status == GO_ON)
        status = prompt_run(dispatch, &scontrol, &operands);
    strings_free(&operands);
    return status;
}
