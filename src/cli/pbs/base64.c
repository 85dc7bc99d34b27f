#include "cli/pbs/base64.h"

#include <string.h>

#include "base/mem.h"

#define BLANKS " \t\r\n"

enum { LINE_BYTES = 570 }; /* a multiple of three, so that only the last line is padded */

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(const struct buf *bytes, struct buf *out)
{
    for (size_t at = 0; at < bytes->size; at += 3) {
        size_t size = MIN_OF(bytes->size - at, 3);
        unsigned bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (i < size ? (unsigned char)bytes->data[at + i] : 0U);
        for (size_t i = 0; i < 4; i++)
            buf_add_char(out, (char)(i <= size ? digits[bits >> (18 - 6 * i) & 63] : '='));
        if ((at + 3) % LINE_BYTES == 0 || at + 3 >= bytes->size)
            buf_add_char(out, '\n');
    }
}

/* PBS pads each of its lines, so padding may come anywhere. */
bool base64_decode(const struct buf *text, struct buf *bytes, struct error *err)
{
    unsigned bits = 0;
    unsigned count = 0;
    for (size_t i = 0; i < text->size; i++) {
        const char *digit = memchr(digits, text->data[i], sizeof digits - 1);
        if (text->data[i] == '=')
            count = 0;
        else if (!digit && !memchr(BLANKS, text->data[i], sizeof BLANKS - 1))
            return FAIL(err, ERR_USAGE, "the file is not in base64: give the encoding as default");
        if (!digit)
            continue;
        bits = bits << 6 | (unsigned)(digit - digits);
        count += 6;
        if (count >= 8) {
            count -= 8;
            buf_add_char(bytes, (char)(bits >> count & 0xff));
        }
    }
    return true;
}
