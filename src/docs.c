/* berth-docs: writes what is made from the commands' manuals. The build runs it; it is not
 * installed. */

#include <stdlib.h>

#include "base/file.h"
#include "cli/berth/commands.h"
#include "cli/pbs/commands.h"
#include "cli/slurm/commands.h"
#include "command/compatibility.h"
#include "command/completion.h"
#include "command/help.h"
#include "command/page.h"
#include "daemon/commands.h"

static _Noreturn void die(const struct error *err)
{
    fprintf(stderr, "berth-docs: %s\n", err->text);
    exit(1);
}

static FILE *start(const char *root, const char *folder, const char *name)
{
    struct error err;
    char *parent = text_format("%s/%s", root, folder);
    char *path = text_format("%s/%s", parent, name);
    if (!folder_make(parent, 0755, &err))
        die(&err);
    FILE *out = fopen(path, "we");
    if (!out) {
        error_set_errno(&err, "cannot make %s", path);
        die(&err);
    }
    free(parent);
    free(path);
    return out;
}

static void finish(FILE *out)
{
    struct error err;
    if (ferror(out) || fclose(out) != 0) {
        error_set_errno(&err, "cannot write a page");
        die(&err);
    }
}

static void write_pages(const char *root, const struct command *command, const char *name)
{
    char *title = page_title(name);
    char *file = text_format("%s.1", title);
    FILE *out = start(root, "man/man1", file);
    page_print_man(command, name, out);
    finish(out);
    COMMAND_EACH (part, command->manual->commands) {
        char *longer = text_format("%s %s", name, part->name);
        write_pages(root, part, longer);
        free(longer);
    }
    free(file);
    free(title);
}

static void write_program(const char *root, const struct command *command)
{
    if (!command->manual)
        return;
    char *function = text_format("_%s", command->name);
    write_pages(root, command, command->name);
    FILE *out = start(root, "bash-completion/completions", command->name);
    completion_print_bash(command, out);
    finish(out);
    out = start(root, "zsh/site-functions", function);
    completion_print_zsh(command, out);
    finish(out);
    free(function);
}

/* With the manuals that only berthd has. */
static void write_berth(const char *root)
{
    struct {
        VEC_FIELDS(struct command);
    } commands = {0};
    COMMAND_EACH (command, berth_manual.commands)
        *VEC_ADD(&commands) = command->manual
                                  ? *command
                                  : *command_find(berthd_handed_manual.commands, command->name);
    *VEC_ADD(&commands) = (struct command){0};
    struct manual manual = berth_manual;
    manual.commands = commands.items;
    write_program(root, &(struct command){"berth", NULL, BERTH_SUMMARY, &manual});
    VEC_FREE(&commands);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: berth-docs FOLDER FOLDER-FOR-PBS-AND-SLURM COMPATIBILITY-FOLDER\n", stderr);
        return 2;
    }
    write_berth(argv[1]);
    write_program(argv[1], &(struct command){"berthd", NULL, BERTHD_SUMMARY, &berthd_manual});
    COMMAND_EACH (command, pbs_commands)
        write_program(argv[2], command);
    COMMAND_EACH (command, slurm_commands)
        write_program(argv[2], command);
    FILE *out = start(argv[3], ".", "compatibility.md");
    compatibility_print(pbs_commands, slurm_commands, out);
    finish(out);
    return 0;
}
