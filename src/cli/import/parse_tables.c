#include "cli/import/parse_tables.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/units.h"

#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static char *trimmed(const char *text, size_t size)
{
    for (; size && strchr(BLANKS, *text); size--)
        text++;
    while (size && strchr(BLANKS, text[size - 1]))
        size--;
    return mem_copy(text, size);
}

bool sched_line_parse(const char *text, struct sched_line *line, struct error *err)
{
    size_t size = strspn(text, KEY_CHARACTERS);
    const char *c = text + size + strspn(text + size, BLANKS);
    if (!size || *c++ != ':')
        return FAIL(err, ERR_USAGE, "write NAME: VALUE, as in strict_ordering: true ALL");
    line->key = mem_copy(text, size);
    c += strspn(c, BLANKS);
    bool quoted = *c == '"';
    size = strcspn(c + quoted, quoted ? "\"" : BLANKS "#");
    if (quoted && c[size + 1] != '"')
        return FAIL(err, ERR_USAGE, "a quote is not closed: add its partner");
    line->value = trimmed(c + quoted, size);
    c += quoted ? size + 2 : size;
    char *rest = trimmed(c, strcspn(c, "#"));
    line->period = pattern_find("all prime non_prime none", rest);
    bool ok = line->period || !*rest ||
              FAIL(err, ERR_USAGE,
                   "'%.80s' is not all, prime or non_prime: put the value in quotes", rest);
    free(rest);
    return ok &&
           (size || quoted || FAIL(err, ERR_USAGE, "%.80s has no value: give one", line->key));
}

void sched_line_free(struct sched_line *line)
{
    free(line->key);
    free(line->value);
    free(line->period);
}

/* Month, day, year, hour and minute. */
static bool make_time(const int64_t *field, int64_t *when)
{
    int64_t year = field[2] < 100 ? field[2] + 2000 : field[2];
    struct tm date = {.tm_mon = (int)field[0] - 1,
                      .tm_mday = (int)field[1],
                      .tm_year = (int)year - 1900,
                      .tm_hour = (int)field[3],
                      .tm_min = (int)field[4],
                      .tm_isdst = -1};
    *when = 0;
    if (!field[0] && !field[1] && !field[2])
        return true;
    *when = mktime(&date);
    return field[3] <= 24 && field[4] < 60 && field[0] >= 1 && field[0] <= 12 && *when > 0 &&
           (date.tm_mday == field[1] || field[3] == 24);
}

bool dedicated_line_parse(const char *text, int64_t times[2], struct error *err)
{
    static const char after[] = "// : // :";
    int64_t fields[10];
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(fields); i++) {
        ok = number_scan(&text, &fields[i]) && fields[i] <= 9999;
        if (after[i] == ' ' || !after[i])
            text += strspn(text, BLANKS);
        else if (ok && (ok = *text == after[i]))
            text++;
    }
    if (!ok || (*text && *text != '#') || !make_time(fields, &times[0]) ||
        !make_time(fields + 5, &times[1]))
        return FAIL(err, ERR_USAGE, "write two dates that exist, each as MM/DD/YYYY HH:MM");
    return times[0] < times[1] || !times[0] || FAIL(err, ERR_USAGE, "it must end after it starts");
}

static const char *word_after(const struct strings *words, const char *label)
{
    for (size_t i = 1; i + 1 < words->count; i++)
        if (pattern_fits(label, words->items[i]))
            return words->items[i + 1];
    return NULL;
}

/* Shares and usage may be printed with a fraction. */
static bool amount_parse(const char *text, int64_t *amount)
{
    char *end;
    double number = strtod(text_or(text, ""), &end);
    bool ok = text && !*end && number >= -1 && number < 1e15;
    *amount = ok ? (int64_t)number : 0;
    return ok;
}

bool share_line_parse(const char *text, struct share_line *line, struct error *err)
{
    struct strings words = {0};
    char *plain = mem_copy(text, strcspn(text, "#"));
    words_split(plain, BLANKS ":", &words);
    bool ok = words.count >= 4;
    line->name = text_copy(ok ? words.items[0] : NULL);
    line->usage = -1;
    if (words.count == 4) {
        line->id = text_copy(words.items[0]);
        line->parent = text_copy(words.items[2]);
        ok = amount_parse(words.items[1], &line->shares) &&
             amount_parse(words.items[3], &line->shares);
    } else {
        line->id = text_copy(word_after(&words, "cgrp"));
        line->parent = text_copy(word_after(&words, "Grp"));
        ok = line->id && line->parent &&
             amount_parse(word_after(&words, "Shares"), &line->shares) &&
             amount_parse(word_after(&words, "Usage"), &line->usage);
    }
    strings_free(&words);
    free(plain);
    return ok ||
           FAIL(err, ERR_USAGE, "write NAME NUMBER PARENT SHARES, or a line as pbsfs prints it");
}

void share_line_free(struct share_line *line)
{
    free(line->name);
    free(line->id);
    free(line->parent);
}

void cells_parse(const char *text, struct strings *cells)
{
    strings_split(cells, text, "|");
    VEC_EACH (cell, cells)
        text_give(cell, trimmed(*cell, strlen(*cell)));
}
