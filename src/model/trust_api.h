/* API tokens. One stands for the user who made it, in requests that only read. */
#pragma once

#include "model/job.h"

/* A secret is the prefix, then that many random hexadecimal digits. */
#define API_SECRET_PREFIX "berth-api-"
enum { API_SECRET_DIGITS = 64 };

struct api_token {
    char *id;   /* the start of `hash` */
    char *hash; /* of its secret, which is kept nowhere; in no reply */
    char *label;
    struct identity owner;
    int64_t made;
    int64_t expires;
};

struct api_tokens {
    VEC_FIELDS(struct api_token);
};

/* The values are sent: add new ones at the end. Each replies with the tokens that it is about. */
enum api_token_verb {
    API_TOKEN_LIST,   /* the caller's; for a manager, everyone's */
    API_TOKEN_MAKE,   /* secret, label, life. It is safe to repeat. */
    API_TOKEN_REVOKE, /* id */
    API_TOKEN_SHOW,   /* the one that the request bears */
};

struct api_token_request {
    enum api_token_verb verb;
    char *secret; /* the driver replaces this by its hash, as it does a request's `bearer` */
    char *label;
    int64_t life;
    char *id;
};

/* The subject of a refusal that a new token would mend. */
#define REFUSED_BEARER "bearer"

extern const struct schema api_token_schema;
extern const struct schema api_token_request_schema;

bool api_secret_is_valid(const char *secret);
