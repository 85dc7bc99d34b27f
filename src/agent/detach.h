/* What a forked child drops of its parent: descriptors, signal handling and name. */
#pragma once

#include <sys/types.h>

/* For the agent: a fork whose child has every signal blocked, or one for it would reach the loop.
 */
pid_t detach_fork_deaf(void);
/* The same, with the child in that v2 cgroup unless it is NULL. If it cannot be, it says so and
 * stays in the agent's. */
pid_t detach_fork_deaf_into(const char *cgroup);
/* As fork(), for a process that has closed the agent's descriptors. After a plain fork() libuv
 * would close two numbers that were its own, and that now mean something else. */
pid_t detach_fork(void);
/* The same, with the child born in that v2 cgroup. Where the kernel cannot do that, it fails. */
pid_t detach_fork_into(const char *cgroup);

/* Closes every descriptor above 2 except `kept` (-1: none), and points those below `first_open`
 * at /dev/null. */
void detach_descriptors(int first_open, int kept);

/* Closes every descriptor above 2 but these two, either of which may be -1. */
void detach_descriptors_but(int one, int other);

/* In the agent, once: stops ignoring what its parent ignored, which jobs would inherit. */
void detach_inherited_actions(void);
/* Gives the signals that the agent catches or ignores their default action. Blocked ones stay so.
 */
void detach_signal_actions(void);
void detach_signal_mask(void);

/* Sets what `ps` shows, cut to the room that the command line had. The arguments are lost. */
void detach_title(const char *name, const char *detail);
/* The size of the command line. The agent asks once, and so spares each child a visit to /proc. */
size_t detach_title_room(void);
