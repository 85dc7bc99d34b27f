/* Moving values, which are too large for a request, a reply or an order. A value goes as a run of
 * pieces. A command sends such runs ahead of the request that they belong to. To get values, a
 * command or an agent opens a connection for that alone, and each fetch is answered by one run. */
#pragma once

#include "wire/frame.h"

enum { PIECE_SIZE = 256 << 10 };

struct piece {
    char *name; /* a resource's, ahead of a request */
    struct buf bytes;
    bool last;
    struct error error; /* in place of an answer */
};

/* The values are sent: add new ones at the end. */
enum fetch_kind {
    FETCH_SUMMARY, /* job_id -> NAME=TEXT and a NUL for each, with long ones cut short */
    FETCH_VALUE,   /* job_id, one name -> its text */
    FETCH_INDEX,   /* for agents: set, names -> a packed index of just those */
    FETCH_FILE,    /* after that: hash -> the packed file of a value in that index */
};

struct fetch {
    enum fetch_kind kind;
    int64_t job_id;
    char *set;
    struct strings names;
    char *hash;
};

extern const struct schema piece_schema;
extern const struct schema fetch_schema;

/* Appends the frames of a run. */
void pieces_encode(const char *name, const char *bytes, size_t size, struct buf *out);

/* These block, on a socket that transfer_prepare() has had. They fail with ERR_UNREACHABLE if it
 * closes or stalls. */
void transfer_prepare(int fd);
bool transfer_send(int fd, enum frame_type type, const void *message, struct error *err);
/* Initialises `message`, which the caller frees even after a failure. */
bool transfer_receive(int fd, enum frame_type type, void *message, struct error *err);
/* Asks, and appends the answer. */
bool transfer_fetch(int fd, const struct fetch *fetch, struct buf *answer, struct error *err);
