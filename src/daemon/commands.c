#include "daemon/commands.h"

#include <fcntl.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/arguments.h"
#include "agent/copy.h"
#include "base/version.h"
#include "cli/berth/commands.h"
#include "command/help.h"
#include "command/subcommand.h"
#include "hooks/call.h"
#include "mock/mock.h"
#include "mock/options.h"
#include "server/backup.h"
#include "server/options.h"
#include "server/server.h"
#include "sim/sim.h"
#include "values/reader.h"

static const struct command daemons[] = {
    {"server", server_main, "keep the jobs, and decide where and when each runs", &server_manual},
    {"agent", agent_main, "run jobs on this host", &agent_manual},
    {"mock", mock_main, "stand in for the agents of many nodes", &mock_manual},
    {0},
};

const struct manual berthd_manual = {
    .usage = "COMMAND [OPTION]...",
    .about = "Berth's daemons. Each stays in the foreground, logs to standard error, and keeps its "
             "state in $BERTH_HOME. On one machine, 'berth up' starts them for you.",
    .example = "berthd server --listen 0.0.0.0:7000",
    .commands = daemons,
};

static const struct command handed[] = {
    {"sim", sim_main, SIM_SUMMARY, &berth_sim_manual},
    {"backup", backup_main, BACKUP_SUMMARY, &backup_manual},
    {"restore", restore_main, RESTORE_SUMMARY, &restore_manual},
    {0},
};

const struct manual berthd_handed_manual = {.commands = handed};

static int help_main(int argc, char **argv)
{
    const struct command own = {"berthd", NULL, BERTHD_SUMMARY, &berthd_manual};
    const struct command *const programs[] = {(const struct command[]){own, {0}}, NULL};
    return help_print(programs, handed, argv + 1);
}

/* Berth's own programs start these. */
static const struct command inner[] = {
    {"copy", copy_main},
    {"help", help_main},
    {"hook-pool", hook_pool_main},
    {"value", value_main},
    {0},
};

/* A socket or the store would take the place of one that is closed. The log would be written into
 * it, and libuv will not close those three. */
static void open_standard_streams(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

int berthd_main(int argc, char **argv)
{
    open_standard_streams();
    const char *verb = argc > 1 ? argv[1] : "";
    if (text_equal(verb, "--version"))
        return puts("Berth " BERTH_VERSION) < 0;
    const struct command *command = command_find(inner, verb);
    if (command)
        return command->run(argc - 1, argv + 1);
    if (command_find(handed, verb))
        return berth_choose(&berthd_handed_manual, argc, argv);
    berth_call_as("berthd");
    return berth_choose(&berthd_manual, argc, argv);
}
