/* The daemons, and the subcommands of `berth` that need what they link. */

#include "daemon/commands.h"

int main(int argc, char **argv)
{
    return berthd_main(argc, argv);
}
