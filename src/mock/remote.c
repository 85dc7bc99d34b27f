#include "mock/remote.h"

#include <openssl/x509.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "link/uplink.h"

#define REMOTE_OF(pointer) CONTAINER_OF(pointer, struct remote, uplink)

enum { TOKEN_LIMIT = 4096, DIALS_AT_ONCE = 128, PACE_MS = 5 };

struct remote {
    struct uplink uplink;
    struct remotes *all;
    struct mock_node *node;
    struct keypair own;
};

struct remotes {
    VEC_FIELDS(struct remote *);
    struct strings servers;
    char *secret;
    char *pin;
    struct error refusal;
    uv_timer_t pace;
};

/* This one process does every node's side of its handshake. With all under way at once, each would
 * take so long that the server gave up on it. */
static void on_pace(uv_timer_t *timer)
{
    struct remotes *all = CONTAINER_OF(timer, struct remotes, pace);
    size_t unconnected = 0;
    VEC_EACH (each, all) {
        struct uplink *uplink = &(*each)->uplink;
        if (uplink->link || (*each)->node->has_left)
            continue;
        if (++unconnected > DIALS_AT_ONCE)
            uplink_stop(uplink);
        else if (!uplink->dialers.count)
            uplink_start(uplink, &all->servers);
    }
}

static void pace_soon(struct remotes *all)
{
    if (!uv_is_active((uv_handle_t *)&all->pace))
        uv_timer_start(&all->pace, on_pace, PACE_MS, 0);
}

/* Takes over the certificate. */
static void present(struct remote *remote, X509 *certificate)
{
    X509_free(remote->own.certificate);
    remote->own.certificate = certificate;
    tls_context_free(remote->uplink.context);
    remote->uplink.context = tls_context_new(&remote->own, NULL);
}

static void on_certificate(struct uplink *uplink, const char *text, X509 *authority)
{
    X509 *certificate = certificate_from_text(text);
    if (certificate && X509_check_private_key(certificate, REMOTE_OF(uplink)->own.key) == 1)
        present(REMOTE_OF(uplink), certificate);
    else
        X509_free(certificate);
}

static void on_up(struct uplink *uplink, struct link *link)
{
    mock_node_connect(REMOTE_OF(uplink)->node, link);
    pace_soon(REMOTE_OF(uplink)->all);
}

static void on_frame(struct link *link, const struct frame *frame)
{
    struct remote *remote = REMOTE_OF(link->owner);
    mock_node_hear(remote->node, frame);
    if (remote->node->has_left)
        uplink_stop(&remote->uplink);
}

static void on_down(struct uplink *uplink, struct link *link)
{
    mock_node_disconnect(REMOTE_OF(uplink)->node);
    pace_soon(REMOTE_OF(uplink)->all);
}

static void on_refused(struct uplink *uplink, const struct error *why)
{
    REMOTE_OF(uplink)->all->refusal = *why;
    uv_stop(uplink->loop);
}

struct remotes *remotes_new(const char *server, const char *token_file, struct error *err)
{
    struct remotes remotes = {0};
    struct buf token = {0};
    bool ok = file_read(token_file, TOKEN_LIMIT, &token, err);
    buf_resize(&token, strcspn(buf_text(&token), " \t\r\n"));
    ok = ok && token_split(buf_text(&token), &remotes.secret, &remotes.pin, err);
    buf_free(&token);
    if (!ok)
        return NULL;
    strings_add(&remotes.servers, server);
    return mem_copy(&remotes, sizeof remotes);
}

void remotes_add(struct remotes *remotes, struct mock_node *node)
{
    static const struct uplink_handler handler = {on_up, on_frame, on_down, on_certificate,
                                                  on_refused};
    struct remote *remote = *VEC_ADD(remotes) = mem_alloc(1, sizeof *remote);
    *remote = (struct remote){{&node->site->loop, &handler, .pin = remotes->pin,
                               .greeting = {node->name, .secret = remotes->secret}},
                              remotes,
                              node,
                              {key_new()}};
    present(remote,
            certificate_issue(CERTIFY_HOST, node->name, remote->own.key, NEVER_EXPIRES, NULL));
    if (remotes->count == 1)
        uv_timer_init(&node->site->loop, &remotes->pace);
    pace_soon(remotes);
}

void remotes_stop(struct remotes *remotes)
{
    VEC_EACH (remote, remotes)
        uplink_stop(&(*remote)->uplink);
}

bool remotes_free(struct remotes *remotes, struct error *err)
{
    *err = remotes->refusal;
    VEC_EACH (remote, remotes) {
        tls_context_free((*remote)->uplink.context);
        keypair_free(&(*remote)->own);
        free(*remote);
    }
    VEC_FREE(remotes);
    strings_free(&remotes->servers);
    free(remotes->secret);
    free(remotes->pin);
    free(remotes);
    return err->code == ERR_NONE;
}
