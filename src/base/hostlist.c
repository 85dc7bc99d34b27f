#include "base/hostlist.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

#define SEPARATORS ", \t\r\n"

enum { MOST_DIGITS = 18 };

struct expansion {
    const char *text;
    struct buf name; /* the part of a name that is settled */
    struct strings *hosts;
    struct error *err;
};

static bool malformed(struct expansion *e)
{
    return FAIL(e->err, ERR_BAD_VALUE, "'%.80s' is not a host list such as node[1-4,7],login",
                e->text);
}

static bool expand_from(struct expansion *e, const char *c, const char *end);

/* `c` is just inside a bracket; what follows the bracket is expanded once for each number. */
static bool expand_bracket(struct expansion *e, const char *c, const char *end)
{
    const char *close = memchr(c, ']', (size_t)(end - c));
    size_t settled = e->name.size;
    if (!close)
        return malformed(e);
    while (c <= close) {
        const char *digits = c;
        int64_t first;
        if (!number_scan(&c, &first) || c - digits > MOST_DIGITS)
            return malformed(e);
        int width = (int)(c - digits);
        int64_t last = first;
        bool is_range = *c == '-';
        c += is_range;
        if ((is_range && !number_scan(&c, &last)) || last < first || (*c != ',' && c != close))
            return malformed(e);
        for (int64_t number = first; number <= last; number++) {
            buf_resize(&e->name, settled);
            buf_printf(&e->name, "%0*" PRId64, width, number);
            if (!expand_from(e, close + 1, end))
                return false;
        }
        c++;
    }
    return true;
}

static bool expand_from(struct expansion *e, const char *c, const char *end)
{
    const char *open = memchr(c, '[', (size_t)(end - c));
    size_t plain = (size_t)((open ? open : end) - c);
    if (memchr(c, ']', plain) || e->name.size + plain > HOST_NAME_LIMIT)
        return malformed(e);
    buf_add(&e->name, c, plain);
    if (open)
        return expand_bracket(e, open + 1, end);
    if (e->hosts->count >= HOSTLIST_LIMIT)
        return FAIL(e->err, ERR_TOO_LARGE, "'%.80s' names more than %d hosts", e->text,
                    HOSTLIST_LIMIT);
    strings_add(e->hosts, buf_text(&e->name));
    return true;
}

static const char *end_of_pattern(const char *c)
{
    for (bool inside = false; *c && (inside || !strchr(SEPARATORS, *c)); c++)
        inside = *c == '[' || (inside && *c != ']');
    return c;
}

bool hostlist_expand(const char *text, struct strings *hosts, struct error *err)
{
    struct expansion e = {.text = text, .hosts = hosts, .err = err};
    bool ok = true;
    for (const char *c = text + strspn(text, SEPARATORS); ok && *c; c += strspn(c, SEPARATORS)) {
        const char *end = end_of_pattern(c);
        buf_clear(&e.name);
        ok = expand_from(&e, c, end);
        c = end;
    }
    buf_free(&e.name);
    return ok;
}

/* Where the number that ends the name starts: at the NUL if there is none. */
static const char *number_of(const char *host)
{
    const char *end = host + strlen(host);
    const char *digits = end;
    while (digits > host && isdigit((unsigned char)digits[-1]) && end - digits < MOST_DIGITS)
        digits--;
    return digits;
}

static bool share_prefix(const char *a, const char *b)
{
    const char *a_digits = number_of(a);
    const char *b_digits = number_of(b);
    return *a_digits && *b_digits && a_digits - a == b_digits - b &&
           strncmp(a, b, (size_t)(a_digits - a)) == 0;
}

/* Whether `next` follows `last` in a range whose numbers are padded to `width`. */
static bool continues(const char *last, const char *next, size_t width)
{
    size_t digits = strlen(next);
    bool padded_alike = digits == width || (digits > width && *next != '0');
    return padded_alike && strtoll(next, NULL, 10) == strtoll(last, NULL, 10) + 1;
}

static void format_group(char *const *hosts, size_t count, struct buf *out)
{
    size_t prefix = (size_t)(number_of(hosts[0]) - hosts[0]);
    buf_add(out, hosts[0], prefix);
    for (size_t first = 0; first < count;) {
        size_t width = strlen(hosts[first] + prefix);
        size_t last = first;
        while (last + 1 < count && continues(hosts[last] + prefix, hosts[last + 1] + prefix, width))
            last++;
        buf_printf(out, "%c%s", first ? ',' : '[', hosts[first] + prefix);
        if (last > first)
            buf_printf(out, "-%s", hosts[last] + prefix);
        first = last + 1;
    }
    buf_add_char(out, ']');
}

void hostlist_format(const struct strings *hosts, struct buf *out)
{
    for (size_t first = 0; first < hosts->count;) {
        size_t end = first + 1;
        while (end < hosts->count && share_prefix(hosts->items[first], hosts->items[end]))
            end++;
        buf_add_text(out, first ? "," : "");
        if (end - first == 1)
            buf_add_text(out, hosts->items[first]);
        else
            format_group(hosts->items + first, end - first, out);
        first = end;
    }
}

int host_compare(const char *a, const char *b)
{
    return strverscmp(a, b);
}

static int compare_items(const void *a, const void *b)
{
    return host_compare(*(char *const *)a, *(char *const *)b);
}

void hostlist_sort(struct strings *hosts)
{
    if (hosts->count)
        qsort(hosts->items, hosts->count, sizeof *hosts->items, compare_items);
}

void hostlist_sort_unique(struct strings *hosts)
{
    size_t kept = 0;
    hostlist_sort(hosts);
    for (size_t i = 0; i < hosts->count; i++) {
        if (kept && text_equal(hosts->items[i], hosts->items[kept - 1]))
            free(hosts->items[i]);
        else
            hosts->items[kept++] = hosts->items[i];
    }
    hosts->count = kept;
}

bool hostlist_sorted_has(const struct strings *hosts, const char *name)
{
    return hosts->count && bsearch(&name, hosts->items, hosts->count, sizeof name, compare_items);
}

bool host_name_is_valid(const char *name)
{
    if (!name || !isalnum((unsigned char)*name) || strlen(name) > HOST_NAME_LIMIT)
        return false;
    while (isalnum((unsigned char)*name) || (*name && strchr("-_.", *name)))
        name++;
    return *name == '\0';
}
