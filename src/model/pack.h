/* A waiting job in few bytes. Its stored record is taken apart, without being decoded, into what it
 * has in common with others, its scale, its stamp, and its own attributes. Of those last it keeps
 * only how they differ from a model's. */
#pragma once

#include "model/codec.h"
#include "model/scale.h"

enum { OWN_ATTRS = 18 };

/* What orders a job among those that are like it. */
struct stamp {
    int64_t id;
    int64_t position;
    int64_t aged_from;
    int64_t eligible;
    int64_t begin;
};

/* A record in parts, which point into it. */
struct pieces {
    struct stamp stamp;
    struct scale scale;
    struct buf common;                 /* equal in jobs that are alike but for their scale. */
    size_t unit_size;                  /* It ends in the demand, divided by that. */
    struct codec_field own[OWN_ATTRS]; /* of size 0 where it has the default */
    bool is_held;
    struct buf scratch;
};

/* The first of some jobs that are alike. */
struct model_job {
    char *bytes; /* what is common, and then each of its own attributes */
    uint32_t common_size;
    uint32_t unit_size;
    uint32_t own_sizes[OWN_ATTRS];
};

struct packed_job;

/* Reuses the buffers of `pieces`, which starts as all zeros. False if the record is malformed, or
 * is not that of a job which simply waits: see the table in pack.c. */
bool pieces_split(struct pieces *pieces, const void *record, size_t size);
void pieces_free(struct pieces *pieces);
const struct codec_field *pieces_name(const struct pieces *pieces);
/* Fills the empty `depend`, which the caller frees. False if they are malformed. */
bool pieces_dependencies(const struct pieces *pieces, struct dependencies *depend);

/* Each is released by free(): the model's `bytes`, and the packed job itself. */
struct model_job pack_model(const struct pieces *pieces);
struct packed_job *pack_job(const struct model_job *model, struct pieces *pieces);
bool model_is_like(const struct model_job *model, const struct pieces *pieces);

void stamp_apply(const struct stamp *stamp, struct job *job);
/* Into uninitialised memory. False if an attribute was of the wrong type, and so is missing. */
bool unpack_job(const struct model_job *model, const struct packed_job *packed,
                const struct stamp *stamp, const struct scale *scale, struct job *job);

/* Gives a copy of its name, or NULL. False, giving nothing, if the job has dependencies. */
bool unpack_name_if_free(const struct model_job *model, const struct packed_job *packed,
                         char **name);

uint64_t bytes_hash(const char *bytes, size_t size);
