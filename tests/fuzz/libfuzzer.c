/* The entry points for libFuzzer. FUZZ_TARGET names the target. */

#include <stdint.h>
#include <stdio.h>

#include "targets.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct target *chosen = targets;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    while (chosen->name && !text_equal(chosen->name, getenv("FUZZ_TARGET")))
        chosen++;
    if (!chosen->name) {
        fputs("set FUZZ_TARGET to the name of a target\n", stderr);
        exit(2);
    }
    targets_prepare();
    return 0;
}

/* The copy is no larger than it must be, so that a read past its end is caught. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buf input = {mem_copy(size ? data : (const uint8_t *)"", size), size, size + 1};
    chosen->run(&input);
    buf_free(&input);
    return 0;
}
