#include "model/trust_api.h"

#include <string.h>

enum { LABEL_LIMIT = 128, LONGEST_LIFE = 366 * 86400 };

static const struct attr token_attrs[] = {
    {ATTR(struct api_token, 1, id, TEXT)},
    {ATTR(struct api_token, 2, hash, TEXT), .flags = ATTR_PRIVATE},
    {ATTR(struct api_token, 3, label, TEXT)},
    {ATTR(struct api_token, 4, owner, OBJECT), .schema = &identity_schema},
    {ATTR(struct api_token, 5, made, TIME)},
    {ATTR(struct api_token, 6, expires, TIME)},
};
const struct schema api_token_schema = SCHEMA("token", struct api_token, token_attrs);

static const char *const verb_words[] = {"list", "make", "revoke", "show", NULL};

static const struct attr request_attrs[] = {
    {ATTR(struct api_token_request, 1, verb, ENUM), .words = verb_words},
    {ATTR(struct api_token_request, 2, secret, TEXT)},
    {ATTR(struct api_token_request, 3, label, TEXT), .max = LABEL_LIMIT},
    {ATTR_AT(struct api_token_request, 4, "expires", life, DURATION), .max = LONGEST_LIFE},
    {ATTR(struct api_token_request, 5, id, TEXT)},
};
const struct schema api_token_request_schema =
    SCHEMA("token", struct api_token_request, request_attrs);

bool api_secret_is_valid(const char *secret)
{
    const char *digits = text_after(secret, API_SECRET_PREFIX);
    return digits && strspn(digits, "0123456789abcdef") == API_SECRET_DIGITS &&
           !digits[API_SECRET_DIGITS];
}
