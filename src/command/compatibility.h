/* docs/compatibility.md: what each command does with each of its peer's options. */
#pragma once

#include "command/manual.h"

void compatibility_print(const struct command *pbs, const struct command *slurm, FILE *out);
