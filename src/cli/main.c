/* Every command is this one program, chosen by the name that it is called by. */

#include <errno.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/berth/commands.h"
#include "cli/berth/look_up.h"
#include "cli/pbs/commands.h"
#include "cli/slurm/commands.h"
#include "command/report.h"

static const struct command *const dialects[] = {pbs_commands, slurm_commands};

/* The build makes a link for each of these. */
static int print_names(void)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        for (const struct command *command = dialects[i]; command->name; command++)
            puts(command->name);
    return 0;
}

static int run(const char *name, int argc, char **argv)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        for (const struct command *command = dialects[i]; command->name; command++)
            if (text_equal(command->name, name))
                return command->run(argc, argv);
    if (argc == 2 && text_equal(argv[1], "--command-names"))
        return print_names();
    if (argc > 1 && text_equal(argv[1], LOOK_UP_OPTION))
        return look_up_main(argc - 2, argv + 2);
    return berth_main(argc, argv);
}

int main(int argc, char **argv)
{
    return report_finish(run(program_invocation_short_name, argc, argv));
}
