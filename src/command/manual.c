#include "command/manual.h"

#include <stdlib.h>
#include <string.h>

#include "command/wrap.h"

enum { COMMAND_INDENT = 12 };

static const char *keep(struct entries *entries, const char *text)
{
    strings_add(&entries->owned, text);
    return entries->owned.items[entries->owned.count - 1];
}

void entries_add(struct entries *entries, const char *term, const char *text, enum support support)
{
    struct entry entry = {keep(entries, term), text ? keep(entries, text) : NULL, support};
    *VEC_ADD(entries) = entry;
}

void entries_free(struct entries *entries)
{
    strings_free(&entries->owned);
    VEC_FREE(entries);
}

static void add_options(const struct option_table *table, const char *prefix,
                        struct manual_options *options)
{
    for (size_t i = 0; table && i < table->count; i++) {
        const struct option_def *def = &table->defs[i];
        bool is_replaced = false;
        VEC_EACH (own, options)
            is_replaced |= def->name && text_equal(own->def->name, def->name);
        if (is_replaced)
            continue;
        bool has_variable = def->variable && prefix;
        *VEC_ADD(options) = (struct manual_option){
            def, has_variable ? text_format("%s%s", prefix, def->variable) : NULL};
    }
}

void manual_options_list(const struct manual *manual, struct manual_options *options)
{
    add_options(manual->options, "", options);
    add_options(manual->shared_options, manual->variable_prefix, options);
}

void manual_options_free(struct manual_options *options)
{
    VEC_EACH (option, options)
        free(option->variable);
    VEC_FREE(options);
}

void manual_print_usage(const struct manual *manual, const char *name, FILE *out)
{
    const char *form = text_or(manual->usage, "");
    for (const char *word = "usage:";; word = "") {
        size_t size = strcspn(form, "\n");
        char *lead = text_format("%6s %s%s", word, name, size ? " " : "");
        wrap_print(lead, strlen(lead), form, size, out);
        free(lead);
        if (!form[size])
            return;
        form += size + 1;
    }
}

static bool is_common(const struct strings *common, const struct option_def *def)
{
    const char letter[] = {def->letter, '\0'};
    return def->help && (!common->count || strings_contain(common, text_or(def->name, letter)));
}

static void print_option(const struct option_def *def, FILE *out)
{
    struct buf form = {0};
    buf_add_text(&form, "  ");
    if (def->letter && def->name)
        buf_printf(&form, "-%c, ", def->letter);
    option_example(def, &form);
    buf_add_char(&form, ' ');
    wrap_print(form.data, HELP_INDENT, def->help, strlen(def->help), out);
    buf_free(&form);
}

static void print_options(const struct manual *manual, FILE *out)
{
    struct manual_options options = {0};
    struct strings common = {0};
    struct buf others = {0};
    manual_options_list(manual, &options);
    strings_split(&common, text_or(manual->common, ""), " ");
    if (options.count)
        fputc('\n', out);
    VEC_EACH (option, &options) {
        if (is_common(&common, option->def)) {
            print_option(option->def, out);
        } else if (option->def->help && option_support(option->def) == WORKS) {
            buf_separate(&others, " ");
            option_spell(option->def, &others);
        }
    }
    if (others.size)
        wrap_print("Also:", 6, others.data, others.size, out);
    buf_free(&others);
    strings_free(&common);
    manual_options_free(&options);
}

static void print_commands(const struct command *commands, FILE *out)
{
    if (commands)
        fputc('\n', out);
    for (const struct command *command = commands; command && command->name; command++) {
        char *lead = text_format("  %s ", command->name);
        wrap_print(lead, COMMAND_INDENT, command->summary, strlen(command->summary), out);
        free(lead);
    }
}

void manual_print_help(const struct manual *manual, const char *name, FILE *out)
{
    manual_print_usage(manual, name, out);
    if (manual->about)
        wrap_print("", 0, manual->about, strcspn(manual->about, "\n"), out);
    print_commands(manual->commands, out);
    print_options(manual, out);
    fputc('\n', out);
    if (manual->example)
        fprintf(out, "Example: %.*s\n", (int)strcspn(manual->example, "\n"), manual->example);
    const char *words = text_equal(name, "berth") ? "COMMAND" : name;
    fprintf(out, "The whole manual: berth help %s\n", text_or(text_after(name, "berth "), words));
}
