#include "mpi/pmi1_line.h"

#include <string.h>

static char *cut_at(char *text, const char *separator)
{
    char *end = text + strcspn(text, separator);
    if (*end)
        *end++ = '\0';
    return end;
}

enum pmi_scan pmi1_line_scan(const char *bytes, size_t size, struct pmi1_line *line)
{
    const char *end = size ? memchr(bytes, '\n', MIN_OF(size, PMI1_LINE_LIMIT)) : NULL;
    if (!end)
        return size < PMI1_LINE_LIMIT ? PMI_PARTIAL : PMI_BAD;
    size_t length = (size_t)(end - bytes);
    if (memchr(bytes, '\0', length))
        return PMI_BAD;
    memcpy(line->text, bytes, length);
    line->text[length] = '\0';
    line->size = length + 1;
    line->count = 0;
    for (char *c = line->text; *(c += strspn(c, " ")) && line->count < PMI1_WORD_LIMIT;) {
        char *word = c;
        c = cut_at(word, " ");
        line->words[line->count++] = (struct pmi1_word){word, cut_at(word, "=")};
    }
    return PMI_WHOLE;
}

const char *pmi1_line_get(const struct pmi1_line *line, const char *name)
{
    for (size_t i = 0; i < line->count; i++)
        if (strcmp(line->words[i].name, name) == 0)
            return line->words[i].value;
    return NULL;
}
