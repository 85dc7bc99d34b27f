#include "link/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <time.h>

#include "base/text.h"

#define TOKEN_PREFIX "berth1-"
#define HEX_DIGITS "0123456789abcdef"

enum { SECRET_DIGITS = 32, PIN_DIGITS = 64, SERIAL_BITS = 127, BACKDATE_SECONDS = 86400 };

/* For calls that fail only for want of memory or of randomness. */
static void must(bool succeeded)
{
    if (!succeeded) {
        ERR_print_errors_fp(stderr);
        abort();
    }
}

static char *hex_of(const unsigned char *bytes, size_t size)
{
    struct buf text = {0};
    for (size_t i = 0; i < size; i++)
        buf_printf(&text, "%02x", bytes[i]);
    return buf_take(&text);
}

static char *hash_of(const void *bytes, size_t size)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length;
    must(EVP_Digest(bytes, size, digest, &length, EVP_sha256(), NULL));
    return hex_of(digest, length);
}

static char *take_hash(unsigned char *encoding, int size)
{
    char *hash = size > 0 ? hash_of(encoding, (size_t)size) : NULL;
    OPENSSL_free(encoding);
    return hash;
}

static char *take_text(BIO *memory)
{
    char *bytes;
    long size = BIO_get_mem_data(memory, &bytes);
    char *text = mem_copy(bytes, (size_t)size);
    BIO_free(memory);
    return text;
}

static BIO *open_text(const char *text)
{
    BIO *memory = BIO_new_mem_buf(text_or(text, ""), -1);
    must(memory);
    return memory;
}

void keypair_free(struct keypair *pair)
{
    EVP_PKEY_free(pair->key);
    X509_free(pair->certificate);
    *pair = (struct keypair){0};
}

EVP_PKEY *key_new(void)
{
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    must(key);
    return key;
}

char *key_to_text(const EVP_PKEY *key)
{
    BIO *memory = BIO_new(BIO_s_mem());
    must(memory && PEM_write_bio_PrivateKey(memory, key, NULL, NULL, 0, NULL, NULL));
    return take_text(memory);
}

/* A key of another kind could not shake hands, and some cannot sign with SHA-256 at all. */
static bool is_of_our_kind(const EVP_PKEY *key)
{
    char curve[sizeof SN_X9_62_prime256v1];
    return key && EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL) &&
           text_equal(curve, SN_X9_62_prime256v1);
}

/* Reading does not check this, and X509_check_private_key() looks only at the public half. */
static bool halves_agree(EVP_PKEY *key)
{
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_pkey(NULL, key, NULL);
    must(context);
    bool agree = EVP_PKEY_pairwise_check(context) == 1;
    EVP_PKEY_CTX_free(context);
    return agree;
}

/* The empty pass phrase keeps OpenSSL from asking the terminal for one. */
EVP_PKEY *key_from_text(const char *text)
{
    BIO *memory = open_text(text);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(memory, NULL, NULL, (char *)"");
    BIO_free(memory);
    if (is_of_our_kind(key) && halves_agree(key))
        return key;
    EVP_PKEY_free(key);
    ERR_clear_error();
    return NULL;
}

char *key_hash(const EVP_PKEY *key)
{
    unsigned char *encoding = NULL;
    int size = i2d_PUBKEY(key, &encoding);
    return take_hash(encoding, size);
}

static void extend(X509 *certificate, int kind, const char *value)
{
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, kind, value);
    must(extension && X509_add_ext(certificate, extension, -1));
    X509_EXTENSION_free(extension);
}

static void limit_use(X509 *certificate, enum certificate_use use)
{
    bool signs = use == CERTIFY_AUTHORITY;
    extend(certificate, NID_basic_constraints,
           signs ? "critical,CA:TRUE,pathlen:0" : "critical,CA:FALSE");
    extend(certificate, NID_key_usage,
           signs ? "critical,keyCertSign" : "critical,digitalSignature");
    if (!signs)
        extend(certificate, NID_ext_key_usage,
               use == CERTIFY_SERVER ? "serverAuth,clientAuth" : "clientAuth");
}

X509 *certificate_issue(enum certificate_use use, const char *name, EVP_PKEY *key, int64_t expires,
                        const struct keypair *issuer)
{
    X509 *made = X509_new();
    BIGNUM *serial = BN_new();
    must(made && serial && BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
         BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(made)) &&
         X509_set_version(made, X509_VERSION_3) && X509_set_pubkey(made, key) &&
         X509_gmtime_adj(X509_getm_notBefore(made), -BACKDATE_SECONDS) &&
         ASN1_TIME_set(X509_getm_notAfter(made), MIN_OF(expires, NEVER_EXPIRES)) &&
         X509_NAME_add_entry_by_NID(X509_get_subject_name(made), NID_commonName, V_ASN1_UTF8STRING,
                                    (const unsigned char *)name, -1, -1, 0) &&
         X509_set_issuer_name(made, X509_get_subject_name(issuer ? issuer->certificate : made)));
    limit_use(made, use);
    must(X509_sign(made, issuer ? issuer->key : key, EVP_sha256()) > 0);
    BN_free(serial);
    return made;
}

char *certificate_to_text(const X509 *certificate)
{
    BIO *memory = BIO_new(BIO_s_mem());
    must(memory && PEM_write_bio_X509(memory, certificate));
    return take_text(memory);
}

/* OpenSSL reads a certificate even if it cannot read the key in it. */
X509 *certificate_from_text(const char *text)
{
    BIO *memory = open_text(text);
    X509 *certificate = PEM_read_bio_X509(memory, NULL, NULL, (char *)"");
    BIO_free(memory);
    if (certificate && is_of_our_kind(X509_get0_pubkey(certificate)))
        return certificate;
    X509_free(certificate);
    ERR_clear_error();
    return NULL;
}

bool authority_is_whole(const struct keypair *authority)
{
    return authority->key && authority->certificate &&
           X509_verify(authority->certificate, authority->key) == 1;
}

char *certificate_hash(const X509 *certificate)
{
    unsigned char *encoding = NULL;
    int size = i2d_X509(certificate, &encoding);
    return take_hash(encoding, size);
}

/* With no such extension at all, OpenSSL reports every use as allowed. */
bool certificate_check(X509 *certificate, X509 *authority, enum certificate_use use)
{
    uint32_t wanted = XKU_SSL_CLIENT | (use == CERTIFY_SERVER ? XKU_SSL_SERVER : 0);
    return X509_get_extended_key_usage(certificate) == wanted &&
           X509_verify(certificate, X509_get0_pubkey(authority)) == 1;
}

bool certificate_names(const X509 *certificate, const char *name)
{
    const X509_NAME_ENTRY *entry = X509_NAME_get_entry(X509_get_subject_name(certificate), 0);
    const ASN1_STRING *own = entry ? X509_NAME_ENTRY_get_data(entry) : NULL;
    return own && (size_t)ASN1_STRING_length(own) == strlen(name) &&
           memcmp(ASN1_STRING_get0_data(own), name, strlen(name)) == 0;
}

int64_t certificate_expiry(const X509 *certificate)
{
    struct tm when;
    return ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &when) ? timegm(&when) : 0;
}

char *token_hash(const char *secret)
{
    return hash_of(secret, strlen(secret));
}

char *token_compose(const X509 *authority, char **secret_hash)
{
    unsigned char bytes[SECRET_DIGITS / 2];
    must(RAND_priv_bytes(bytes, sizeof bytes) == 1);
    char *secret = hex_of(bytes, sizeof bytes);
    char *pin = certificate_hash(authority);
    char *token = text_format(TOKEN_PREFIX "%s-%s", secret, pin);
    text_give(secret_hash, token_hash(secret));
    free(secret);
    free(pin);
    return token;
}

bool token_split(const char *token, char **secret, char **pin, struct error *err)
{
    const char *rest = text_after(token, TOKEN_PREFIX);
    if (!rest || strlen(rest) != SECRET_DIGITS + 1 + PIN_DIGITS ||
        strspn(rest, HEX_DIGITS) != SECRET_DIGITS || rest[SECRET_DIGITS] != '-' ||
        strspn(rest + SECRET_DIGITS + 1, HEX_DIGITS) != PIN_DIGITS)
        return FAIL(err, ERR_BAD_VALUE,
                    "the token is not valid: give the whole line that 'berth token' printed, or "
                    "with --token-file a file that holds it");
    text_give(secret, mem_copy(rest, SECRET_DIGITS));
    text_set(pin, rest + SECRET_DIGITS + 1);
    return true;
}
