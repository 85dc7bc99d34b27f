/* Keys, certificates and tokens, through OpenSSL. Every certificate is signed by the cluster's
 * authority directly, so there are no chains to build. What returns text returns a new string. */
#pragma once

#include <openssl/types.h>
#include <stdint.h>

#include "base/error.h"

struct keypair {
    EVP_PKEY *key;
    X509 *certificate;
};

enum certificate_use { CERTIFY_AUTHORITY, CERTIFY_SERVER, CERTIFY_HOST };

/* As RFC 5280 spells it: the end of the year 9999. */
#define NEVER_EXPIRES INT64_C(253402300799)

void keypair_free(struct keypair *pair);

EVP_PKEY *key_new(void);
char *key_to_text(const EVP_PKEY *key);
/* This and certificate_from_text() give NULL for text that is not PEM of their kind, or whose key
 * is of no use. */
EVP_PKEY *key_from_text(const char *text);
/* This and certificate_hash() give NULL for what cannot be encoded. */
char *key_hash(const EVP_PKEY *key);

/* With no `issuer`, the key signs for itself. */
X509 *certificate_issue(enum certificate_use use, const char *name, EVP_PKEY *key, int64_t expires,
                        const struct keypair *issuer);
char *certificate_to_text(const X509 *certificate);
X509 *certificate_from_text(const char *text);
char *certificate_hash(const X509 *certificate);
/* Whether it has both parts, and the key has signed the certificate as it stands. */
bool authority_is_whole(const struct keypair *authority);

/* Whether the authority signed it for that use. Its dates are not looked at. */
bool certificate_check(X509 *certificate, X509 *authority, enum certificate_use use);
bool certificate_names(const X509 *certificate, const char *name);
int64_t certificate_expiry(const X509 *certificate);

/* A token is berth1-SECRET-PIN, where the pin is the hash of the authority's certificate. */
char *token_compose(const X509 *authority, char **secret_hash);
bool token_split(const char *token, char **secret, char **pin, struct error *err);
char *token_hash(const char *secret);
