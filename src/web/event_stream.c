#include "web/event_stream.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>

#include "cli/shared/json.h"
#include "web/answers.h"

/* A busy server is asked for a batch this often, and not for each event. */
enum { PAUSE_MS = 50 };

/* An id by itself is no event. It tells where to resume, and shows that the stream is alive. */
static bool fetch(struct exchange *exchange, struct error *err)
{
    struct feed_query *query = &exchange->request.feed;
    const struct feed_page *page = &exchange->reply.feed;
    if (!exchange_ask(exchange, REQUEST_READ_FEED, err))
        return false;
    VEC_EACH (item, &page->items) {
        buf_printf(&exchange->body, "id: %" PRId64 "\ndata: ", item->id);
        json_append(selection_apply(&exchange->selection, item), &exchange->body);
        buf_add_text(&exchange->body, "\n\n");
    }
    query->after = page->last ? page->last : query->after;
    query->wait = true;
    if (!page->items.count && !page->more)
        buf_printf(&exchange->body, "id: %" PRId64 "\n\n", query->after);
    return true;
}

bool event_stream_begin(struct exchange *exchange, struct error *err)
{
    return events_prepare(exchange, UNSET, err) && fetch(exchange, err);
}

ssize_t event_stream_read(struct exchange *exchange, char *bytes, size_t room)
{
    struct error ignored;
    while (!exchange->body.size) {
        if (!exchange->reply.feed.more) {
            turn_give_up();
            poll(NULL, 0, PAUSE_MS);
            turn_take();
        }
        if (!fetch(exchange, &ignored))
            return -1;
    }
    size_t size = MIN_OF(room, exchange->body.size);
    memcpy(bytes, exchange->body.data, size);
    buf_drop_front(&exchange->body, size);
    return (ssize_t)size;
}
