/* TLS between two ends in memory, and a tunnel between two ends in one loop. */

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "link/tls.h"
#include "link/tunnel.h"
#include "unit.h"

static struct keypair pair_for(enum certificate_use use, const struct keypair *issuer)
{
    struct keypair pair = {key_new()};
    pair.certificate = certificate_issue(use, "name", pair.key, NEVER_EXPIRES, issuer);
    return pair;
}

/* A byte at a time, as a network may deliver them. */
static bool pass(struct tls *to, struct buf *sealed, struct buf *plain, struct buf *answer)
{
    bool ok = true;
    for (size_t i = 0; ok && i < sealed->size; i++)
        ok = tls_open(to, sealed->data + i, 1, plain, answer);
    buf_free(sealed);
    return ok;
}

/* Whether a server with that certificate, which it frees, learns a joining host's secret. */
static bool gets_secret(struct keypair own, const struct keypair *pinned)
{
    struct keypair host = pair_for(CERTIFY_HOST, NULL);
    char *pin = certificate_hash(pinned->certificate);
    SSL_CTX *contexts[] = {tls_context_new(&host, NULL),
                           tls_context_new(&own, pinned->certificate)};
    struct tls *client = tls_new(contexts[0], pin);
    struct tls *server = tls_new(contexts[1], NULL);
    struct buf up = {0};
    struct buf down = {0};
    struct buf heard = {0};
    assert_true(tls_seal(client, &(struct buf){(char *)"secret", 6}, &up));
    for (int round = 0; round < 2; round++) {
        pass(server, &up, &heard, &down);
        pass(client, &down, &heard, &up);
    }
    bool told = text_equal(buf_text(&heard), "secret");
    assert_int_equal(tls_met_stranger(client), !told);
    assert_true(!told || !certificate_check(tls_peer(server), pinned->certificate, CERTIFY_HOST));
    tls_free(client);
    tls_free(server);
    tls_context_free(contexts[0]);
    tls_context_free(contexts[1]);
    keypair_free(&host);
    keypair_free(&own);
    buf_free(&up);
    buf_free(&heard);
    free(pin);
    return told;
}

static void only_a_server_of_the_pinned_authority_is_told_anything(void **state)
{
    struct keypair ours = pair_for(CERTIFY_AUTHORITY, NULL);
    struct keypair theirs = pair_for(CERTIFY_AUTHORITY, NULL);
    assert_true(gets_secret(pair_for(CERTIFY_SERVER, &ours), &ours));
    assert_false(gets_secret(pair_for(CERTIFY_HOST, &ours), &ours));
    assert_false(gets_secret(pair_for(CERTIFY_SERVER, &theirs), &ours));
    assert_false(gets_secret(pair_for(CERTIFY_SERVER, NULL), &ours));
    keypair_free(&ours);
    keypair_free(&theirs);
}

enum { TURNS = 100, MOST_BYTES = 64 << 20, BOUND = 2 << 20 };

struct bench {
    uv_loop_t loop;
    struct tunnel ends[2];
    int accepted;
};

static int make_pair(int *other)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    *other = ends[1];
    return ends[0];
}

static int accept_channel(struct tunnel *tunnel, const struct identity *caller)
{
    return make_pair(&CONTAINER_OF(tunnel, struct bench, ends[1])->accepted);
}

static void on_frame(struct link *link, const struct frame *frame)
{
    struct error err;
    assert_true(tunnel_take(link->owner, frame, &err));
}

static void on_close(struct link *link)
{
    tunnel_end(link->owner);
}

static void turn(struct bench *bench)
{
    for (int i = 0; i < TURNS; i++)
        uv_run(&bench->loop, UV_RUN_NOWAIT);
}

static int open_channel(struct bench *bench, int *far)
{
    int near;
    tunnel_open(&bench->ends[0], make_pair(&near), NULL);
    turn(bench);
    *far = bench->accepted;
    return near;
}

static char byte_at(size_t offset)
{
    return (char)(offset % 251);
}

/* Until nothing more is taken. */
static size_t fill(struct bench *bench, int fd)
{
    char bytes[251 * 256];
    size_t sent = 0;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = byte_at(i);
    for (ssize_t size = 0; size >= 0 && sent < MOST_BYTES; turn(bench)) {
        size = write(fd, bytes + sent % 251, sizeof bytes - 251);
        sent += (size_t)MAX_OF(size, 0);
    }
    return sent;
}

static size_t drain(struct bench *bench, int fd)
{
    char bytes[65536];
    size_t received = 0;
    for (ssize_t size; (size = read(fd, bytes, sizeof bytes)) != 0; turn(bench)) {
        assert_true(size > 0);
        for (ssize_t i = 0; i < size; i++)
            if (bytes[i] != byte_at(received++))
                fail();
    }
    return received;
}

static void a_slow_reader_holds_up_only_its_own_writer_and_loses_nothing(void **state)
{
    static const struct link_handler handler = {on_frame, on_close};
    struct bench bench;
    int wire[2];
    int far[2];
    char word[2];
    uv_loop_init(&bench.loop);
    wire[0] = make_pair(&wire[1]);
    for (int i = 0; i < 2; i++) {
        tunnel_init(&bench.ends[i], link_adopt(&bench.loop, &handler, &bench.ends[i], wire[i]));
        link_resume(bench.ends[i].link);
    }
    bench.ends[1].accept = accept_channel;
    int slow = open_channel(&bench, &far[0]);
    int quick = open_channel(&bench, &far[1]);
    size_t sent = fill(&bench, slow);
    assert_in_range(sent, 1, BOUND);
    assert_int_equal(write(quick, "hi", 2), 2);
    turn(&bench);
    assert_int_equal(read(far[1], word, 2), 2);

    close(slow);
    assert_int_equal(drain(&bench, far[0]), sent);
    link_close(bench.ends[0].link);
    turn(&bench);
    assert_int_equal(read(quick, word, 2), 0);
    assert_int_equal(read(far[1], word, 2), 0);
    assert_int_equal(uv_loop_close(&bench.loop), 0);
}

static void forget(struct link *link)
{
    *(struct link **)link->owner = NULL;
}

static void unfinished_frames_share_a_limit(void **state)
{
    static const struct link_handler handler = {on_frame, forget};
    static const char start[600] = {0, 1, 0, 0, FRAME_REQUEST};
    struct hoard hoard = {.limit = 1000};
    struct bench bench;
    struct link *links[2];
    int far[2];
    uv_loop_init(&bench.loop);
    for (int i = 0; i < 2; i++) {
        links[i] = link_adopt(&bench.loop, &handler, &links[i], make_pair(&far[i]));
        links[i]->hoard = &hoard;
        link_resume(links[i]);
        assert_int_equal(write(far[i], start, sizeof start), sizeof start);
        turn(&bench);
    }
    assert_true(links[0] && !links[1]);
    assert_int_equal(hoard.size, sizeof start);
    close(far[0]);
    close(far[1]);
    turn(&bench);
    assert_int_equal(hoard.size, 0);
    assert_int_equal(uv_loop_close(&bench.loop), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_server_of_the_pinned_authority_is_told_anything),
        cmocka_unit_test(a_slow_reader_holds_up_only_its_own_writer_and_loses_nothing),
        cmocka_unit_test(unfinished_frames_share_a_limit),
    };
    signal(SIGPIPE, SIG_IGN);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
