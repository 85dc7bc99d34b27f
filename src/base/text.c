#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

char *text_copy(const char *text)
{
    return text ? mem_copy(text, strlen(text)) : NULL;
}

char *text_format(const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    return buf_take(&text);
}

void text_give(char **field, char *owned)
{
    free(*field);
    *field = owned;
}

void text_set(char **field, const char *text)
{
    text_give(field, text_copy(text));
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_or(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

const char *text_after(const char *text, const char *prefix)
{
    for (; *prefix; prefix++, text++)
        if (*text != *prefix)
            return NULL;
    return text;
}

char *text_lower(char *text)
{
    for (char *c = text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return text;
}

char *text_upper(char *text)
{
    for (char *c = text; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return text;
}

size_t text_utf8_size(const char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *c = (const unsigned char *)text;
    if (c[0] < 0x80)
        return 1;
    if (c[0] < 0xc0 || c[0] > 0xf4)
        return 0;
    size_t size = 2 + (c[0] >= 0xe0) + (c[0] >= 0xf0);
    uint32_t code = c[0] & (0xffU >> (size + 1));
    for (size_t i = 1; i < size; i++) {
        if ((c[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (c[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[size] || code > 0x10ffff || surrogate ? 0 : size;
}

enum { LONGEST_WORD = 48 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            best = MIN_OF(best, cost[i - 1][j] + 1);
            best = MIN_OF(best, cost[i][j - 1] + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN_OF(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_size][b_size];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t word_size = strlen(suggestion->word);
    size_t size = strlen(candidate);
    if (word_size > LONGEST_WORD || size > LONGEST_WORD)
        return;
    size_t distance = edit_distance(suggestion->word, word_size, candidate, size);
    bool close = distance <= 1 + word_size / 5 && distance < word_size;
    if (close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

void strings_give(struct strings *list, char *owned)
{
    *VEC_ADD(list) = owned;
}

void strings_add(struct strings *list, const char *text)
{
    strings_give(list, text_copy(text));
}

void strings_split(struct strings *list, const char *text, const char *separators)
{
    for (bool more = *text; more;) {
        size_t size = strcspn(text, separators);
        strings_give(list, mem_copy(text, size));
        more = text[size];
        text += size + 1;
    }
}

void strings_join(const struct strings *list, const char *separator, struct buf *out)
{
    for (size_t i = 0; i < list->count; i++) {
        buf_add_text(out, i ? separator : "");
        buf_add_text(out, list->items[i]);
    }
}

bool strings_contain(const struct strings *list, const char *text)
{
    VEC_EACH (item, list)
        if (text_equal(*item, text))
            return true;
    return false;
}

void strings_remove(struct strings *list, const char *text)
{
    for (size_t i = list->count; i-- > 0;) {
        if (text_equal(list->items[i], text)) {
            free(list->items[i]);
            VEC_REMOVE(list, i);
        }
    }
}

void strings_free(struct strings *list)
{
    VEC_EACH (item, list)
        free(*item);
    VEC_FREE(list);
}

static char **find_pair(const struct strings *pairs, const char *name)
{
    VEC_EACH (pair, pairs) {
        const char *rest = text_after(*pair, name);
        if (rest && *rest == '=')
            return pair;
    }
    return NULL;
}

const char *pairs_get(const struct strings *pairs, const char *name)
{
    char **pair = find_pair(pairs, name);
    return pair ? *pair + strlen(name) + 1 : NULL;
}

void pairs_set(struct strings *pairs, const char *name, const char *value)
{
    char **pair = find_pair(pairs, name);
    if (value) {
        char *text = mem_alloc(strlen(name) + strlen(value) + sizeof "=", 1);
        stpcpy(stpcpy(stpcpy(text, name), "="), value);
        text_give(pair ? pair : VEC_ADD(pairs), text);
    } else if (pair) {
        free(*pair);
        VEC_REMOVE(pairs, (size_t)(pair - pairs->items));
    }
}
