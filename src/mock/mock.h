/* `berthd mock`: one process that stands in for the agents of many nodes, for rehearsing a large
 * site. Each node has its own connection and its own ledger, so the server cannot tell. */
#pragma once

int mock_main(int argc, char **argv);
