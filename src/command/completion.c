#include "command/completion.h"

#include <stdlib.h>
#include <string.h>

#include "command/lists.h"

/* Only the options that do something are offered. */
static void print_bash_words(const struct manual *manual, FILE *out)
{
    struct manual_options options = {0};
    manual_options_list(manual, &options);
    VEC_EACH (option, &options) {
        const struct option_def *def = option->def;
        if (option_support(def) == WORKS && def->name)
            fprintf(out, "--%s%s ", def->name, def->takes == OPTION_VALUE ? "=" : "");
        else if (option_support(def) == WORKS)
            fprintf(out, "-%c ", def->letter);
    }
    fputs("--help", out);
    manual_options_free(&options);
}

/* `path` is the subcommands so far, each with a space after it. The longest come first. */
static void print_bash_cases(const struct manual *manual, const char *path, FILE *out)
{
    COMMAND_EACH (command, manual->commands) {
        char *longer = text_format("%s%s ", path, command->name);
        print_bash_cases(command->manual, longer, out);
        free(longer);
    }
    if (manual->commands) {
        fprintf(out, "    '%s') words='", path);
        COMMAND_EACH (command, manual->commands)
            fprintf(out, "%s ", command->name);
        fputs("--help' ;;\n", out);
    }
    fprintf(out, "    '%s'*) [[ $word == -* ]] && words='", path);
    print_bash_words(manual, out);
    fputs("' ;;\n", out);
}

void completion_print_bash(const struct command *command, FILE *out)
{
    fprintf(out,
            "_berth_%s() {\n"
            "    local word=${COMP_WORDS[COMP_CWORD]} before= words= i\n"
            "    for ((i = 1; i < COMP_CWORD; i++)); do before+=\"${COMP_WORDS[i]} \"; done\n"
            "    case $before in\n",
            command->name);
    print_bash_cases(command->manual, "", out);
    fprintf(out,
            "    esac\n"
            "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\" | sort -u)\n"
            "    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null\n"
            "    return 0\n"
            "}\n"
            "complete -o default -F _berth_%s %s\n",
            command->name, command->name);
}

/* For the inside of single quotes, and of _arguments' brackets. */
static void print_zsh_text(const char *text, FILE *out)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", out);
        else
            fprintf(out, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    }
}

static void print_zsh_option(const char *form, const char *help, enum option_value takes, FILE *out)
{
    static const char *const values[] = {"", ":value:_default", "::value:_default"};
    fprintf(out, "        '*%s[", form);
    print_zsh_text(text_or(help, ""), out);
    fprintf(out, "]%s' \\\n", values[takes]);
}

static void print_zsh_options(const struct manual *manual, FILE *out)
{
    static const char *const after_letter[] = {"", "+", "-"};
    static const char *const after_name[] = {"", "=", "=-"};
    struct manual_options options = {0};
    manual_options_list(manual, &options);
    VEC_EACH (option, &options) {
        const struct option_def *def = option->def;
        const char *help = option_described_by(manual, def)->help;
        char *letter = text_format("-%c%s", def->letter, after_letter[def->takes]);
        char *name = text_format("--%s%s", text_or(def->name, ""), after_name[def->takes]);
        if (option_support(def) == WORKS && def->letter)
            print_zsh_option(letter, help, def->takes, out);
        if (option_support(def) == WORKS && def->name)
            print_zsh_option(name, help, def->takes, out);
        free(letter);
        free(name);
    }
    manual_options_free(&options);
}

static void print_zsh_function(const struct manual *manual, const char *name, FILE *out)
{
    COMMAND_EACH (command, manual->commands) {
        char *longer = text_format("%s_%s", name, command->name);
        print_zsh_function(command->manual, longer, out);
        free(longer);
    }
    fprintf(out, "%s() {\n", name);
    if (!manual->commands) {
        fputs("    _arguments -s -S \\\n", out);
        print_zsh_options(manual, out);
        fputs("        '*:argument:_files'\n}\n\n", out);
        return;
    }
    fputs("    local -a choices=(\n", out);
    COMMAND_EACH (command, manual->commands) {
        fprintf(out, "        '%s:", command->name);
        print_zsh_text(command->summary, out);
        fputs("'\n", out);
    }
    fprintf(out,
            "    )\n"
            "    ((CURRENT > 2)) || { _describe command choices; return }\n"
            "    shift words\n"
            "    ((CURRENT--))\n"
            "    _call_function - %s_$words[1]\n"
            "}\n\n",
            name);
}

void completion_print_zsh(const struct command *command, FILE *out)
{
    char *name = text_format("_berth_%s", command->name);
    fprintf(out, "#compdef %s\n\n", command->name);
    print_zsh_function(command->manual, name, out);
    fprintf(out, "%s \"$@\"\n", name);
    free(name);
}
