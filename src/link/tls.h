/* TLS 1.3 with a certificate at each end, as a filter of bytes that does no I/O.
 *
 * A client goes on only with a server that the pinned authority vouches for. A server makes each
 * client prove that it holds its certificate's key, but leaves that certificate to be judged with
 * the first message, since a host that has yet to join has only one of its own making. */
#pragma once

#include "base/buf.h"
#include "link/certificate.h"

/* `authority` is sent along with a server's own certificate; an agent gives NULL. */
SSL_CTX *tls_context_new(const struct keypair *own, X509 *authority);
void tls_context_free(SSL_CTX *context);

/* With a pin it is the client. */
struct tls *tls_new(SSL_CTX *context, const char *pin);
void tls_free(struct tls *tls);

/* Each appends to `sealed` what must be sent, and is false once the connection is of no more use.
 * What is sealed during the handshake is held back until that has succeeded. */
bool tls_open(struct tls *tls, const char *bytes, size_t size, struct buf *plain,
              struct buf *sealed);
bool tls_seal(struct tls *tls, const struct buf *plain, struct buf *sealed);

/* These two are lent, and are known once a message has come. */
X509 *tls_peer(const struct tls *tls);
X509 *tls_authority(const struct tls *tls);
/* Whether the handshake failed because the server is not one of the pinned authority's. */
bool tls_met_stranger(const struct tls *tls);
