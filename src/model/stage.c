#include "model/stage.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/hostlist.h"
#include "model/request.h"

static const char *const purpose_words[] = {"stage_in", "stage_out", "output", NULL};
static const char *const landing_words[] = {"undecided", "as", "inside", NULL};
static const char *const kind_words[] = {"reply", "call", "answer", "begin", "folder", "link",
                                         "file",  "data", "drop",   "end",   "broken", NULL};

static const struct attr rules_attrs[] = {
    {ATTR(struct copy_rules, 1, command, TEXT)},
    {ATTR(struct copy_rules, 2, timeout, DURATION)},
    {ATTR(struct copy_rules, 3, unshared, BOOL)},
};
const struct schema copy_rules_schema = SCHEMA("copying", struct copy_rules, rules_attrs);

#define COPY(number, field, kind) ATTR(struct copy_message, number, field, kind)

static const struct attr message_attrs[] = {
    {COPY(1, kind, ENUM), .words = kind_words},
    {COPY(2, job_id, INT), .max = INT64_MAX / 2},
    {COPY(3, run, INT)},
    {COPY(4, host, TEXT), .max = HOST_NAME_LIMIT},
    {COPY(5, purpose, ENUM), .words = purpose_words},
    {COPY(6, appends, BOOL)},
    {COPY(7, landing, ENUM), .words = landing_words},
    {COPY(8, ticket, INT)},
    {COPY(9, count, INT)},
    {COPY(10, path, TEXT)},
    {COPY(11, draft, TEXT)},
    {COPY(12, mode, INT), .max = 0777},
    {COPY(13, modified, TIME)},
    {COPY(14, bytes, BYTES)},
    {COPY(15, last, BOOL)},
    {COPY(16, error, OBJECT), .schema = &error_schema},
    {COPY(20, offset, INT)},
    {COPY(21, resumes, BOOL)},
};
const struct schema copy_message_schema = SCHEMA("copy", struct copy_message, message_attrs);

/* Either path may hold an @, so each is tried until a host's name follows. */
static bool parse_one(const char *text, struct copy *copy)
{
    for (const char *at = strchr(text, '@'); at; at = strchr(at + 1, '@')) {
        const char *colon = strchr(at, ':');
        if (!colon || at == text || !colon[1])
            continue;
        text_give(&copy->host, mem_copy(at + 1, (size_t)(colon - at - 1)));
        if (host_name_is_valid(copy->host)) {
            copy->path = mem_copy(text, (size_t)(at - text));
            copy->far_path = text_copy(colon + 1);
            return true;
        }
    }
    return false;
}

bool copies_parse(const char *text, struct copies *copies, struct error *err)
{
    struct strings items = {0};
    bool ok = true;
    strings_split(&items, text_or(text, ""), ",");
    VEC_EACH (item, &items) {
        const char *start = *item + strspn(*item, " ");
        ok = ok &&
             (parse_one(start, VEC_ADD(copies)) ||
              FAIL(err, ERR_BAD_VALUE,
                   "'%.80s' is not a file to stage: write PATH_ON_NODE@HOST:PATH_ON_HOST", start));
    }
    strings_free(&items);
    return ok;
}

bool copies_check(const char *text, struct error *err)
{
    struct copies copies = {0};
    bool ok = copies_parse(text, &copies, err);
    copies_free(&copies);
    return ok;
}

void copies_free(struct copies *copies)
{
    VEC_EACH (copy, copies) {
        free(copy->path);
        free(copy->host);
        free(copy->far_path);
    }
    VEC_FREE(copies);
}

bool copy_same_host(const char *a, const char *b)
{
    if (!a || !b)
        return false;
    size_t shorter = MIN_OF(strlen(a), strlen(b));
    const char *rest = a[shorter] ? a + shorter : b + shorter;
    return strncasecmp(a, b, shorter) == 0 && (*rest == '\0' || *rest == '.');
}
