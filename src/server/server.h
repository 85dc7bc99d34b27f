/* `berthd server`: the engine, driven by its connections, a clock and the thread that uses the
 * store. */
#pragma once

int server_main(int argc, char **argv);
