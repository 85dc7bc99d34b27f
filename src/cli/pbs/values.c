#include "cli/pbs/values.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/date.h"
#include "base/units.h"
#include "model/job.h"

#define BLANKS " \t"

struct letter {
    char letter;
    unsigned bit;
    unsigned like; /* what is shown by the same letter */
};

static const struct letter hold_letters[] = {
    {'u', HOLD_USER}, {'s', HOLD_SYSTEM}, {'o', HOLD_OPERATOR}, {0}};
/* f is Torque's, for a non-zero exit. A job from sbatch has the events in the third column. */
static const struct letter mail_letters[] = {{'a', MAIL_ABORT, MAIL_FAIL},
                                             {'b', MAIL_BEGIN},
                                             {'e', MAIL_RUN_END, MAIL_END},
                                             {'f', MAIL_BAD_EXIT},
                                             {'j', MAIL_ARRAY_TASKS | MAIL_WHOLE_ARRAY},
                                             {0}};

static bool letters_parse(const struct letter *letters, const char *text, unsigned *bits)
{
    *bits = 0;
    if (text_equal(text, "n"))
        return true;
    for (; *text; text++) {
        const struct letter *row = letters;
        while (row->letter && row->letter != *text)
            row++;
        if (!row->letter && *text != ',')
            return false;
        *bits |= row->bit;
    }
    return *bits != 0;
}

static void letters_format(const struct letter *letters, unsigned bits, struct buf *out)
{
    size_t start = out->size;
    for (const struct letter *row = letters; row->letter; row++) {
        if (bits & (row->bit | row->like))
            buf_add_char(out, row->letter);
    }
    if (out->size == start)
        buf_add_char(out, 'n');
}

bool holds_parse(const char *text, unsigned *holds, struct error *err)
{
    return letters_parse(hold_letters, text, holds) ||
           FAIL(err, ERR_USAGE, "give any of u (user), o (operator) and s (system), or n for none");
}

void holds_format(unsigned holds, struct buf *out)
{
    letters_format(hold_letters, holds, out);
}

bool mail_parse(const char *text, unsigned *events, struct error *err)
{
    return letters_parse(mail_letters, text, events) ||
           FAIL(err, ERR_USAGE,
                "give any of a (abort), b (begin), e (end) and j (array tasks), or n for none");
}

void mail_format(unsigned events, struct buf *out)
{
    letters_format(mail_letters, events, out);
}

/* Sets the fields that the digits give, two to each from the minute backwards. */
static bool read_date(const char *text, struct tm *date, size_t *fields)
{
    int64_t digits;
    int64_t second = 0;
    const char *end = text;
    if (!number_scan(&end, &digits) || (end - text) % 2)
        return false;
    if (*end && (*end != '.' || strlen(end) != 3 || !number_parse(end + 1, &second)))
        return false;
    *fields = (size_t)(end - text) / 2;
    date->tm_sec = (int)second;
    date->tm_min = (int)(digits % 100);
    date->tm_hour = (int)(digits / 100 % 100);
    if (*fields > 2)
        date->tm_mday = (int)(digits / 10000 % 100);
    if (*fields > 3)
        date->tm_mon = (int)(digits / 1000000 % 100) - 1;
    if (*fields > 4)
        date->tm_year = (int)(digits / 100000000 % 10000) + (*fields == 5 ? 100 : -1900);
    return *fields >= 2 && *fields <= 6 && second >= 0 && second < 60 && date->tm_min < 60 &&
           date->tm_hour < 24 && date->tm_mon >= 0 && date->tm_mon < 12;
}

bool pbs_date_parse(const char *text, int64_t now, int64_t *when, struct error *err)
{
    enum { MOST_STEPS = 8 }; /* years between one 29 February and the next */
    struct tm date;
    size_t fields = 0;
    bool ok = localtime_r(&(time_t){now}, &date) && read_date(text, &date, &fields);
    int *next = fields == 2 ? &date.tm_mday : fields == 3 ? &date.tm_mon : &date.tm_year;
    date.tm_isdst = -1;
    for (int step = 0; ok && step <= (fields > 4 ? 0 : MOST_STEPS); step++, ++*next) {
        struct tm made = date;
        *when = mktime(&made);
        bool exists = fields == 2 || made.tm_mday == date.tm_mday;
        if (exists && *when > 0 && (fields > 4 || *when + 60 > now))
            return true;
    }
    return FAIL(err, ERR_USAGE, "'%.80s' is not a time of the form [[[[CC]YY]MM]DD]hhmm[.SS]",
                text);
}

void pbs_date_format(int64_t when, struct buf *out)
{
    date_add(when, "%a %b %e %H:%M:%S %Y", out);
}

void pbs_date_format_brief(int64_t when, struct buf *out)
{
    date_add(when, "%a %b %d at %H:%M", out);
}

char *size_made_whole(const char *text)
{
    enum { WORD = 8, MOST_SCALE = 1000000 };
    const char *c = text;
    int64_t count;
    int64_t scale = 1;
    if (!number_scan(&c, &count))
        return text_copy(text);
    bool has_fraction = *c == '.' && isdigit((unsigned char)c[1]) && count < INT32_MAX;
    for (c += has_fraction; has_fraction && isdigit((unsigned char)*c); c++) {
        count = scale < MOST_SCALE ? count * 10 + *c - '0' : count;
        scale *= scale < MOST_SCALE ? 10 : 1;
    }
    size_t size = strlen(c);
    bool in_words = size && tolower((unsigned char)c[size - 1]) == 'w';
    char *one = text_format("1%.*s", (int)(size - in_words), c);
    int64_t unit;
    int64_t bytes;
    struct buf whole = {0};
    if ((has_fraction || in_words) && size && size_parse(one, 1, &unit) &&
        !__builtin_mul_overflow(count, unit * (in_words ? WORD : 1), &bytes) &&
        bytes < INT64_MAX / 2)
        size_format((bytes + scale * KIB - 1) / (scale * KIB) * KIB, &whole);
    else
        buf_add_text(&whole, text);
    free(one);
    return buf_take(&whole);
}

char *per_host_choose(const char *list, bool *varies)
{
    struct strings names = {0};
    const char *chosen = NULL;
    strings_split(&names, list, ",");
    VEC_EACH (name, &names) {
        char *at = strchrnul(*name, '@');
        chosen = !chosen || !*at ? *name : chosen;
        *at = '\0';
    }
    *varies = false;
    VEC_EACH (name, &names)
        *varies |= !text_equal(*name, chosen);
    char *result = text_copy(text_or(chosen, ""));
    strings_free(&names);
    return result;
}

/* Returns what follows the item, or NULL if a quote stays open. */
static const char *scan_item(const char *c, const char *separators, struct buf *item)
{
    char quote = 0;
    char special[16];
    snprintf(special, sizeof special, "%s\"'\\", separators);
    for (; *c && (quote || !strchr(separators, *c)); c++) {
        size_t plain = strcspn(c, special);
        buf_add(item, c, plain);
        if (plain)
            c += plain - 1;
        else if (*c == '\\' && c[1] && (strchr(separators, c[1]) || strchr("\"'", c[1])))
            buf_add_char(item, *++c);
        else if (*c == quote)
            quote = 0;
        else if (!quote && (*c == '"' || *c == '\''))
            quote = *c;
        else
            buf_add_char(item, *c);
    }
    return quote ? NULL : c;
}

bool list_split(const char *text, const char *separators, struct strings *items, struct error *err)
{
    for (const char *c = text; *c; c += *c != '\0') {
        struct buf item = {0};
        c = scan_item(c + strspn(c, BLANKS), separators, &item);
        if (c && item.size)
            strings_add(items, item.data);
        buf_free(&item);
        if (!c)
            return FAIL(err, ERR_USAGE,
                        "a quote is not closed: add its partner, or write \\' or \\\"");
    }
    return true;
}

static void trim_end(char *text)
{
    for (size_t size = strlen(text); size && strchr(BLANKS, text[size - 1]);)
        text[--size] = '\0';
}

char *pair_cut(char *pair)
{
    trim_end(pair);
    char *equals = strchr(pair, '=');
    if (!equals)
        return NULL;
    *equals = '\0';
    trim_end(pair);
    return equals + 1 + strspn(equals + 1, BLANKS);
}

void spelling_set(struct strings *spellings, const char *prefix, const char *name,
                  const char *value)
{
    char *key = text_format("%s%s", prefix, name);
    pairs_set(spellings, key, value);
    free(key);
}

struct strings pair_names(const struct strings *pairs, const char *prefix)
{
    struct strings names = {0};
    VEC_EACH (pair, pairs) {
        const char *name = text_after(*pair, prefix);
        if (name)
            strings_give(&names, mem_copy(name, strcspn(name, "=")));
    }
    return names;
}
