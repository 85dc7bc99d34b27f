/* qsub and sbatch again, as a program of their own, which is usually static. Scripts run them in
 * loops, and relocating the other commands' tables would take a fifth of each call. */

#include <errno.h>

#include "base/text.h"
#include "cli/pbs/commands.h"
#include "cli/slurm/commands.h"
#include "command/report.h"

int main(int argc, char **argv)
{
    bool is_pbs = text_equal(program_invocation_short_name, "qsub");
    return report_finish(is_pbs ? qsub_main(argc, argv) : sbatch_main(argc, argv));
}
