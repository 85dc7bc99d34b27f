#include "cli/berth/commands.h"

#include <stdlib.h>

#include "base/version.h"
#include "cli/berth/config.h"
#include "cli/berth/hook.h"
#include "cli/berth/token.h"
#include "cli/shared/report.h"

static const struct command subcommands[] = {
    {"up", berth_up, "start a cluster on this machine, or restart what has died"},
    {"down", berth_down, "end the running jobs and stop the cluster"},
    {"token", berth_token, "print a token that lets other hosts join"},
    {"cert", berth_cert, "show or revoke the certificates of the hosts that have joined"},
    {"status", berth_status, "show the server, its queues and its nodes"},
    {"jobs", berth_jobs, "show jobs, whichever command submitted them"},
    {"each", berth_each, "run a command on every node at once, however busy"},
    {"roll", berth_roll, "do maintenance on a few nodes at a time, as each falls free"},
    {"hook", berth_hook, "test a hook, show hooks' figures, or set Slurm's Prolog and Epilog"},
    {"import", berth_import, "translate a Slurm, OpenPBS or Torque configuration"},
    {"config", berth_config, "export, compare or apply the configuration, or list its changes"},
    {"sim", berth_hand_over, "replay a trace, or this cluster's history, through the scheduler"},
    {"backup", berth_hand_over, "copy a cluster, which may be running, to a file"},
    {"restore", berth_hand_over, "open a backup in SQLite or PostgreSQL"},
    {"value", berth_value, "print the whole of a job's custom resource"},
    {"usage", berth_usage, "show what was used, by account, user and period"},
    {"why", berth_why, "say why a job is waiting, and what would start it"},
};

static void print_help(FILE *out)
{
    fputs("usage: berth COMMAND [OPTION]...\n\n", out);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        fprintf(out, "  %-8s %s\n", subcommands[i].name, subcommands[i].summary);
    fputs("\nEach takes --help. Submit and control jobs with the PBS or Slurm commands:\n"
          "  berth up --nodes 4 && sbatch --wrap hostname\n",
          out);
}

int berth_main(int argc, char **argv)
{
    if (argc < 2 || berth_is_help(argv[1]) || text_equal(argv[1], "help")) {
        print_help(argc < 2 ? stderr : stdout);
        return argc < 2 ? BERTH_EXIT_USAGE : 0;
    }
    if (text_equal(argv[1], "--version")) {
        puts("Berth " BERTH_VERSION);
        return 0;
    }
    struct suggestion near = {.word = argv[1]};
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        if (text_equal(subcommands[i].name, argv[1]))
            return subcommands[i].run(argc - 1, argv + 1);
        suggestion_offer(&near, subcommands[i].name);
    }
    report("berth: there is no command '%s': try 'berth %s'", argv[1],
           text_or(near.best, "--help"));
    return BERTH_EXIT_USAGE;
}
