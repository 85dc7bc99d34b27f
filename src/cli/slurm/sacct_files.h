/* sacct --batch-script and --env-vars: what jobs were submitted with. */
#pragma once

#include "cli/slurm/field.h"

enum sacct_file { FILE_NONE, FILE_SCRIPT, FILE_VARIABLES };

/* Returns the exit status. */
int sacct_files_print(enum sacct_file which, bool with_titles, const struct rows *rows);
