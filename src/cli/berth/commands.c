#include "cli/berth/commands.h"

#include <stdlib.h>

#include "base/version.h"
#include "cli/berth/config.h"
#include "cli/berth/doctor.h"
#include "cli/berth/events.h"
#include "cli/berth/hook.h"
#include "cli/berth/token.h"
#include "command/report.h"

static const struct command subcommands[] = {
    {"up", berth_up, "start a cluster on this machine, or restart what has died", &berth_up_manual},
    {"down", berth_down, "end the running jobs and stop the cluster", &berth_down_manual},
    {"token", berth_token, "print a token that lets other hosts join", &berth_token_manual},
    {"cert", berth_cert, "show or revoke the certificates of the hosts that have joined",
     &berth_cert_manual},
    {"status", berth_status, "show the server, its queues and its nodes", &berth_status_manual},
    {"doctor", berth_doctor, "check this host and the cluster, and say what to mend",
     &berth_doctor_manual},
    {"jobs", berth_jobs, "show jobs, whichever command submitted them", &berth_jobs_manual},
    {"each", berth_each, "run a command on every node at once, however busy", &berth_each_manual},
    {"roll", berth_roll, "do maintenance on a few nodes at a time, as each falls free",
     &berth_roll_manual},
    {"hook", berth_hook, "test a hook, show hooks' figures, or set Slurm's Prolog and Epilog",
     &berth_hook_manual},
    {"import", berth_import, "translate a Slurm, OpenPBS or Torque configuration",
     &berth_import_manual},
    {"config", berth_config, "export, compare or apply the configuration, or list its changes",
     &berth_config_manual},
    {"sim", berth_hand_over, SIM_SUMMARY},
    {"backup", berth_hand_over, BACKUP_SUMMARY},
    {"restore", berth_hand_over, RESTORE_SUMMARY},
    {"value", berth_value, "print the whole of a job's custom resource", &berth_value_manual},
    {"usage", berth_usage, "show what was used, by account, user and period", &berth_usage_manual},
    {"why", berth_why, "say why a job is waiting, and what would start it", &berth_why_manual},
    {"wait", berth_wait, "wait until jobs have finished", &berth_wait_manual},
    {"logs", berth_logs, "print or follow a job's output", &berth_logs_manual},
    {"events", berth_events, "show or follow what happens to jobs and nodes", &berth_events_manual},
    {"api-token", berth_api_token, "print a token for the page and the API",
     &berth_api_token_manual},
    {"help", berth_help, "print the whole manual of any command", &berth_help_manual},
    {0},
};

const struct manual berth_manual = {
    .usage = "COMMAND [OPTION]...",
    .about = "Runs and inspects a Berth cluster. Submit and control jobs with the PBS or Slurm "
             "commands. Each command takes --help.",
    .example = "berth up --nodes 4 && sbatch --wrap hostname",
    .commands = subcommands,
};

int berth_main(int argc, char **argv)
{
    if (argc > 1 && text_equal(argv[1], "--version")) {
        puts("Berth " BERTH_VERSION);
        return 0;
    }
    return berth_choose(&berth_manual, argc, argv);
}
