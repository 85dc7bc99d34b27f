#include "command/page.h"

#include <stdlib.h>
#include <string.h>

#include "base/version.h"
#include "command/lists.h"
#include "command/wrap.h"

struct style {
    void (*heading)(const char *title, FILE *out);
    void (*paragraph)(const char *text, FILE *out);
    void (*line)(const char *text, FILE *out); /* that is to be typed as it stands */
    void (*item)(const char *term, const char *text, FILE *out);
    const char *between_paragraphs;
    const char *between_lines;
};

struct page {
    const struct style *style;
    FILE *out;
};

static void text_heading(const char *title, FILE *out)
{
    fprintf(out, "\n%s\n", title);
}

static void text_paragraph(const char *text, FILE *out)
{
    wrap_print("", 2, text, strlen(text), out);
}

static void text_line(const char *text, FILE *out)
{
    fprintf(out, "  %s\n", text);
}

static void text_item(const char *term, const char *text, FILE *out)
{
    char *lead = text_format("  %s%s", term, *text ? " " : "");
    wrap_print(lead, HELP_INDENT, text, strlen(text), out);
    free(lead);
}

static void roff_escape(const char *text, FILE *out)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti",
    };
    if (*text == '.')
        fputs("\\&", out);
    for (; *text; text++) {
        unsigned char c = (unsigned char)*text;
        if (c < COUNT_OF(escapes) && escapes[c])
            fputs(escapes[c], out);
        else
            fputc(c, out);
    }
}

static void roff_text(const char *lead, const char *text, FILE *out)
{
    fputs(lead, out);
    roff_escape(text, out);
    fputc('\n', out);
}

static void roff_heading(const char *title, FILE *out)
{
    roff_text(".SH ", title, out);
}

static void roff_paragraph(const char *text, FILE *out)
{
    roff_text("", text, out);
}

static void roff_item(const char *term, const char *text, FILE *out)
{
    roff_text(".TP\n.B ", term, out);
    roff_text(*text ? "" : "\\&", text, out);
}

static void heading(const struct page *page, const char *title)
{
    char *capitals = text_upper(text_copy(title));
    page->style->heading(capitals, page->out);
    free(capitals);
}

/* Each line of the text, after `lead`. */
static void print_lines(const struct page *page, const char *title, const char *lead,
                        const char *text)
{
    heading(page, title);
    for (const char *gap = ""; text; gap = page->style->between_lines) {
        int size = (int)strcspn(text, "\n");
        char *whole = text_format("%s%s%.*s", lead, *lead && size ? " " : "", size, text);
        fputs(gap, page->out);
        page->style->line(whole, page->out);
        free(whole);
        text = text[size] ? text + size + 1 : NULL;
    }
}

/* Frees the paragraphs. */
static void print_paragraphs(const struct page *page, const char *title, struct strings *paragraphs)
{
    VEC_EACH (paragraph, paragraphs) {
        if (paragraph == paragraphs->items)
            heading(page, title);
        else
            fputs(page->style->between_paragraphs, page->out);
        page->style->paragraph(*paragraph, page->out);
    }
    strings_free(paragraphs);
}

/* Frees the entries. */
static void print_entries(const struct page *page, const char *title, const char *lead,
                          bool says_support, struct entries *entries)
{
    static const char *const marks[] = {"", "has no effect: ", "is refused: "};
    if (entries->count)
        heading(page, title);
    if (entries->count && lead)
        page->style->paragraph(lead, page->out);
    VEC_EACH (entry, entries) {
        char *text = text_format("%s%s", says_support ? marks[entry->support] : "",
                                 text_or(entry->text, ""));
        page->style->item(entry->term, text, page->out);
        free(text);
    }
    entries_free(entries);
}

static void print_lists(const struct page *page, const struct manual *manual)
{
    static const char *const titles[] = {"Options", "Options with no effect", "Refused options"};
    struct entries entries = {0};
    COMMAND_EACH (command, manual->commands)
        entries_add(&entries, command->name, command->summary, WORKS);
    print_entries(page, "Commands", NULL, false, &entries);
    for (enum support support = WORKS; support <= IS_REFUSED; support++) {
        list_options(manual, support, &entries);
        print_entries(page, titles[support], NULL, false, &entries);
    }
    TOPIC_EACH (topic, manual) {
        list_topic(topic, &entries);
        print_entries(page, topic->title, topic->lead, true, &entries);
    }
}

static void print_body(const struct page *page, const struct manual *manual, const char *name)
{
    struct strings paragraphs = {0};
    print_lines(page, "Synopsis", name, text_or(manual->usage, ""));
    strings_split(&paragraphs, text_or(manual->about, ""), "\n");
    print_paragraphs(page, "Description", &paragraphs);
    print_lists(page, manual);
    for (const char *const *text = manual->differences; text && *text; text++)
        strings_add(&paragraphs, *text);
    print_paragraphs(page, "Differences", &paragraphs);
    print_lines(page, "Examples", "", manual->example);
}

void page_print_text(const struct command *command, const char *name, FILE *out)
{
    static const struct style style = {text_heading, text_paragraph, text_line,
                                       text_item,    "\n",           ""};
    fprintf(out, "%s: %s\n", name, command->summary);
    print_body(&(struct page){&style, out}, command->manual, name);
}

void page_print_man(const struct command *command, const char *name, FILE *out)
{
    static const struct style style = {roff_heading, roff_paragraph, roff_paragraph,
                                       roff_item,    ".PP\n",        ".br\n"};
    char *title = page_title(name);
    fprintf(out, ".TH %s 1 \"\" \"Berth " BERTH_VERSION "\" \"Berth\"\n.nh\n.ad l\n", title);
    fprintf(out, ".SH NAME\n%s \\- ", title);
    roff_text("", command->summary, out);
    print_body(&(struct page){&style, out}, command->manual, name);
    if (!text_equal(name, "berth"))
        fputs(".SH SEE ALSO\n.BR berth (1)\n", out);
    free(title);
}

char *page_title(const char *name)
{
    char *title = text_copy(name);
    for (char *space = title; (space = strchr(space, ' '));)
        *space = '-';
    return title;
}
