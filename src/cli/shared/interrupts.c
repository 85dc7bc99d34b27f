#include "cli/shared/interrupts.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

static int ends[2] = {-1, -1};

static void note(int number)
{
    int cause = errno;
    unsigned char byte = (unsigned char)number;
    /* The pipe is full only when thousands are waiting already. */
    (void)!write(ends[1], &byte, 1);
    errno = cause;
}

void interrupts_catch(const int *signals)
{
    const struct sigaction action = {.sa_handler = note};
    if (ends[0] < 0 && pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return;
    for (; *signals; signals++) {
        struct sigaction before;
        bool ignored = sigaction(*signals, NULL, &before) == 0 && before.sa_handler == SIG_IGN;
        if (!ignored || *signals != SIGHUP)
            sigaction(*signals, &action, NULL);
    }
}

int interrupts_fd(void)
{
    return ends[0];
}

int interrupts_take(void)
{
    unsigned char byte;
    return read(ends[0], &byte, 1) == 1 ? byte : 0;
}

void interrupts_outlive_own_job(void)
{
    if (getenv("SLURM_JOB_ID") || getenv("PBS_JOBID"))
        signal(SIGTERM, SIG_IGN);
}
