/* berth help: a command's whole manual, for where there is no man. */

#include "command/help.h"
#include "cli/berth/commands.h"
#include "cli/pbs/commands.h"
#include "cli/slurm/commands.h"

const struct manual berth_help_manual = {
    .usage = "[COMMAND]...",
    .about = "Prints the whole manual of a command: Berth's own, or a PBS or Slurm one.",
    .example = "berth help sbatch\nberth help config apply",
};

int berth_help(int argc, char **argv)
{
    static const struct command own[] = {{"berth", NULL, BERTH_SUMMARY, &berth_manual}, {0}};
    static const struct command *const programs[] = {pbs_commands, slurm_commands, own, NULL};
    struct strings words = {0};
    berth_parse(&berth_help_manual, argc, argv, NULL, &words);
    strings_free(&words);
    if (argc == 1) {
        manual_print_help(&berth_manual, "berth", stdout);
        return 0;
    }
    if (argc > 2 && text_equal(argv[1], "berth")) {
        argv[1] = argv[0];
        return berth_help(argc - 1, argv + 1);
    }
    const struct command *subcommand = command_find(berth_manual.commands, argv[1]);
    if (text_equal(argv[1], "berthd") || (subcommand && !subcommand->manual))
        return berth_hand_over(argc, argv);
    return help_print(programs, berth_manual.commands, argv + 1);
}
