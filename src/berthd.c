/* The daemons. Each runs in the foreground, logs to standard error, and keeps its state in
 * $BERTH_HOME. */

#include <stdio.h>

#include "agent/agent.h"
#include "agent/copy.h"
#include "base/text.h"
#include "base/version.h"
#include "hooks/call.h"
#include "mock/mock.h"
#include "server/backup.h"
#include "server/server.h"
#include "sim/sim.h"
#include "values/reader.h"

static const char usage[] =
    "usage: berthd server [--listen ADDR:PORT] [--store postgresql://...]\n"
    "       berthd agent --server ADDR:PORT[,ADDR:PORT] --token TOKEN [--name NAME] [--login]\n"
    "Berth's daemons. On one machine, 'berth up' starts them for you.\n";

int main(int argc, char **argv)
{
    const char *verb = argc > 1 ? argv[1] : "";
    if (text_equal(verb, "server"))
        return server_main(argc - 1, argv + 1);
    if (text_equal(verb, "agent"))
        return agent_main(argc - 1, argv + 1);
    if (text_equal(verb, "mock"))
        return mock_main(argc - 1, argv + 1);
    if (text_equal(verb, "backup"))
        return backup_main(argc - 1, argv + 1);
    if (text_equal(verb, "restore"))
        return restore_main(argc - 1, argv + 1);
    if (text_equal(verb, "sim"))
        return sim_main(argc - 1, argv + 1);
    if (text_equal(verb, "hook-pool"))
        return hook_pool_main(argc - 1, argv + 1);
    if (text_equal(verb, "copy"))
        return copy_main(argc - 1, argv + 1);
    if (text_equal(verb, "value"))
        return value_main(argc - 1, argv + 1);
    if (text_equal(verb, "--version"))
        return puts("Berth " BERTH_VERSION) < 0;
    bool asked = text_equal(verb, "--help");
    fputs(usage, asked ? stdout : stderr);
    return asked ? 0 : 2;
}
