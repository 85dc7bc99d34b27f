#include "targets.h"

const struct target targets[] = {
    {"wire", fuzz_wire},       {"server", fuzz_server},
    {"pmi", fuzz_pmi},         {"sbatch", fuzz_sbatch},
    {"qsub", fuzz_qsub},       {"select", fuzz_select},
    {"hosts", fuzz_hosts},     {"units", fuzz_units},
    {"formula", fuzz_formula}, {"lists", fuzz_lists},
    {"qmgr", fuzz_qmgr},       {"import", fuzz_import},
    {"swf", fuzz_swf},         {0},
};

void targets_prepare(void)
{
    clearenv();
    setenv("BERTH_HOME", "/nonexistent", 1);
    setenv("BERTH_RETRY_SECONDS", "0", 1);
    setenv("TZ", "UTC", 1);
}
