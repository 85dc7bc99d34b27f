#include "cli/berth/commands.h"

int berth_main(int argc, char **argv)
{
    return 2;
}
