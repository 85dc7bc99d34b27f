/* What the engine has to tell once a batch is stored. */
#pragma once

#include "server/blobs.h"
#include "server/engine.h"

enum letter_kind {
    LETTER_FRAME,
    LETTER_RAISE, /* an event for hooks */
    LETTER_FENCE, /* `frame` names the node */
    LETTER_MAIL,
};

struct letter {
    enum letter_kind kind;
    int64_t link;
    struct buf frame;
    struct draft *draft; /* in place of the frame, until the batch has read its job's files */
    struct mail *mail;
    bool can_wait;
};

struct letters {
    VEC_FIELDS(struct letter);
};

/* For an EFFECT_REPLY or EFFECT_ORDER. A file that is not in `blobs`, `open` will read. */
struct letter letter_write(const struct effect *effect, int64_t epoch, const struct blobs *blobs,
                           struct batch *open);
/* Gives the drafts what their batch has read. */
void letters_complete(struct letters *letters, const struct batch *batch);
void letters_send(struct letters *letters, const struct engine_driver *driver);
void letters_free(struct letters *letters);
