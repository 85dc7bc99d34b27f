#include "cli/import/source.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static void trim_end(struct buf *text)
{
    while (text->size && strchr(BLANKS, text->data[text->size - 1]))
        buf_resize(text, text->size - 1);
}

/* True if it is continued. */
static bool add_part(const char *part, size_t size, enum comments comments, struct buf *text)
{
    for (size_t i = 0; i < size; i++) {
        if (comments == COMMENTS_ANYWHERE && part[i] == '#')
            break;
        i += comments == COMMENTS_ANYWHERE && part[i] == '\\' && part[i + 1] == '#';
        if (text->size || !strchr(BLANKS, part[i]))
            buf_add_char(text, part[i]);
    }
    trim_end(text);
    bool continues = text->size && text->data[text->size - 1] == '\\';
    if (continues)
        buf_resize(text, text->size - 1);
    return continues;
}

static void finish(struct buf *text, struct line *line, struct lines *lines)
{
    trim_end(text);
    bool is_empty = text->size == 0;
    if (!is_empty) {
        line->text = buf_take(text);
        *VEC_ADD(lines) = *line;
    }
    *line = (struct line){.after_gap = is_empty};
}

void lines_split(const char *text, enum comments comments, struct lines *lines)
{
    struct buf joined = {0};
    struct line line = {0};
    for (int64_t number = 1; *text; number++) {
        size_t size = strcspn(text, "\r\n");
        if (text[strspn(text, " \t")] != '#') {
            line.number = line.number ? line.number : number;
            if (!add_part(text, size, comments, &joined))
                finish(&joined, &line, lines);
        }
        text += size;
        text += text_after(text, "\r\n") ? 2 : *text != '\0';
    }
    finish(&joined, &line, lines);
    buf_free(&joined);
}

void lines_free(struct lines *lines)
{
    VEC_EACH (line, lines)
        free(line->text);
    VEC_FREE(lines);
}

void words_split(const char *text, const char *separators, struct strings *words)
{
    while (*(text += strspn(text, separators))) {
        size_t size = strcspn(text, separators);
        strings_give(words, mem_copy(text, size));
        text += size;
    }
}

char *pattern_find(const char *patterns, const char *word)
{
    while (patterns && *(patterns += strspn(patterns, " "))) {
        size_t size = strcspn(patterns, " ");
        char *pattern = mem_copy(patterns, size);
        if (fnmatch(pattern, word, FNM_CASEFOLD) == 0) {
            if (strpbrk(pattern, "*?["))
                text_set(&pattern, word);
            return pattern;
        }
        free(pattern);
        patterns += size;
    }
    return NULL;
}

bool pattern_fits(const char *patterns, const char *word)
{
    char *found = pattern_find(patterns, word);
    bool fits = found;
    free(found);
    return fits;
}
