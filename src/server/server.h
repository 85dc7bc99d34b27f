/* `berthd server`: the engine, driven by a socket, a clock and a writing thread. */
#pragma once

int server_main(int argc, char **argv);
