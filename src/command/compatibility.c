#include "command/compatibility.h"

#include <string.h>

#include "command/lists.h"

static const char opening[] =
    "# Compatibility\n"
    "\n"
    "What Berth's PBS and Slurm commands do with each option, and where they differ on purpose.\n"
    "`make docs` writes this page from the tables that the commands themselves read, and a test\n"
    "fails if it is out of date. `berth help COMMAND` or `man COMMAND` explains each option.\n"
    "\n"
    "An option with **no effect** is accepted. A terminal gets a warning, and a job's record names "
    "it.\n"
    "One that is **refused** stops the command, since to pass over it would do something else "
    "than\n"
    "was asked.\n";

static void print_text(const char *text, FILE *out)
{
    for (; *text; text++)
        fprintf(out, "%s%c", strchr("\\`*_<[|$", *text) ? "\\" : "", *text);
}

static void print_terms(const struct entries *entries, const struct entry *like, FILE *out)
{
    const char *separator = "";
    VEC_EACH (entry, entries) {
        bool is_like = entry->support == like->support &&
                       (like->support == WORKS || text_equal(entry->text, like->text));
        if (is_like) {
            fprintf(out, "%s`%s`", separator, entry->term);
            separator = " ";
        }
    }
}

static bool is_first_of_kind(const struct entries *entries, const struct entry *entry)
{
    for (const struct entry *before = entries->items; before < entry; before++)
        if (before->support == entry->support &&
            (entry->support == WORKS || text_equal(before->text, entry->text)))
            return false;
    return true;
}

/* Those with the same reason share a line. Frees the entries. */
static void print_entries(const char *title, struct entries *entries, FILE *out)
{
    static const char *const leads[] = {"Work", "No effect", "Refused"};
    if (entries->count)
        fprintf(out, "\n%s:\n\n", title);
    for (enum support support = WORKS; support <= IS_REFUSED; support++) {
        VEC_EACH (entry, entries) {
            if (entry->support != support || !is_first_of_kind(entries, entry))
                continue;
            fprintf(out, "- **%s:** ", leads[support]);
            print_terms(entries, entry, out);
            if (support != WORKS) {
                fputs(": ", out);
                print_text(text_or(entry->text, ""), out);
            }
            fputc('\n', out);
        }
    }
    entries_free(entries);
}

static void spell(const struct option_def *def, struct buf *term)
{
    buf_clear(term);
    if (def->letter && def->name)
        buf_printf(term, "-%c/", def->letter);
    option_spell(def, term);
}

static void print_options(const struct manual_options *options, FILE *out)
{
    struct entries entries = {0};
    struct buf term = {0};
    VEC_EACH (option, options) {
        spell(option->def, &term);
        entries_add(&entries, term.data, option->def->note, option_support(option->def));
    }
    print_entries("Options", &entries, out);
    buf_free(&term);
}

static void print_variables(const struct manual *manual, FILE *out)
{
    struct manual_options options = {0};
    struct entries entries = {0};
    manual_options_list(manual, &options);
    VEC_EACH (option, &options)
        if (option->variable)
            entries_add(&entries, option->variable, "as its option", option_support(option->def));
    print_entries("Variables that set options", &entries, out);
    manual_options_free(&options);
}

static void print_differences(const struct manual *manual, const struct manual_options *options,
                              FILE *out)
{
    const char *lead = "\nDifferences:\n\n";
    struct buf term = {0};
    for (const char *const *text = manual->differences; text && *text; text++) {
        fprintf(out, "%s- ", lead);
        print_text(*text, out);
        fputc('\n', out);
        lead = "";
    }
    VEC_EACH (option, options) {
        if (option_support(option->def) != WORKS || !option->def->note)
            continue;
        spell(option->def, &term);
        fprintf(out, "%s- `%s`: ", lead, term.data);
        print_text(option->def->note, out);
        fputc('\n', out);
        lead = "";
    }
    buf_free(&term);
}

static void print_command(const struct command *command, FILE *out)
{
    struct manual_options options = {0};
    struct entries entries = {0};
    manual_options_list(&(struct manual){.options = command->manual->options}, &options);
    fprintf(out, "\n### %s\n", command->name);
    if (command->manual->shared_options)
        fputs("\nIt also has the [shared options](#shared-options), unless one is named here.\n",
              out);
    print_options(&options, out);
    print_variables(command->manual, out);
    TOPIC_EACH (topic, command->manual) {
        list_topic(topic, &entries);
        print_entries(topic->title, &entries, out);
    }
    print_differences(command->manual, &options, out);
    manual_options_free(&options);
}

static void print_shared(const struct option_table *table, FILE *out)
{
    const struct manual manual = {.shared_options = table};
    struct manual_options options = {0};
    manual_options_list(&manual, &options);
    fputs("\n### Shared options\n", out);
    print_options(&options, out);
    print_differences(&manual, &options, out);
    manual_options_free(&options);
}

static void print_dialect(const char *title, const struct command *commands, FILE *out)
{
    fprintf(out, "\n## %s\n\n", title);
    COMMAND_EACH (command, commands)
        fprintf(out, "[%s](#%s)%s", command->name, command->name, command[1].name ? " " : "\n");
    const struct option_table *shared = NULL;
    COMMAND_EACH (command, commands) {
        print_command(command, out);
        shared = shared ? shared : command->manual->shared_options;
    }
    if (shared)
        print_shared(shared, out);
}

void compatibility_print(const struct command *pbs, const struct command *slurm, FILE *out)
{
    fputs(opening, out);
    print_dialect("OpenPBS and Torque", pbs, out);
    print_dialect("Slurm", slurm, out);
}
