/* Signals to a command that polls, turned into things to read. */
#pragma once

/* Starts to catch the signals in a list that ends in 0, but leaves HUP ignored under nohup.
 * Each also breaks off a blocked system call. */
void interrupts_catch(const int *signals);
/* Readable while some wait to be taken. */
int interrupts_fd(void);
/* The next that came, or 0. */
int interrupts_take(void);

/* For a command that may requeue the job that it runs in. The TERM which that brings on can come
 * before the server's answer, and would make a requeue that worked look like a failure. */
void interrupts_outlive_own_job(void);
