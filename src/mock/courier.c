#include "mock/courier.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/tree.h"
#include "link/link.h"
#include "values/set.h"
#include "wire/socket.h"
#include "wire/transfer.h"

struct courier {
    struct tree_link among_all;
    struct link *link;
    struct buf index;
    bool has_index;
    struct value_set set;
    size_t asked; /* of its entries */
};

static int compare_equal(const struct tree_link *a, const struct tree_link *b)
{
    return 0;
}

static struct tree under_way = {.compare = compare_equal};

static void ask_next(struct courier *courier)
{
    while (courier->asked < courier->set.entries.count) {
        char *hash = courier->set.entries.items[courier->asked++].hash;
        if (hash) {
            link_send_message(courier->link, FRAME_FETCH,
                              &(struct fetch){FETCH_FILE, .hash = hash});
            return;
        }
    }
    link_close(courier->link);
}

static bool take_piece(struct courier *courier, const struct piece *piece, struct error *err)
{
    *err = piece->error;
    if (!courier->has_index)
        buf_add(&courier->index, piece->bytes.data, piece->bytes.size);
    if (err->code != ERR_NONE || !piece->last)
        return err->code == ERR_NONE;
    if (!courier->has_index && !value_set_unpack(&courier->index, &courier->set, err))
        return false;
    courier->has_index = true;
    ask_next(courier);
    return true;
}

static void on_frame(struct link *link, const struct frame *frame)
{
    struct piece piece;
    struct error err;
    if (!frame_decode(frame, FRAME_PIECE, &piece, &err) || !take_piece(link->owner, &piece, &err)) {
        log_line("cannot fetch values: %s", err.text);
        link_close(link);
    }
    object_free(&piece_schema, &piece);
}

static void on_close(struct link *link)
{
    struct courier *courier = link->owner;
    tree_remove(&under_way, &courier->among_all);
    buf_free(&courier->index);
    object_free(&value_set_schema, &courier->set);
    free(courier);
}

void mock_fetch_values(uv_loop_t *loop, const char *home, const struct stored_values *values)
{
    static const struct link_handler handler = {on_frame, on_close};
    int fd = socket_connect(home);
    if (fd < 0) {
        log_line("cannot fetch values: %s", strerror(errno));
        return;
    }
    struct courier *courier = mem_alloc(1, sizeof *courier);
    tree_add(&under_way, &courier->among_all);
    courier->link = link_adopt(loop, &handler, courier, fd);
    link_send_message(courier->link, FRAME_FETCH,
                      &(struct fetch){FETCH_INDEX, .set = values->set, .names = values->shown});
    link_resume(courier->link);
}

void mock_stop_fetching(void)
{
    for (struct tree_link *each = tree_first(&under_way); each; each = tree_next(each))
        link_close(CONTAINER_OF(each, struct courier, among_all)->link);
}
