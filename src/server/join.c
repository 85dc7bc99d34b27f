#include "server/join.h"

#include <openssl/x509.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/log.h"
#include "core/trust.h"
#include "model/value.h"
#include "server/listen_state.h"

enum {
    TICKS_A_SECOND = 1000 / HOST_TICK_MS,
    GREETING_TICKS = 15 * TICKS_A_SECOND,
    RIVAL_TICKS = 5 * TICKS_A_SECOND,
    SILENT_TICKS = 30 * TICKS_A_SECOND,
    COMPLAINTS_A_TICK = 5,
};

static const struct core *core_of(const struct host *host)
{
    return engine_core(host->peer->daemon->engine);
}

static struct network *network_of(const struct host *host)
{
    return host->peer->daemon->network;
}

void join_ask_core(struct daemon *daemon, int64_t link, const struct trust_request *ask)
{
    const struct identity self = {geteuid(), getegid(), (char *)"server", NULL, daemon->host};
    struct request request;
    object_init(&request_schema, &request);
    request.kind = REQUEST_TRUST;
    request.trust = *ask;
    engine_request(daemon->engine, (struct event){EVENT_REQUEST, daemon_now(), link, &self},
                   &request);
}

static void refuse(struct host *host, const struct error *why)
{
    if (network_of(host)->complaints++ < COMPLAINTS_A_TICK)
        log_line("refused a host at %s: %s", host->address, why->text);
    host->stage = HOST_REFUSED;
    engine_refuse(host->peer->daemon->engine, host->peer->id, why);
}

static void let_in(struct host *host, enum host_stage stage)
{
    struct peer *peer = host->peer;
    strangers_remove(&network_of(host)->strangers, host);
    host->stage = stage;
    host->ticks = 0;
    host->tunnel.accept = relay_accept;
    peer->link->allowance = 0;
    peer->identity.uid = geteuid();
    peer->identity.remote = true;
    text_set(&peer->identity.host, host->claim.credential.name);
    text_give(&peer->identity.user, text_format("the daemon of %s", peer->identity.host));
}

/* Also if the site has since asked for shorter ones. */
static bool renewal_is_due(const struct host *host)
{
    int64_t life = core_of(host)->cluster.settings.certificate_lifetime;
    int64_t left = host->claim.credential.expires - daemon_now();
    return left <= life / 2 || left > life;
}

/* The certificate leaves in the core's reply, and so only once its record is stored. */
static void record(struct host *host, bool certify)
{
    struct credential *credential = &host->claim.credential;
    struct trust_request *claim = &host->claim;
    if (certify) {
        credential->expires = daemon_now() + core_of(host)->cluster.settings.certificate_lifetime;
        X509 *made = certificate_issue(CERTIFY_HOST, credential->name,
                                       X509_get0_pubkey(tls_peer(host->peer->link->tls)),
                                       credential->expires, &network_of(host)->authority);
        claim->text = certificate_to_text(made);
        X509_free(made);
    }
    join_ask_core(host->peer->daemon, host->peer->id, claim);
    text_set(&claim->text, NULL);
    text_set(&claim->token.hash, NULL);
    claim->certified = true;
}

static bool holds_its_name(const struct host *host)
{
    return trust_holds(core_of(host), host->claim.credential.name, host->claim.credential.key);
}

void join_cut_disowned(const struct daemon *daemon)
{
    for (struct tree_link *each = tree_first(&daemon->peers); each; each = tree_next(each)) {
        const struct peer *peer = PEER_OF(each);
        if (!peer->host || peer->host->stage != HOST_AGENT || link_is_closing(peer->link) ||
            holds_its_name(peer->host))
            continue;
        log_line("closing the link of %s, whose certificate no longer counts", peer->identity.host);
        link_close(peer->link);
    }
}

static struct peer *find_rival(const struct host *host)
{
    const struct live_node *node =
        cluster_node(&core_of(host)->cluster, host->claim.credential.name);
    return node && !holds_its_name(host) ? peer_find(host->peer->daemon, node->link) : NULL;
}

/* A host that has lost its disk may be back before its old link is known to be dead, so the link
 * that has the name is asked for a sign of life. Without one, it gives way. */
static bool wait_for_rival(struct host *host, struct peer *rival)
{
    struct error why;
    if (rival->host && rival->id != host->rival) {
        host->stage = HOST_CLAIMANT;
        host->ticks = 0;
        host->rival = rival->id;
        host->rival_received = rival->link->received;
        tunnel_ping(&rival->host->tunnel);
    } else if (!rival->host || rival->link->received != host->rival_received) {
        error_set(&why, ERR_EXISTS, "",
                  "another host is connected as %s: choose another --name, or stop that agent",
                  host->claim.credential.name);
        refuse(host, &why);
    } else if (host->ticks > RIVAL_TICKS) {
        link_close(rival->link);
        return false;
    }
    return true;
}

static void consider(struct host *host)
{
    struct error why;
    if (!trust_judge(core_of(host), &host->claim, daemon_now(), &why)) {
        refuse(host, &why);
        return;
    }
    struct peer *rival = find_rival(host);
    if (rival && wait_for_rival(host, rival))
        return;
    if (!holds_its_name(host) && trust_credential(core_of(host), host->claim.credential.name))
        network_of(host)->keys_changed = true;
    let_in(host, HOST_AGENT);
    record(host, !host->claim.certified || !holds_its_name(host) || renewal_is_due(host));
}

static void welcome_standby(struct host *host)
{
    struct reply reply;
    object_init(&reply_schema, &reply);
    let_in(host, HOST_STANDBY);
    engine_reply(host->peer->daemon->engine, host->peer->id, &reply);
}

static void hear_greeting(struct host *host, const struct greeting *greeting)
{
    static const struct error bad_key = {
        ERR_DENIED, .text = "its key is of no use: remove its key.pem, and join with a token"};
    X509 *authority = network_of(host)->authority.certificate;
    X509 *shown = tls_peer(host->peer->link->tls);
    struct trust_request *claim = &host->claim;
    claim->verb = TRUST_ADMIT;
    claim->credential = (struct credential){text_copy(text_or(greeting->name, "")),
                                            key_hash(X509_get0_pubkey(shown)), greeting->login,
                                            .expires = MAX_OF(certificate_expiry(shown), 0)};
    claim->token.hash = greeting->secret ? token_hash(greeting->secret) : NULL;
    claim->certified = certificate_check(shown, authority, CERTIFY_HOST) &&
                       certificate_names(shown, claim->credential.name) &&
                       daemon_now() < claim->credential.expires;
    if (!claim->credential.key) {
        refuse(host, &bad_key);
    } else if (certificate_check(shown, authority, CERTIFY_SERVER)) {
        welcome_standby(host);
    } else {
        consider(host);
    }
}

bool host_wants(const struct host *host, const struct frame *frame)
{
    return host->stage != HOST_AGENT || frame->type == FRAME_PASSAGE;
}

bool host_take(struct host *host, const struct frame *frame, struct error *err)
{
    if (host->stage >= HOST_AGENT)
        return tunnel_take(&host->tunnel, frame, err);
    struct greeting greeting;
    bool ok = frame_decode(frame, FRAME_GREETING, &greeting, err) &&
              object_check(&greeting_schema, &greeting, err) && host->stage == HOST_STRANGER;
    if (ok)
        hear_greeting(host, &greeting);
    else
        link_close(host->peer->link); /* with no word, or anyone could fill the log */
    object_free(&greeting_schema, &greeting);
    return true;
}

void host_tick(struct host *host, int *renewals)
{
    struct link *link = host->peer->link;
    bool admitted = host->stage >= HOST_AGENT;
    host->ticks = admitted && link->received != host->received ? 0 : host->ticks + 1;
    host->received = link->received;
    if (host->ticks > (admitted ? SILENT_TICKS : GREETING_TICKS))
        link_close(link);
    if (link_is_closing(link))
        return;
    if (host->stage == HOST_CLAIMANT)
        consider(host);
    else if (host->stage == HOST_AGENT && renewal_is_due(host) && (*renewals)-- > 0)
        record(host, true);
}

void host_new(struct peer *peer, const char *address)
{
    struct host *host = peer->host = mem_alloc(1, sizeof *host);
    host->peer = peer;
    peer->is_agent = true;
    peer->link->allowance = STRANGER_BYTES;
    tunnel_init(&host->tunnel, peer->link);
    snprintf(host->address, sizeof host->address, "%s", address);
    strangers_add(&network_of(host)->strangers, host);
}

void host_close_channels(struct host *host)
{
    if (host)
        tunnel_end(&host->tunnel);
}

void host_free(struct host *host)
{
    if (!host)
        return;
    strangers_remove(&network_of(host)->strangers, host);
    tunnel_end(&host->tunnel);
    object_free(&trust_request_schema, &host->claim);
    free(host);
}

void join_request(struct peer *peer, struct request *request)
{
    static const struct error own_verb = {ERR_DENIED, .text = "only the server may ask for that"};
    struct daemon *daemon = peer->daemon;
    const struct network *network = daemon->network;
    struct trust_request *ask = &request->trust;
    if (ask->verb >= TRUST_FOUND) {
        engine_refuse(daemon->engine, peer->id, &own_verb);
        return;
    }
    text_set(&ask->token.hash, NULL);
    if (ask->verb == TRUST_MAKE_TOKEN && network->context)
        text_give(&ask->text, token_compose(network->authority.certificate, &ask->token.hash));
    engine_request(daemon->engine,
                   (struct event){EVENT_REQUEST, daemon_now(), peer->id, &peer->identity}, request);
    if (ask->verb == TRUST_REVOKE)
        join_cut_disowned(daemon);
}
