#include "model/splice.h"

#include <limits.h>
#include <string.h>

#include "base/mem.h"

/* Its bytes: two counts, and then what is its own, with a NUL. */
enum { START, END, OWN };

void splice_make(const struct codec_field *model, const struct codec_field *text, struct buf *out)
{
    size_t both = MIN_OF(model->length, text->length);
    size_t start = 0;
    size_t end = 0;
    while (start < MIN_OF(both, UCHAR_MAX) && model->text[start] == text->text[start])
        start++;
    while (end < MIN_OF(both - start, UCHAR_MAX) &&
           model->text[model->length - 1 - end] == text->text[text->length - 1 - end])
        end++;
    buf_add_char(out, (char)start);
    buf_add_char(out, (char)end);
    buf_add(out, text->text + start, text->length - start - end);
    buf_add_char(out, '\0');
}

size_t splice_size(const char *splice)
{
    return OWN + strlen(splice + OWN) + 1;
}

char *splice_apply(const struct codec_field *model, const char *splice)
{
    const char *known = model->text ? model->text : "";
    size_t start = (unsigned char)splice[START];
    size_t end = (unsigned char)splice[END];
    size_t own = strlen(splice + OWN);
    char *text = mem_alloc(start + own + end + 1, 1);
    memcpy(text, known, start);
    memcpy(text + start, splice + OWN, own);
    memcpy(text + start + own, known + model->length - end, end);
    return text;
}
