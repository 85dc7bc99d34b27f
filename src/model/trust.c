#include "model/trust.h"

#include <string.h>

#include "base/hostlist.h"

enum { NAMES_LIMIT = 4096, SECRET_LIMIT = 128 };

#define LONGEST_LIFE (INT64_C(100) * 366 * 86400)

static const struct attr authority_attrs[] = {
    {ATTR(struct authority, 1, name, TEXT)},
    {ATTR(struct authority, 2, key, TEXT)},
    {ATTR(struct authority, 3, certificate, TEXT)},
    {ATTR(struct authority, 4, last_token, INT)},
};
const struct schema authority_schema = SCHEMA("authority", struct authority, authority_attrs);

static const struct attr token_attrs[] = {
    {ATTR(struct token, 1, id, INT)},
    {ATTR(struct token, 2, hash, TEXT)},
    {ATTR(struct token, 3, made_by, TEXT)},
    {ATTR(struct token, 4, expires, TIME)},
    {ATTR(struct token, 5, most_uses, INT)},
    {ATTR(struct token, 6, uses, INT)},
    {ATTR(struct token, 7, names, TEXT), .max = NAMES_LIMIT},
};
const struct schema token_schema = SCHEMA("token", struct token, token_attrs);

static const struct attr credential_attrs[] = {
    {ATTR(struct credential, 1, name, TEXT)},         {ATTR(struct credential, 2, key, TEXT)},
    {ATTR(struct credential, 3, login, BOOL)},        {ATTR(struct credential, 4, token, INT)},
    {ATTR(struct credential, 5, expires, TIME)},      {ATTR(struct credential, 6, revoked, TIME)},
    {ATTR(struct credential, 7, revoked_after, INT)},
};
const struct schema credential_schema = SCHEMA("certificate", struct credential, credential_attrs);

static const char *const verb_words[] = {"list",  "make_token", "revoke_token", "revoke", "found",
                                         "admit", NULL};

static const struct attr request_attrs[] = {
    {ATTR(struct trust_request, 1, verb, ENUM), .words = verb_words},
    {ATTR(struct trust_request, 2, token, OBJECT), .schema = &token_schema},
    {ATTR(struct trust_request, 3, life, DURATION), .max = LONGEST_LIFE},
    {ATTR(struct trust_request, 4, names, STRINGS)},
    {ATTR(struct trust_request, 5, authority, OBJECT), .schema = &authority_schema},
    {ATTR(struct trust_request, 6, credential, OBJECT), .schema = &credential_schema},
    {ATTR(struct trust_request, 7, certified, BOOL)},
    {ATTR(struct trust_request, 8, text, TEXT)},
};
const struct schema trust_request_schema = SCHEMA("trust", struct trust_request, request_attrs);

static const struct attr reply_attrs[] = {
    {ATTR(struct trust_reply, 1, text, TEXT)},
    {ATTR(struct trust_reply, 2, tokens, OBJECTS), .schema = &token_schema},
    {ATTR(struct trust_reply, 3, credentials, OBJECTS), .schema = &credential_schema},
};
const struct schema trust_reply_schema = SCHEMA("trust", struct trust_reply, reply_attrs);

static const struct attr greeting_attrs[] = {
    {ATTR(struct greeting, 1, name, TEXT), .max = HOST_NAME_LIMIT},
    {ATTR(struct greeting, 2, secret, TEXT), .max = SECRET_LIMIT},
    {ATTR(struct greeting, 3, login, BOOL)},
};
const struct schema greeting_schema = SCHEMA("greeting", struct greeting, greeting_attrs);

/* After a mismatch only the last star need take more, so the work is bounded by both lengths.
 * fnmatch() would bring its locale code into the static qsub, which links this file. */
static bool matches(const char *pattern, const char *name)
{
    const char *after_star = NULL;
    const char *taken = NULL;
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            taken = name;
        } else if (*pattern == '?' || *pattern == *name) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++taken;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool token_names_check(const char *names, struct error *err)
{
    struct strings patterns = {0};
    bool ok = hostlist_expand(names, &patterns, err);
    bool valid = patterns.count != 0;
    VEC_EACH (pattern, &patterns) {
        for (char *wild = *pattern; (wild = strpbrk(wild, "*?"));)
            *wild = 'x';
        valid = valid && host_name_is_valid(*pattern);
    }
    strings_free(&patterns);
    return ok &&
           (valid || FAIL(err, ERR_BAD_VALUE,
                          "'%.80s' can match no host: write names as in node[1-8],gpu*", names));
}

bool token_allows_name(const struct token *token, const char *name)
{
    struct strings patterns = {0};
    struct error ignored;
    bool allowed = !token->names;
    if (token->names && hostlist_expand(token->names, &patterns, &ignored))
        VEC_EACH (pattern, &patterns)
            allowed = allowed || matches(*pattern, name);
    strings_free(&patterns);
    return allowed;
}
