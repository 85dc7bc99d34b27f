#include "cli/shared/client.h"
#include "cli/shared/client_times.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/home.h"
#include "cli/shared/patience.h"
#include "model/codec.h"
#include "wire/frame.h"
#include "wire/socket.h"
#include "wire/transfer.h"

enum {
    ANSWER_SECONDS = 60,
    LONGEST_PAUSE_MS = 200,
    FIRST_READ = 512,
};

/* A process talks to one server, and keeps the connection between requests. */
static int connection = -1;
static bool has_been_answered;

struct call {
    enum request_kind kind;
    char *home;
    struct resources ahead; /* long values, lent by the request, which go before it */
    struct buf sent;
    struct buf received;
    bool is_under_way; /* it was sent ahead, and its first try need only wait */
    bool delivered;    /* the server may have acted on it */
    int cause;         /* the last errno */
    struct error away; /* if the last try was turned away, why */
};

void client_hang_up(void)
{
    if (connection >= 0)
        close(connection);
    connection = -1;
}

static char *new_key(void)
{
    uint64_t nonce = (uint64_t)getpid();
    while (getrandom(&nonce, sizeof nonce, 0) < 0 && errno == EINTR)
        continue;
    return text_format("%011" PRIx64 "%016" PRIx64, (uint64_t)clock_wall_ms(), nonce);
}

static bool await(short event, int timeout_ms)
{
    struct pollfd watch = {.fd = connection, .events = event};
    int ready = poll(&watch, 1, timeout_ms);
    if (ready == 0)
        errno = ETIMEDOUT;
    return ready > 0 || errno == EINTR;
}

static bool send_all(const struct buf *bytes)
{
    for (size_t done = 0; done < bytes->size;) {
        ssize_t sent =
            send(connection, bytes->data + done, bytes->size - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0 && (errno != EAGAIN || !await(POLLOUT, ANSWER_SECONDS * 1000)))
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

static bool send_request(struct call *call)
{
    struct buf pieces = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < call->ahead.count; i++) {
        const struct resource *value = &call->ahead.items[i];
        buf_clear(&pieces);
        pieces_encode(value->name, value->text, strlen(value->text), &pieces);
        ok = send_all(&pieces);
    }
    buf_free(&pieces);
    return ok && send_all(&call->sent);
}

static bool receive_reply(struct call *call, struct frame *frame)
{
    struct buf *in = &call->received;
    buf_clear(in);
    for (;;) {
        enum frame_result result = frame_scan(in->data, in->size, frame);
        errno = EPROTO;
        if (result != FRAME_PARTIAL)
            return result == FRAME_WHOLE;
        if (!await(POLLIN, call->kind == REQUEST_WAIT ? -1 : ANSWER_SECONDS * 1000))
            return false;
        char *end = buf_reserve(
            in, in->size < FRAME_HEADER ? FIRST_READ : frame->size + FRAME_HEADER - in->size);
        ssize_t got = recv(connection, end, in->capacity - in->size - 1, MSG_DONTWAIT);
        if (got == 0)
            errno = ECONNRESET;
        if (got <= 0 && errno != EAGAIN)
            return false;
        buf_resize(in, in->size + (got > 0 ? (size_t)got : 0));
    }
}

/* Whoever turns a call away may have hung up before it was all sent. */
static bool converse(struct call *call, struct frame *frame)
{
    bool sent = call->is_under_way || send_request(call);
    call->is_under_way = false;
    bool answered = (sent || errno == EPIPE || errno == ECONNRESET) && receive_reply(call, frame);
    struct error ignored;
    if (answered && frame->type == FRAME_AWAY) {
        frame_decode(frame, FRAME_AWAY, &call->away, &ignored);
        errno = EAGAIN;
        return false;
    }
    call->delivered = call->delivered || sent;
    return answered;
}

static bool try_once(struct call *call, struct frame *frame)
{
    call->away = (struct error){0};
    if (connection < 0)
        connection = socket_connect(call->home);
    if (connection >= 0 && converse(call, frame)) {
        has_been_answered = true;
        return true;
    }
    call->cause = errno;
    client_hang_up();
    return false;
}

/* A server that was killed leaves its socket behind; one that was stopped, or never ran, does not.
 */
static bool worth_retrying(const struct call *call)
{
    if (call->away.code != ERR_NONE)
        return call->away.code != ERR_BAD_USER;
    if (call->cause != ENOENT)
        return call->cause != EACCES && call->cause != ENOTDIR && call->cause != ETIMEDOUT;
    char *pidfile = text_format("%s/" HOME_SERVER_PID, call->home);
    bool starting = pidfile_holder(pidfile) != 0;
    free(pidfile);
    return starting || call->delivered || (has_been_answered && patience_is_extended());
}

static const char *remedy(const char *home)
{
    char *mark = text_format("%s/" HOME_RELAY_PID, home);
    bool joined = access(mark, F_OK) == 0;
    free(mark);
    return joined
               ? "Check that this host's 'berthd agent' is running, and read its log."
               : "Start it with 'berth up', or set BERTH_HOME to the folder of a running cluster.";
}

static bool give_up(const struct call *call, struct error *err)
{
    const char *known = "";
    if (call->kind == REQUEST_SUBMIT)
        known = call->delivered ? " The job may have been accepted: look for it in the queue "
                                  "before you submit it again."
                                : " The job was not submitted.";
    else if (call->kind == REQUEST_WAIT)
        known = " The job itself is not affected.";
    else if (request_is_change(call->kind))
        known = call->delivered ? " The change may have been made: check before you repeat it."
                                : " Nothing was changed.";
    if (call->away.code != ERR_NONE)
        return FAIL(err, ERR_UNREACHABLE, "%s.%s", call->away.text, known);
    return FAIL(err, ERR_UNREACHABLE, "cannot reach the server in %s: %s.%s %s", call->home,
                call->cause == ENOENT ? "it is not running" : strerror(call->cause), known,
                remedy(call->home));
}

static bool exchange(struct call *call, struct frame *frame, struct error *err)
{
    int64_t deadline = 0;
    for (int pause_ms = 2;; pause_ms = MIN_OF(2 * pause_ms, LONGEST_PAUSE_MS)) {
        int64_t began = clock_steady_ms();
        if (try_once(call, frame))
            return true;
        /* A wait may outlast many restarts, and each loss has its own time to mend. */
        bool was_waiting = call->kind == REQUEST_WAIT && clock_steady_ms() - began > 1000;
        if (deadline == 0 || was_waiting)
            deadline = clock_steady_ms() + patience_ms(call->kind);
        if (!worth_retrying(call))
            return give_up(call, err);
        poll(NULL, 0, pause_ms);
        if (clock_steady_ms() >= deadline)
            return give_up(call, err);
    }
}

static void call_free(struct call *call)
{
    free(call->home);
    VEC_FREE(&call->ahead);
    buf_free(&call->sent);
    buf_free(&call->received);
}

static void encode(const struct request *request, struct call *call)
{
    struct request brief = *request;
    struct resources *rest = &brief.job.demand.resources;
    bool takes_values =
        call->kind == REQUEST_SUBMIT || call->kind == REQUEST_ALTER || call->kind == REQUEST_TRY;
    *rest = (struct resources){0};
    VEC_EACH (resource, &request->job.demand.resources) {
        if (strnlen(text_or(resource->text, ""), RECORD_VALUE_LIMIT + 1) <= RECORD_VALUE_LIMIT)
            *VEC_ADD(rest) = *resource;
        else if (takes_values)
            *VEC_ADD(&call->ahead) = *resource;
        else if (call->kind != REQUEST_HOLD && call->kind != REQUEST_RELEASE)
            *VEC_ADD(rest) = *resource;
    }
    frame_encode(FRAME_REQUEST, &brief, &call->sent);
    VEC_FREE(rest);
}

static void localise(struct job *job)
{
    if (job->reason >= REASON_RESERVATION && job->reason <= REASON_MAINTENANCE)
        client_localise_times(&job->reason_text);
}

bool client_call(struct request *request, struct reply *reply)
{
    struct call call = {.kind = request->kind, .home = home_find()};
    struct frame frame;
    struct error err = {0};
    text_give(&request->key, request_is_change(request->kind) ? new_key() : NULL);
    encode(request, &call);
    object_init(&reply_schema, reply);
    if (call.sent.size > FRAME_LIMIT)
        error_set(&err, ERR_TOO_LARGE, "", "the request is larger than the limit of %d bytes",
                  FRAME_LIMIT);
    else if (exchange(&call, &frame, &err))
        frame_decode(&frame, FRAME_REPLY, reply, &err);
    if (err.code != ERR_NONE)
        reply->error = err;
    VEC_EACH (job, &reply->jobs)
        localise(job);
    call_free(&call);
    return reply->error.code == ERR_NONE;
}

struct visitor {
    job_visit *visit;
    void *state;
    const struct reply *reply;
    size_t echoed;
};

static void pass_on(void *context, void *object)
{
    struct visitor *visitor = context;
    const struct echoes *echoes = &visitor->reply->echoes;
    struct job *job = object;
    int64_t id = job->id;
    char *name = job->name;
    localise(job);
    visitor->visit(visitor->state, job, visitor->reply);
    while (visitor->echoed < echoes->count && echoes->items[visitor->echoed].after == id) {
        const struct echo *echo = &echoes->items[visitor->echoed++];
        job->id = echo->id;
        job->position = echo->position;
        job->name = echo->name;
        visitor->visit(visitor->state, job, visitor->reply);
    }
    job->name = name;
}

/* The connection is busy with the next page, so any call that a visit makes has another. */
static bool visit_jobs(const struct codec_field *jobs, struct visitor *visitor)
{
    struct job job;
    int busy = connection;
    connection = -1;
    object_init(&job_schema, &job);
    bool ok = !jobs->size || codec_decode_each(&job_schema, &job, jobs, pass_on, visitor);
    client_hang_up();
    connection = busy;
    return ok;
}

/* Decodes all of a reply but its jobs. */
static bool open_page(const struct frame *frame, struct reply *reply, struct codec_field *jobs)
{
    unsigned jobs_tag = schema_find(&reply_schema, "jobs")->tag;
    struct codec_field fields[SCHEMA_LIMIT];
    size_t count = 0;
    bool ok = frame->type == FRAME_REPLY && codec_split(frame->body, frame->size, fields, &count);
    reply_free(reply);
    for (size_t i = 0; ok && i < count; i++) {
        if (fields[i].tag == jobs_tag)
            *jobs = fields[i];
        else
            ok = codec_decode_fields(&reply_schema, reply, fields[i].bytes, fields[i].size);
    }
    return ok;
}

/* The server makes each page while this reads the one before. */
bool client_each_job(struct request *request, job_visit *visit, void *state, struct reply *reply)
{
    struct call call = {.kind = request->kind, .home = home_find()};
    struct frame frame;
    bool ok = true;
    object_init(&reply_schema, reply);
    request->filter.after = 0;
    encode(request, &call);
    while (ok && call.sent.size && exchange(&call, &frame, &reply->error)) {
        struct codec_field jobs = {0};
        ok = open_page(&frame, reply, &jobs);
        buf_clear(&call.sent);
        if (ok && reply->next && reply->error.code == ERR_NONE) {
            request->filter.after = reply->next;
            encode(request, &call);
            call.is_under_way = send_request(&call);
        }
        ok = ok && visit_jobs(&jobs, &(struct visitor){visit, state, reply});
    }
    if (!ok) {
        error_set(&reply->error, ERR_PROTOCOL, "", "the bytes are not a well-formed reply");
        client_hang_up();
    }
    call_free(&call);
    return reply->error.code == ERR_NONE;
}

bool client_ping(void)
{
    struct call call = {.kind = REQUEST_LIST_CLUSTER, .home = home_find()};
    struct request request;
    struct frame frame;
    request_init(&request, call.kind);
    request.skip_nodes = true;
    frame_encode(FRAME_REQUEST, &request, &call.sent);
    bool answered = try_once(&call, &frame);
    call_free(&call);
    return answered;
}

bool client_fetch(const struct fetch *fetch, struct buf *answer, struct error *err)
{
    struct call call = {.kind = REQUEST_READ_FILES, .home = home_find()};
    int fd = socket_connect(call.home);
    call.cause = errno;
    if (fd >= 0)
        transfer_prepare(fd);
    bool ok = fd >= 0 ? transfer_fetch(fd, fetch, answer, err) : give_up(&call, err);
    if (fd >= 0)
        close(fd);
    call_free(&call);
    return ok;
}
