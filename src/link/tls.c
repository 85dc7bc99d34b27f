#include "link/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "base/text.h"

enum { RECORD_SIZE = 16384, CERTIFICATES_LIMIT = 8192 };

/* A link can last for years. AES-GCM is safe for 2^24 records, and OpenSSL counts none. */
enum { RECORDS_A_KEY = 4096 };

struct tls {
    SSL *ssl;
    char *pin;
    X509 *authority;
    bool met_stranger;
    struct buf held;
    uint64_t records;
};

static X509 *find_pinned(X509_STORE_CTX *offer, const char *pin)
{
    const STACK_OF(X509) *chain = X509_STORE_CTX_get0_untrusted(offer);
    X509 *found = NULL;
    for (int i = 0; !found && i < sk_X509_num(chain); i++) {
        char *hash = certificate_hash(sk_X509_value(chain, i));
        found = text_equal(hash, pin) ? sk_X509_value(chain, i) : NULL;
        free(hash);
    }
    return found;
}

/* Dates are not checked, so that a host whose clock is wrong can still connect. */
static int judge(X509_STORE_CTX *offer, void *unused)
{
    const SSL *ssl = X509_STORE_CTX_get_ex_data(offer, SSL_get_ex_data_X509_STORE_CTX_idx());
    struct tls *tls = SSL_get_app_data(ssl);
    if (!tls->pin)
        return 1;
    X509 *authority = find_pinned(offer, tls->pin);
    tls->met_stranger = !authority || !certificate_check(X509_STORE_CTX_get0_cert(offer), authority,
                                                         CERTIFY_SERVER);
    if (tls->met_stranger)
        X509_STORE_CTX_set_error(offer, X509_V_ERR_CERT_UNTRUSTED);
    else if (X509_up_ref(authority))
        tls->authority = authority;
    return !tls->met_stranger;
}

/* A resumed session would skip the certificates, so there are none. */
SSL_CTX *tls_context_new(const struct keypair *own, X509 *authority)
{
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
        !SSL_CTX_set1_sigalgs_list(context, "ecdsa_secp256r1_sha256") ||
        !SSL_CTX_use_certificate(context, own->certificate) ||
        !SSL_CTX_use_PrivateKey(context, own->key) || !SSL_CTX_set_num_tickets(context, 0) ||
        (authority && !SSL_CTX_add1_chain_cert(context, authority))) {
        ERR_print_errors_fp(stderr);
        abort();
    }
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_max_cert_list(context, CERTIFICATES_LIMIT);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    SSL_CTX_set_cert_verify_callback(context, judge, NULL);
    return context;
}

void tls_context_free(SSL_CTX *context)
{
    SSL_CTX_free(context);
}

struct tls *tls_new(SSL_CTX *context, const char *pin)
{
    struct tls *tls = mem_alloc(1, sizeof *tls);
    BIO *in = BIO_new(BIO_s_mem());
    BIO *out = BIO_new(BIO_s_mem());
    *tls = (struct tls){SSL_new(context), text_copy(pin)};
    if (!tls->ssl || !in || !out || !SSL_set_app_data(tls->ssl, tls))
        abort();
    SSL_set_bio(tls->ssl, in, out);
    if (pin)
        SSL_set_connect_state(tls->ssl);
    else
        SSL_set_accept_state(tls->ssl);
    return tls;
}

void tls_free(struct tls *tls)
{
    if (!tls)
        return;
    SSL_free(tls->ssl);
    X509_free(tls->authority);
    buf_free(&tls->held);
    free(tls->pin);
    free(tls);
}

static void drain(struct tls *tls, struct buf *sealed)
{
    BIO *out = SSL_get_wbio(tls->ssl);
    size_t size = BIO_ctrl_pending(out);
    if (size && BIO_read_ex(out, buf_reserve(sealed, size), size, &size))
        buf_resize(sealed, sealed->size + size);
}

/* A record at a time, since a memory BIO never gives back what it has grown to. */
static bool seal(struct tls *tls, const struct buf *plain, struct buf *sealed)
{
    for (size_t done = 0, size; done < plain->size; done += size) {
        if (++tls->records % RECORDS_A_KEY == 0 &&
            !SSL_key_update(tls->ssl, SSL_KEY_UPDATE_NOT_REQUESTED))
            return false;
        if (!SSL_write_ex(tls->ssl, plain->data + done, MIN_OF(plain->size - done, RECORD_SIZE),
                          &size))
            return false;
        drain(tls, sealed);
    }
    return true;
}

static bool shake_hands(struct tls *tls, struct buf *sealed)
{
    ERR_clear_error(); /* SSL_get_error() would take an old one for its own */
    int result = SSL_do_handshake(tls->ssl);
    bool ok = result == 1 ? seal(tls, &tls->held, sealed)
                          : SSL_get_error(tls->ssl, result) == SSL_ERROR_WANT_READ;
    if (result == 1)
        buf_free(&tls->held);
    drain(tls, sealed);
    return ok;
}

bool tls_seal(struct tls *tls, const struct buf *plain, struct buf *sealed)
{
    if (SSL_is_init_finished(tls->ssl))
        return seal(tls, plain, sealed);
    buf_add(&tls->held, plain->data, plain->size);
    return shake_hands(tls, sealed);
}

bool tls_open(struct tls *tls, const char *bytes, size_t size, struct buf *plain,
              struct buf *sealed)
{
    char record[RECORD_SIZE];
    if (!BIO_write_ex(SSL_get_rbio(tls->ssl), bytes, size, &size) ||
        (!SSL_is_init_finished(tls->ssl) && !shake_hands(tls, sealed)))
        return false;
    if (!SSL_is_init_finished(tls->ssl))
        return true;
    ERR_clear_error();
    while (SSL_read_ex(tls->ssl, record, sizeof record, &size))
        buf_add(plain, record, size);
    bool ok = SSL_get_error(tls->ssl, 0) == SSL_ERROR_WANT_READ;
    drain(tls, sealed);
    return ok;
}

X509 *tls_peer(const struct tls *tls)
{
    return SSL_get0_peer_certificate(tls->ssl);
}

X509 *tls_authority(const struct tls *tls)
{
    return tls->authority;
}

bool tls_met_stranger(const struct tls *tls)
{
    return tls->met_stranger;
}
