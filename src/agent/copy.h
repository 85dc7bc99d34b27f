/* The ends of a copy; see model/stage.h. Each runs in a process of its own, as the job's owner, and
 * blocks. Relative paths start from that process's folder. */
#pragma once

#include "model/order.h"

struct copy_end {
    int fd;
    bool appends;
    enum landing landing;
    bool skips_sync;      /* the source is not removed afterwards */
    int64_t mode;         /* for what it sends; 0: each file's own */
    struct strings files; /* those that it sent, or made where there were none; folders first */
    bool in_place;        /* something was its own destination, as on a shared file system */
    struct error fault;   /* the first, or whatever broke the connection */
    bool is_broken;
    const char *bookmark; /* for one file that is appended: see bookmark.h */
};

/* Each is false if `fault` is set. They go on past a file that cannot be copied. */
bool copy_send(struct copy_end *end, const char *pattern);
bool copy_receive(struct copy_end *end, const char *path);

/* Sends one message and reads the next, which the caller frees. False if the copy is broken. */
bool copy_exchange(struct copy_end *end, const struct copy_message *message,
                   struct copy_message *next);
void copy_note_fault(struct copy_end *end, const struct error *err);
/* Sets `err` from errno, with the whole path, and is false. */
bool copy_fail(struct error *err, const char *verb, const char *path);
/* What `pattern` names, or else matches. */
bool copy_matches(const char *pattern, struct strings *paths, struct error *err);
char *copy_whole_path(const char *path);
/* The path of `name` in the folder that holds `path`. */
char *copy_beside(const char *path, const char *name);

/* Where the near end runs. */
struct copy_origin {
    const struct order *order;
    const char *node;
    const char *berth_home;
    const char *user_home;
    bool has_private_tmp; /* so a far end that it forked would not see the node's own */
};

/* The near end. It tries again while the server is away, and for a while if the host is. */
bool copy_perform(const struct copy_origin *origin, enum copy_purpose purpose,
                  const struct copy *copy, struct copy_end *end);

/* The far end, once it has been called. */
void copy_serve(int fd, const struct copy_message *call, const char *user_home);
/* For an agent's ORDER_COPY. It does not wait. */
void copy_start_far_end(const char *berth_home, const struct order *order);
/* `berthd copy`, which is the same for a server. */
int copy_main(int argc, char **argv);
