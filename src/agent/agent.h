/* `berthd agent`: one node's daemon. It starts a shepherd for each part that the server orders. */
#pragma once

int agent_main(int argc, char **argv);
