/* Which hosts belong to the cluster: its certificate authority, the tokens that let a host join,
 * and the key that each joined host is known by. Keys and certificates are only text here. */
#pragma once

#include "model/attr.h"

/* What root on an agent's host is known as, so that it has none of the rights of uid 0. */
#define UID_NODE_ROOT INT64_C(4294967295)

struct authority {
    char *name;
    char *key; /* these two are in PEM */
    char *certificate;
    int64_t last_token;
};

struct token {
    int64_t id;
    char *hash; /* of its secret, which is kept nowhere */
    char *made_by;
    int64_t expires;
    int64_t most_uses; /* 0: any number */
    int64_t uses;
    char *names; /* a host list, in which * and ? match any text and any character; NULL: all */
};

struct tokens {
    VEC_FIELDS(struct token);
};

/* A name has one key at a time, and a certificate for any other is worthless. */
struct credential {
    char *name;
    char *key; /* the hash of the public half */
    bool login;
    int64_t token; /* the one that it joined by */
    int64_t expires;
    int64_t revoked;       /* when */
    int64_t revoked_after; /* the newest token at that time: only a later one can bring it back */
};

struct credentials {
    VEC_FIELDS(struct credential);
};

/* The values are sent: add new ones at the end. */
enum trust_verb {
    TRUST_LIST,         /* -> tokens, credentials */
    TRUST_MAKE_TOKEN,   /* token.most_uses, token.names, life -> text, tokens */
    TRUST_REVOKE_TOKEN, /* token.id */
    TRUST_REVOKE,       /* names */
    /* These two come only from the server itself. */
    TRUST_FOUND, /* authority */
    /* credential, with token.hash or `certified` -> text. The reply is a host's welcome. */
    TRUST_ADMIT,
};

struct trust_request {
    enum trust_verb verb;
    struct token token;
    int64_t life;
    struct strings names;
    struct authority authority;
    struct credential credential;
    bool certified; /* the host holds a certificate for that name and key that has not expired */
    char *text;     /* what the server has prepared for the reply: a token, or a certificate */
};

struct trust_reply {
    char *text;
    struct tokens tokens;
    struct credentials credentials;
};

/* A host's first message, once it knows that the server is its own. */
struct greeting {
    char *name;
    char *secret; /* of its token, if it has one */
    bool login;
};

/* The subject of a refusal that a new key would mend. */
#define REFUSED_KEY "key"

extern const struct schema authority_schema;
extern const struct schema token_schema;
extern const struct schema credential_schema;
extern const struct schema trust_request_schema;
extern const struct schema trust_reply_schema;
extern const struct schema greeting_schema;

bool token_names_check(const char *names, struct error *err);
bool token_allows_name(const struct token *token, const char *name);
