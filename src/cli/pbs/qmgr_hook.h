/* qmgr's statements about hooks. Each function that runs one prints PBS's lines for a failure,
 * unless `silent`, and leaves the cause in `err`. */
#pragma once

#include <stdio.h>

#include "cli/pbs/qmgr_parse.h"

struct hook_outcome {
    struct error error; /* ERR_NONE if it succeeded */
    int status;
};

/* Any statement of the kind CONFIG_HOOK. */
struct hook_outcome hook_execute(const struct statement *statement, bool silent);

/* import|export hook NAME TYPE ENCODING [FILE] */
bool hook_transfer_follows(const char *text);
/* Leaves *text at its end. The file "-" is `script` if the statement came from one, up to an empty
 * line in base64; else standard input. */
struct hook_outcome hook_transfer(const char **text, FILE *script, bool check_only, bool silent);

/* What the two share. */
struct hook_outcome hook_refuse(const struct request *request, const struct reply *reply,
                                bool silent);
/* As the statements that would import them. */
void hook_print_files(const struct hook *hook);

#define HOOK_CONFIG_TYPE "application/x-config"
/* The content types of scripts, by enum hook_kind. */
extern const char *const hook_script_types[HOOK_SLURM + 1];
