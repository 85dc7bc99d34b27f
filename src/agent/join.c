#include "agent/join.h"

#include <openssl/x509.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/sync.h"

#define KEY_FILE "key.pem"
#define CERTIFICATE_FILE "certificate.pem"
#define AUTHORITY_FILE "authority.pem"
#define WHITE_SPACE " \t\r\n"

#define JOINING_OF(pointer) CONTAINER_OF(pointer, struct joining, uplink)

enum { FILE_LIMIT = 16384, OTHERS_TURN_MS = 2000 };

/* Empty if it cannot be read. */
static char *load(const struct joining *joining, const char *name)
{
    char *path = text_format("%s/%s", joining->folder, name);
    struct buf text = {0};
    struct error ignored;
    file_read(path, FILE_LIMIT, &text, &ignored);
    free(path);
    return buf_take(&text);
}

static X509 *load_certificate(const struct joining *joining, const char *name)
{
    char *text = load(joining, name);
    X509 *certificate = certificate_from_text(text);
    free(text);
    return certificate;
}

/* Frees the text. A power cut leaves the old file or the new, since a lost one needs a token. */
static bool save(const struct joining *joining, const char *name, char *text, struct error *err)
{
    char *path = text_format("%s/%s", joining->folder, name);
    bool ok = sync_replace(path, 0600, text, strlen(text), err);
    free(path);
    free(text);
    return ok;
}

/* Takes over the certificate. With none, it shows one of its own making, to prove its key. */
static void present(struct joining *joining, X509 *certificate)
{
    struct keypair *own = &joining->own;
    X509_free(own->certificate);
    joining->certified = certificate;
    own->certificate = certificate ? certificate
                                   : certificate_issue(CERTIFY_HOST, joining->site->name, own->key,
                                                       NEVER_EXPIRES, NULL);
    tls_context_free(joining->uplink.context);
    joining->uplink.context = tls_context_new(own, NULL);
}

static bool make_key(struct joining *joining, struct error *err)
{
    keypair_free(&joining->own);
    joining->own.key = key_new();
    present(joining, NULL);
    return save(joining, KEY_FILE, key_to_text(joining->own.key), err);
}

static bool fits(const struct joining *joining, X509 *certificate, X509 *authority)
{
    return certificate && authority && certificate_check(certificate, authority, CERTIFY_HOST) &&
           X509_check_private_key(certificate, joining->own.key) == 1;
}

/* A token's pin overrules the stored authority, so that a host can move to another cluster. */
static bool load_identity(struct joining *joining, struct error *err)
{
    X509 *authority = load_certificate(joining, AUTHORITY_FILE);
    X509 *certificate = load_certificate(joining, CERTIFICATE_FILE);
    char *stored_pin = authority ? certificate_hash(authority) : NULL;
    char *key = load(joining, KEY_FILE);
    joining->own.key = key_from_text(key);
    if (!joining->pin)
        joining->pin = text_copy(stored_pin);
    bool ok = (joining->pin || FAIL(err, ERR_USAGE,
                                    "it has not joined yet: run 'berth token' on the server's "
                                    "host, and give the result with --token")) &&
              (joining->own.key || make_key(joining, err));
    bool usable =
        ok && text_equal(stored_pin, joining->pin) && fits(joining, certificate, authority);
    if (ok)
        present(joining, usable ? certificate : NULL);
    if (!usable)
        X509_free(certificate);
    X509_free(authority);
    free(stored_pin);
    free(key);
    return ok;
}

/* A site may remove the file once the host has joined. */
static bool read_token(struct joining *joining, struct error *err)
{
    char *authority = load(joining, AUTHORITY_FILE);
    bool has_joined = *authority;
    struct stat status;
    struct buf text = {0};
    bool ok = file_read(joining->token_file, FILE_LIMIT, &text, err);
    const char *word = buf_text(&text) + strspn(buf_text(&text), WHITE_SPACE);
    if (ok)
        joining->token = mem_copy(word, strcspn(word, WHITE_SPACE));
    else if (has_joined)
        log_line("%s; going on without a token", err->text);
    if (ok && stat(joining->token_file, &status) == 0 && status.st_mode & S_IROTH)
        log_line("any user may read %s, and with it act as any other: chmod 600 it",
                 joining->token_file);
    buf_free(&text);
    free(authority);
    return ok || has_joined;
}

static void on_certificate(struct uplink *uplink, const char *text, X509 *authority)
{
    struct joining *joining = JOINING_OF(uplink);
    X509 *certificate = certificate_from_text(text);
    struct error err;
    if (!fits(joining, certificate, authority)) {
        log_line("the server sent a certificate that is not for this host");
        X509_free(certificate);
        return;
    }
    bool is_first = !joining->certified;
    if (is_first)
        epoch_forget(&joining->epoch, joining->site);
    present(joining, certificate);
    if ((is_first && !save(joining, AUTHORITY_FILE, certificate_to_text(authority), &err)) ||
        !save(joining, CERTIFICATE_FILE, text_copy(text), &err))
        log_line("%s; after a restart this agent may need a token", err.text);
}

/* A server that is not its own cannot stop a host that has joined, nor one whose other servers
 * have not had their turn. */
static bool is_misled_for_good(struct joining *joining)
{
    uint64_t now = uv_now(joining->uplink.loop);
    if (!joining->misled_at)
        joining->misled_at = now;
    return !joining->certified &&
           (joining->servers.count == 1 || now > joining->misled_at + OTHERS_TURN_MS);
}

static void on_refused(struct uplink *uplink, const struct error *why)
{
    struct joining *joining = JOINING_OF(uplink);
    struct error err = *why;
    if (why->code == ERR_PROTOCOL && !is_misled_for_good(joining))
        return;
    if (!text_equal(why->subject, REFUSED_KEY) || !make_key(joining, &err))
        joining->on_refused(uplink->loop, &err);
}

static void on_up(struct uplink *uplink, struct link *link)
{
    JOINING_OF(uplink)->on_up(link);
}

static void on_frame(struct link *link, const struct frame *frame)
{
    JOINING_OF(link->owner)->handler->on_frame(link, frame);
}

static void on_down(struct uplink *uplink, struct link *link)
{
    JOINING_OF(uplink)->handler->on_close(link);
}

/* Its socket speaks for the node, and a copy of the folder may have lost its mode. */
static bool make_folder(const char *path, struct error *err)
{
    return folder_make(path, 0700, err) &&
           (chmod(path, 0700) == 0 || FAIL_ERRNO(err, "cannot close %s to other users", path));
}

bool join_open(struct joining *joining, uv_loop_t *loop, struct error *err)
{
    static const struct uplink_handler handler = {on_up, on_frame, on_down, on_certificate,
                                                  on_refused};
    const struct site *site = joining->site;
    struct uplink *uplink = &joining->uplink;
    *uplink = (struct uplink){loop, &handler, .forks = true,
                              .greeting = {site->name, .login = site->facts.login}};
    joining->folder = text_format("%s/" TRUST_FOLDER, site->folder);
    bool ok = (!joining->token_file || read_token(joining, err)) &&
              (!joining->token ||
               token_split(joining->token, &uplink->greeting.secret, &joining->pin, err)) &&
              make_folder(joining->folder, err) && load_identity(joining, err);
    uplink->pin = joining->pin;
    return ok && relay_open(&joining->relay, uplink, site, err);
}

void join_connect(struct joining *joining)
{
    uplink_start(&joining->uplink, &joining->servers);
}

void join_close(struct joining *joining)
{
    uplink_stop(&joining->uplink);
    relay_close(&joining->relay);
}

void join_free(struct joining *joining)
{
    relay_free(&joining->relay);
    tls_context_free(joining->uplink.context);
    keypair_free(&joining->own);
    strings_free(&joining->servers);
    free(joining->uplink.greeting.secret);
    free(joining->token);
    free(joining->token_file);
    free(joining->folder);
    free(joining->pin);
}
