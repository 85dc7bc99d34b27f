/* What is served at each path. One table routes requests and makes the OpenAPI description. */
#pragma once

#include "web/query.h"
#include "web/upstream.h"
#include "web/views.h"

#define API_ROOT "/api/v1"

/* One HTTP request being answered. */
struct exchange {
    const struct web_route *route;
    char *subject; /* what stood for the {part} of the route's path */
    struct query query;
    struct selection selection;
    struct upstream upstream;

    struct request request; /* a handler fills it in for exchange_ask(), */
    struct reply reply;     /* which fills this */
    struct buf body;
};

struct web_route {
    const char *path;
    const char *operation;
    const char *summary;
    /* Fills the body, with the turn held. NULL for the stream of events. */
    bool (*answer)(struct exchange *exchange, struct error *err);
    const struct view *view; /* NULL: it needs no token */
    const char *parameters;  /* see query_take() */
    const char *list;        /* the key of its list, if it gives one */
    const char *media_type;  /* NULL: JSON */
};

extern const struct web_route web_routes[]; /* ends in {0} */

/* NULL if there is none. The caller frees the subject. */
const struct web_route *route_find(const char *path, char **subject);

void exchange_init(struct exchange *exchange);
void exchange_free(struct exchange *exchange);
bool exchange_ask(struct exchange *exchange, enum request_kind kind, struct error *err);
