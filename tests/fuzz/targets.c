#include "targets.h"

#include <string.h>

#include "model/pack.h"

enum { CROWD = 300, ONE_CROWD_IN = 8192 };

const struct target targets[] = {
    {"wire", fuzz_wire},
    {"server", fuzz_server},
    {"pmi", fuzz_pmi},
    {"sbatch", fuzz_sbatch},
    {"qsub", fuzz_qsub},
    {"select", fuzz_select},
    {"hosts", fuzz_hosts},
    {"units", fuzz_units},
    {"formula", fuzz_formula},
    {"lists", fuzz_lists},
    {"qmgr", fuzz_qmgr},
    {"import", fuzz_import},
    {"swf", fuzz_swf},
    {"words", fuzz_words},
    {"settings", fuzz_settings},
    {"verdict", fuzz_verdict},
    {0},
};

void targets_prepare(void)
{
    clearenv();
    setenv("BERTH_HOME", "/nonexistent", 1);
    setenv("BERTH_RETRY_SECONDS", "0", 1);
    setenv("TZ", "UTC", 1);
}

/* How many numbers the ranges have, up to the next bracket. */
static double count_numbers(const char *c)
{
    const char *end = c + strcspn(c, "[]");
    double count = 0;
    while (c < end) {
        char *after;
        double first = (double)strtoull(c, &after, 10);
        double last = *after == '-' ? (double)strtoull(after + 1, &after, 10) : first;
        count += last > first ? last - first + 1 : after > c;
        c = after + 1;
    }
    return count;
}

bool is_crowded(const struct buf *input)
{
    double hosts = 1;
    bool is_inside = false;
    for (const char *c = input->data; *c && hosts <= CROWD; c++) {
        if (*c == '[')
            hosts *= MAX_OF(count_numbers(c + 1), 1);
        else if (!is_inside && strchr(", \n", *c))
            hosts = 1;
        is_inside = *c == '[' || (is_inside && *c != ']');
    }
    return hosts > CROWD && bytes_hash(input->data, input->size) % ONE_CROWD_IN;
}
