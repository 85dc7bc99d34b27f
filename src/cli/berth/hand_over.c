/* The subcommands that need the core or a store hand over to `berthd`. */

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/berth/commands.h"

int berth_hand_over(int argc, char **argv)
{
    struct strings args = {0};
    struct error err;
    char *folder = program_folder();
    strings_give(&args, text_format("%s/berthd", folder));
    for (int i = 0; i <= argc; i++)
        strings_add(&args, argv[i]);
    execv(args.items[0], args.items);
    error_set_errno(&err, "cannot start %s", args.items[0]);
    strings_free(&args);
    free(folder);
    return berth_fail(&err);
}
