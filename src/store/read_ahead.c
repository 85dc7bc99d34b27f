#include "store/read_ahead.h"

#include <pthread.h>
#include <semaphore.h>

enum { BUCKETS = 8, BUCKET_SIZE = 1 << 17 };

/* Buckets go round: the reader fills each with sizes and bodies, and the caller empties it. */
struct chain {
    struct store *store;
    enum statement statement;
    struct buf buckets[BUCKETS]; /* the last is the first that is not full */
    size_t filled;               /* the reader's own */
    sem_t full;
    sem_t empty;
};

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void add_row(void *context, const struct sql_value *row)
{
    struct chain *chain = context;
    struct buf *bucket = &chain->buckets[chain->filled % BUCKETS];
    buf_add(bucket, &row->size, sizeof row->size);
    buf_add(bucket, row->data ? row->data : "", row->size);
    if (bucket->size < BUCKET_SIZE)
        return;
    chain->filled++;
    sem_post(&chain->full);
    await(&chain->empty);
}

static void *read_rows(void *context)
{
    struct chain *chain = context;
    SQL_ROWS(chain->store, chain->statement, add_row, chain);
    sem_post(&chain->full);
    return NULL;
}

static bool pour(const struct buf *bucket, take_body *take, void *context, struct error *err)
{
    for (size_t at = 0, size; at < bucket->size; at += sizeof size + size) {
        memcpy(&size, bucket->data + at, sizeof size);
        if (!take(context, bucket->data + at + sizeof size, size, err))
            return false;
    }
    return true;
}

static bool take_all(struct chain *chain, take_body *take, void *context, struct error *err)
{
    bool ok = true;
    for (size_t taken = 0;; taken++) {
        struct buf *bucket = &chain->buckets[taken % BUCKETS];
        await(&chain->full);
        ok = ok && pour(bucket, take, context, err);
        if (bucket->size < BUCKET_SIZE)
            return ok;
        buf_clear(bucket);
        sem_post(&chain->empty);
    }
}

bool read_ahead(struct store *store, enum statement statement, take_body *take, void *context,
                struct error *err)
{
    struct chain chain = {store, statement};
    pthread_t reader;
    bool ok = true;
    sem_init(&chain.full, 0, 0);
    sem_init(&chain.empty, 0, BUCKETS - 1);
    int failure = pthread_create(&reader, NULL, read_rows, &chain);
    if (failure) {
        sql_fail(store, ERR_STORE, "cannot start a thread to read the store: %s",
                 strerror(failure));
    } else {
        ok = take_all(&chain, take, context, err);
        pthread_join(reader, NULL);
    }
    for (size_t i = 0; i < BUCKETS; i++)
        buf_free(&chain.buckets[i]);
    sem_destroy(&chain.full);
    sem_destroy(&chain.empty);
    return ok;
}
