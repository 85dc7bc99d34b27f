#include "agent/agent.h"

int agent_main(int argc, char **argv)
{
    return 1;
}
