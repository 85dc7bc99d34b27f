#include "link/heap.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/* Jobs are freed by the batch, which overflows the usual cache of seven blocks of each size. A
 * large heap fills sooner in huge pages. */
#define VARIABLE "GLIBC_TUNABLES"
#define SETTINGS "glibc.malloc.tcache_count=2000:glibc.malloc.hugetlb=1"

static void run_again(char **argv)
{
    char *folder = program_folder();
    struct strings args = {0};
    strings_give(&args, text_format("%s/berthd", folder));
    for (; *argv; argv++)
        strings_add(&args, *argv);
    strings_add(&args, NULL);
    setenv(VARIABLE, SETTINGS, 1);
    execv(args.items[0], args.items);
    strings_free(&args);
    free(folder);
}

void heap_tune(char **argv)
{
    if (!getenv(VARIABLE))
        run_again(argv);
    if (text_equal(getenv(VARIABLE), SETTINGS))
        unsetenv(VARIABLE);
    /* Fast bins are merged whenever a large block is wanted, which here is for every job. */
    mallopt(M_MXFAST, 0);
}

void heap_share(void)
{
    mallopt(M_ARENA_MAX, 1);
}
