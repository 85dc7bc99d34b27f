#include "cli/import/parse_slurm.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static size_t key_size(const char *c)
{
    size_t size = 0;
    while (isalpha((unsigned char)c[size]) || (size && c[size] && strchr("0123456789_[]", c[size])))
        size++;
    return size;
}

static bool starts_pair(const char *c)
{
    size_t size = key_size(c);
    return size && c[size + strspn(c + size, BLANKS)] == '=';
}

/* A list may have blanks after its commas, as when it is continued on an indented line. */
static bool read_value(const char **text, bool may_be_empty, struct buf *value, struct error *err)
{
    const char *c = *text + strspn(*text, BLANKS);
    if (c > *text && may_be_empty && starts_pair(c))
        return true;
    while (*c && !strchr(BLANKS, *c)) {
        const char *close = *c == '"' ? strchr(c + 1, '"') : c;
        if (!close)
            return FAIL(err, ERR_USAGE, "a quote is not closed: add its partner");
        buf_add(value, c + (close > c), close > c ? (size_t)(close - c - 1) : 1);
        c = close + 1;
        const char *next = c + strspn(c, BLANKS);
        if (*next == ',' || (*close == ',' && !(may_be_empty && starts_pair(next))))
            c = next;
    }
    *text = c;
    return true;
}

static bool read_directive(const char *text, struct pairs *pairs)
{
    size_t size = key_size(text);
    const char *rest = text + size + strspn(text + size, BLANKS);
    char *word = mem_copy(text, size);
    bool found =
        rest > text + size && *rest != '=' && pattern_fits("Include optional required", word);
    size_t length = strlen(rest);
    bool quoted = length > 1 && *rest == '"' && rest[length - 1] == '"';
    if (found)
        *VEC_ADD(pairs) =
            (struct pair){word, mem_copy(rest + quoted, quoted ? length - 2 : length)};
    else
        free(word);
    return found;
}

bool slurm_parse_line(const char *text, struct pairs *pairs, struct error *err)
{
    bool ok = true;
    if (read_directive(text, pairs))
        return true;
    for (const char *c = text; ok && *(c += strspn(c, BLANKS));) {
        struct buf value = {0};
        if (!starts_pair(c))
            return FAIL(err, ERR_USAGE,
                        "'%.*s' is not a setting: write Name=value, with quotes round any spaces",
                        (int)MIN_OF(strcspn(c, BLANKS), 80), c);
        struct pair *pair = VEC_ADD(pairs);
        pair->key = mem_copy(c, key_size(c));
        c = strchr(c, '=') + 1;
        ok = read_value(&c, pairs->count > 1, &value, err);
        pair->value = buf_take(&value);
    }
    return ok;
}

void slurm_pairs_free(struct pairs *pairs)
{
    VEC_EACH (pair, pairs) {
        free(pair->key);
        free(pair->value);
    }
    VEC_FREE(pairs);
}
