/* TLS between two ends in memory, and a tunnel between two ends in one loop. */

#include <openssl/evp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "link/tls.h"
#include "link/tunnel.h"
#include "model/request.h"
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

/* The listener answers while a change of keys has half arrived. */
static void talk_through_new_keys(struct tls *client, struct tls *server)
{
    enum { RECORDS = 8200 };
    const struct buf word = {(char *)"x", 1};
    struct buf up = {0};
    struct buf down = {0};
    struct buf heard[2] = {0};
    for (int i = 0; i < RECORDS; i++) {
        assert_true(tls_seal(client, &word, &up));
        assert_true(tls_open(server, up.data, 10, &heard[0], &down));
        assert_true(tls_seal(server, &word, &down));
        assert_true(tls_open(server, up.data + 10, up.size - 10, &heard[0], &down));
        buf_free(&up);
        assert_true(tls_open(client, down.data, down.size, &heard[1], &up));
        buf_free(&down);
    }
    for (int i = 0; i < 2; i++) {
        assert_int_equal(heard[i].size, RECORDS);
        buf_free(&heard[i]);
    }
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
    if (told)
        talk_through_new_keys(client, server);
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

/* With that much room left in it. */
static struct ration *nearly_full(size_t room)
{
    struct ration *ration = ration_get(1000, 0);
    ration->bytes = USER_BYTES_LIMIT - room;
    return ration;
}

static int open_link(struct bench *bench, const struct link_handler *handler, struct link **link,
                     struct ration *ration)
{
    int far;
    *link = link_adopt(&bench->loop, handler, link, make_pair(&far));
    link_set_ration(*link, ration);
    link_resume(*link);
    return far;
}

static void unfinished_frames_and_unread_answers_share_a_limit(void **state)
{
    static const struct link_handler handler = {on_frame, forget};
    static const char start[600] = {0, 1, 0, 0, FRAME_REQUEST};
    struct ration *ration = nearly_full(1000);
    struct bench bench;
    struct link *links[2];
    int far[2];
    uv_loop_init(&bench.loop);
    for (int i = 0; i < 2; i++) {
        far[i] = open_link(&bench, &handler, &links[i], ration_keep(ration));
        assert_int_equal(write(far[i], start, sizeof start), sizeof start);
        turn(&bench);
    }
    assert_true(links[0] && !links[1]);
    link_send(links[0], &(struct buf){mem_alloc(BOUND, 1), BOUND});
    turn(&bench);
    assert_null(links[0]);
    assert_int_equal(ration->bytes, USER_BYTES_LIMIT - 1000);
    assert_int_equal(ration->descriptors, 0);
    ration_release(ration);
    close(far[0]);
    close(far[1]);
    assert_int_equal(uv_loop_close(&bench.loop), 0);
}

enum { FLOOD = 20 };
static struct ints heard;

/* As if each frame took a whole turn. */
static void hear(struct link *link, const struct frame *frame)
{
    *VEC_ADD(&heard) = link->ration->uid;
    link->ration->spent_ns += (uint64_t)USER_TURN_MS * 1000000;
}

static void a_flood_waits_for_others_and_loses_no_frame(void **state)
{
    static const struct link_handler handler = {hear, forget};
    static const char frames[2 * FRAME_HEADER] = {[4] = FRAME_REQUEST, [9] = FRAME_REQUEST};
    struct bench bench;
    struct link *links[FLOOD + 1];
    uv_loop_init(&bench.loop);
    for (int i = 0; i <= FLOOD; i++) {
        int far = open_link(&bench, &handler, &links[i], ration_get(i < FLOOD ? 1000 : 1001, 0));
        assert_int_equal(write(far, frames, sizeof frames), sizeof frames);
        close(far);
    }
    turn(&bench);
    assert_int_equal(heard.count, 2 * (FLOOD + 1));
    for (size_t i = 4; i < heard.count; i++)
        assert_int_equal(heard.items[i], 1000);
    VEC_FREE(&heard);
    assert_int_equal(uv_loop_close(&bench.loop), 0);
}

static void users_take_turns_at_a_full_link(void **state)
{
    static const struct link_handler handler = {on_frame, on_close};
    static const char bytes[128 << 10];
    struct bench bench;
    int wire[2];
    int near[2 * FLOOD + 1];
    struct ints far = {0};
    char note[200];
    uv_loop_init(&bench.loop);
    wire[0] = make_pair(&wire[1]);
    for (int i = 0; i < 2; i++) {
        tunnel_init(&bench.ends[i], link_adopt(&bench.loop, &handler, &bench.ends[i], wire[i]));
        link_resume(bench.ends[i].link);
    }
    bench.ends[1].accept = accept_channel;
    for (size_t i = 0; i < COUNT_OF(near); i++) {
        tunnel_open(&bench.ends[0], make_pair(&near[i]),
                    &(struct identity){i ? 1000 : 1001, 0, (char *)"user"});
        turn(&bench);
        *VEC_ADD(&far) = bench.accepted;
    }
    link_pause(bench.ends[1].link);
    for (size_t i = 1; i < COUNT_OF(near); i++)
        assert_int_equal(write(near[i], bytes, sizeof bytes), sizeof bytes);
    turn(&bench);
    assert_int_equal(write(near[0], bytes, sizeof note), sizeof note);
    turn(&bench);
    assert_in_range(link_backlog(bench.ends[0].link), 1, BOUND);
    link_resume(bench.ends[1].link);
    for (int i = 0;
         i < TURNS && recv((int)far.items[0], note, sizeof note, MSG_PEEK) != sizeof note; i++)
        uv_run(&bench.loop, UV_RUN_NOWAIT);
    assert_in_range(bench.ends[1].link->received, 1, BOUND);
    turn(&bench);
    assert_true(bench.ends[1].link->received > (COUNT_OF(near) - 1) * sizeof bytes);
    for (size_t i = 0; i < COUNT_OF(near); i++) {
        close(near[i]);
        close((int)far.items[i]);
    }
    VEC_FREE(&far);
    link_close(bench.ends[0].link);
    turn(&bench);
    assert_int_equal(uv_loop_close(&bench.loop), 0);
}

static void a_short_message_cannot_take_all_memory(void **state)
{
    enum { ITEMS = 1 << 20 };
    struct buf bytes = {0};
    struct reply reply;
    struct error err;
    buf_printf(&bytes, "\x81%c\xdd%c%c%c%c", schema_find(&reply_schema, "jobs")->tag, 0,
               ITEMS >> 16, 0, 0);
    memset(buf_reserve(&bytes, ITEMS), 0x80, ITEMS);
    assert_false(frame_decode(&(struct frame){FRAME_REPLY, bytes.data, bytes.size + ITEMS},
                              FRAME_REPLY, &reply, &err));
    assert_int_equal(err.code, ERR_TOO_LARGE);
    object_free(&reply_schema, &reply);
    buf_free(&bytes);
}

static void only_a_key_of_the_right_kind_is_read(void **state)
{
    EVP_PKEY *keys[] = {key_new(), EVP_PKEY_Q_keygen(NULL, NULL, "ED25519"),
                        EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-384")};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        char *text = key_to_text(keys[i]);
        EVP_PKEY *again = key_from_text(text);
        assert_int_equal(again != NULL, i == 0);
        EVP_PKEY_free(again);
        EVP_PKEY_free(keys[i]);
        free(text);
    }
}

/* Changes the digit that is `from_end` before the text's last line. */
static void spoil(char *text, size_t from_end)
{
    char *digit = strstr(text, "\n-----END") - from_end;
    digit -= *digit == '\n';
    *digit = *digit == 'A' ? 'B' : 'A';
}

static bool is_whole(const char *key, const char *certificate)
{
    struct keypair pair = {key_from_text(key), certificate_from_text(certificate)};
    bool is = authority_is_whole(&pair);
    keypair_free(&pair);
    return is;
}

static void a_damaged_authority_is_noticed(void **state)
{
    enum { IN_SECRET = 120, IN_SIGNATURE = 20 };
    struct keypair pair = pair_for(CERTIFY_AUTHORITY, NULL);
    EVP_PKEY *other = key_new();
    char *key = key_to_text(pair.key);
    char *other_key = key_to_text(other);
    char *certificate = certificate_to_text(pair.certificate);
    assert_true(is_whole(key, certificate));
    assert_false(is_whole(other_key, certificate));
    for (size_t at = IN_SIGNATURE; at < strlen(certificate) - 70; at += 16) {
        char *spoilt = text_copy(certificate);
        spoil(spoilt, at);
        assert_false(is_whole(key, spoilt));
        free(spoilt);
    }
    spoil(key, IN_SECRET);
    assert_null(key_from_text(key));
    assert_null(key_hash(NULL));
    free(key);
    free(other_key);
    free(certificate);
    EVP_PKEY_free(other);
    keypair_free(&pair);
}

static void a_user_has_only_so_many_requests_in_a_second(void **state)
{
    struct ration *flooder = ration_get(1000, 0);
    struct ration *other = ration_get(1001, 0);
    struct error err;
    for (int i = 0; i < MOST_USER_REQUESTS; i++)
        assert_true(ration_count_request(flooder, 1, &err));
    assert_false(ration_count_request(flooder, 1, &err));
    assert_non_null(strstr(err.text, "requests in a second"));
    assert_true(ration_count_request(other, 1, &err));
    assert_true(ration_count_request(flooder, 2, &err));
    ration_release(flooder);
    ration_release(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_server_of_the_pinned_authority_is_told_anything),
        cmocka_unit_test(a_slow_reader_holds_up_only_its_own_writer_and_loses_nothing),
        cmocka_unit_test(unfinished_frames_and_unread_answers_share_a_limit),
        cmocka_unit_test(a_flood_waits_for_others_and_loses_no_frame),
        cmocka_unit_test(a_user_has_only_so_many_requests_in_a_second),
        cmocka_unit_test(users_take_turns_at_a_full_link),
        cmocka_unit_test(a_short_message_cannot_take_all_memory),
        cmocka_unit_test(only_a_key_of_the_right_kind_is_read),
        cmocka_unit_test(a_damaged_authority_is_noticed),
    };
    signal(SIGPIPE, SIG_IGN);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
