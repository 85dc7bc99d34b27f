#include "web/http.h"

#include <microhttpd.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/shared/json.h"
#include "web/assets.h"
#include "web/event_stream.h"

/* Together these bound what clients can cost, however slowly they read. */
enum {
    MOST_CONNECTIONS = 1024,
    MOST_FROM_ONE_HOST = 128, /* but for loopback, where all may come through one proxy */
    MOST_LISTENERS = 512,     /* streams, and requests that wait for an event */
    MOST_AT_WORK = 4,
    MOST_UNSENT = 128 << 20,
    IDLE_SECONDS = 30,
    STACK_SIZE = 1 << 20,
    STREAM_BLOCK = 16384,
};

static sem_t workplaces;
static atomic_size_t unsent;
static atomic_int listeners;

static const char *const usual_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status,
                               const char *media_type, struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", text_or(media_type, "application/json"));
    for (size_t i = 0; i < COUNT_OF(usual_headers); i++)
        MHD_add_response_header(response, usual_headers[i][0], usual_headers[i][1]);
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer realm=\"Berth\"");
    else if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, "Allow", "GET, HEAD");
    else if (status == MHD_HTTP_SERVICE_UNAVAILABLE)
        MHD_add_response_header(response, "Retry-After", "2");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static void on_sent(void *context)
{
    struct buf *body = context;
    unsent -= body->size;
    buf_free(body);
    free(body);
}

static struct MHD_Response *take_body(struct buf *body)
{
    struct buf *kept = mem_copy(body, sizeof *body);
    *body = (struct buf){0};
    unsent += kept->size;
    return MHD_create_response_from_buffer_with_free_callback_cls(kept->size, kept->data, on_sent,
                                                                  kept);
}

static unsigned status_of(const struct error *err)
{
    static const unsigned statuses[] = {
        [ERR_UNREACHABLE] = MHD_HTTP_SERVICE_UNAVAILABLE,
        [ERR_BUSY] = MHD_HTTP_SERVICE_UNAVAILABLE,
        [ERR_USAGE] = MHD_HTTP_BAD_REQUEST,
        [ERR_BAD_VALUE] = MHD_HTTP_BAD_REQUEST,
        [ERR_TOO_LARGE] = MHD_HTTP_BAD_REQUEST,
        [ERR_DENIED] = MHD_HTTP_FORBIDDEN,
        [ERR_READ_ONLY] = MHD_HTTP_METHOD_NOT_ALLOWED,
        [ERR_BAD_NAME] = MHD_HTTP_NOT_FOUND,
        [ERR_UNKNOWN_JOB] = MHD_HTTP_NOT_FOUND,
        [ERR_UNKNOWN_NODE] = MHD_HTTP_NOT_FOUND,
        [ERR_UNKNOWN_RESERVATION] = MHD_HTTP_NOT_FOUND,
    };
    if (text_equal(err->subject, REFUSED_BEARER))
        return MHD_HTTP_UNAUTHORIZED;
    bool is_known = err->code < COUNT_OF(statuses) && statuses[err->code];
    return is_known ? statuses[err->code] : MHD_HTTP_INTERNAL_SERVER_ERROR;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, const struct error *err)
{
    struct buf body = {0};
    json_append(json_pack("{so}", "error", json_from_text(err->text)), &body);
    buf_add_char(&body, '\n');
    return respond(connection, status_of(err), NULL, take_body(&body));
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* A request that bore nothing would be this process's own, and see what any user does. */
static bool take_token(struct exchange *exchange, const char *authorization, struct error *err)
{
    static const char scheme[] = "Bearer ";
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0 ||
        !api_secret_is_valid(authorization + strlen(scheme)))
        return FAIL_ABOUT(err, ERR_DENIED, REFUSED_BEARER,
                          "this needs the whole of a token that 'berth api-token' printed, in the "
                          "header 'Authorization: Bearer TOKEN'");
    exchange->upstream.bearer = text_copy(authorization + strlen(scheme));
    return true;
}

static enum MHD_Result take_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    struct exchange *exchange = context;
    return !*name || query_take(&exchange->query, exchange->route->parameters, name, value,
                                &exchange->reply.error)
               ? MHD_YES
               : MHD_NO;
}

static bool understand(struct exchange *exchange, struct MHD_Connection *connection,
                       const char *path, struct error *err)
{
    const struct web_route *route = exchange->route = route_find(path, &exchange->subject);
    if (!route)
        return FAIL(err, ERR_BAD_NAME, "nothing is served here: see " API_ROOT "/openapi.json");
    if (!route->view)
        return true;
    if (!take_token(exchange, header(connection, "Authorization"), err))
        return false;
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_parameter, exchange);
    if (!route->answer && header(connection, "Last-Event-ID"))
        text_set(&exchange->query.after, header(connection, "Last-Event-ID"));
    *err = exchange->reply.error;
    return err->code == ERR_NONE &&
           selection_make(&exchange->selection, route->view, &exchange->query.fields, err);
}

static bool add_listener(struct error *err)
{
    if (++listeners <= MOST_LISTENERS)
        return true;
    listeners--;
    return FAIL(err, ERR_BUSY, "%d clients wait for events, which is the most", MOST_LISTENERS);
}

static bool work(struct exchange *exchange, struct error *err)
{
    turn_give_up();
    sem_wait(&workplaces);
    turn_take();
    bool has_room = unsent < MOST_UNSENT || !exchange->route->view;
    bool ok = has_room ? exchange->route->answer(exchange, err)
                       : FAIL(err, ERR_BUSY, "too much is waiting to be sent: try again shortly");
    sem_post(&workplaces);
    return ok;
}

/* It holds up no other while it waits. */
static bool work_patiently(struct exchange *exchange, struct error *err)
{
    if (!add_listener(err))
        return false;
    bool ok = exchange->route->answer(exchange, err);
    listeners--;
    return ok;
}

static ssize_t on_stream_read(void *exchange, uint64_t position, char *bytes, size_t room)
{
    turn_take();
    ssize_t size = event_stream_read(exchange, bytes, room);
    turn_give_up();
    return size < 0 ? MHD_CONTENT_READER_END_OF_STREAM : size;
}

static void on_stream_end(void *exchange)
{
    turn_take();
    exchange_free(exchange);
    turn_give_up();
    free(exchange);
    listeners--;
}

/* The response takes over the exchange. NULL after a failure. */
static struct MHD_Response *open_stream(struct exchange *exchange, struct error *err)
{
    if (!event_stream_begin(exchange, err) || !add_listener(err))
        return NULL;
    struct exchange *kept = mem_copy(exchange, sizeof *exchange);
    exchange_init(exchange);
    return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK, on_stream_read, kept,
                                             on_stream_end);
}

static struct MHD_Response *answer(struct exchange *exchange, struct error *err)
{
    if (!exchange->route->answer)
        return open_stream(exchange, err);
    if (!(exchange->query.wait ? work_patiently : work)(exchange, err))
        return NULL;
    if (!exchange->route->media_type)
        buf_add_char(&exchange->body, '\n');
    return take_body(&exchange->body);
}

static enum MHD_Result serve(struct MHD_Connection *connection, const char *path)
{
    const struct asset *asset = asset_find(path);
    if (asset)
        return respond(connection, MHD_HTTP_OK, asset->media_type,
                       MHD_create_response_from_buffer(strlen(asset->text), (char *)asset->text,
                                                       MHD_RESPMEM_PERSISTENT));
    struct exchange exchange;
    struct error err = {0};
    turn_take();
    exchange_init(&exchange);
    bool ok = understand(&exchange, connection, path, &err);
    const char *media_type = ok ? exchange.route->media_type : NULL;
    struct MHD_Response *response = ok ? answer(&exchange, &err) : NULL;
    exchange_free(&exchange);
    turn_give_up();
    return response ? respond(connection, MHD_HTTP_OK, media_type, response)
                    : refuse(connection, &err);
}

/* The first call has only the headers, and an answer then would end the connection. */
static enum MHD_Result on_request(void *unused, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **has_begun)
{
    static const struct error read_only = {ERR_READ_ONLY, .text = "the API only reads: use GET"};
    if (!text_equal(method, "GET") && !text_equal(method, "HEAD"))
        return refuse(connection, &read_only);
    if (*has_begun)
        return *upload_size ? MHD_NO : serve(connection, path);
    *has_begun = connection;
    return MHD_YES;
}

bool http_start(const struct port *port, struct error *err)
{
    bool has_tls = port->key.size;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, port->fd},
        {MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, port->is_loopback ? 0 : MOST_FROM_ONE_HOST},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS},
        {MHD_OPTION_THREAD_STACK_SIZE, STACK_SIZE},
        {has_tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, port->certificate.data},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, port->key.data},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (char *)"NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     (has_tls ? MHD_USE_TLS : 0);
    sem_init(&workplaces, 0, MOST_AT_WORK);
    json_object_seed(0);
    if (MHD_start_daemon(flags, 0, NULL, NULL, on_request, NULL, MHD_OPTION_ARRAY, options,
                         MHD_OPTION_END))
        return true;
    return has_tls ? FAIL(err, ERR_BAD_VALUE,
                          "cannot serve HTTPS: --http-cert must be a certificate, and --http-key "
                          "its private key, with no passphrase")
                   : FAIL_ERRNO(err, "cannot serve HTTP");
}
