#include "store/batch.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <stdlib.h>

#include "model/codec.h"

enum { RECENT_BLOBS = 32, USUAL_JOB_SIZE = 600 };

/* An object is known by its name, or else by its first attribute. There is one set of settings. */
static char *key_of(enum record_kind kind, const void *object)
{
    const struct schema *schema = record_schemas[kind];
    const struct attr *key = schema_find(schema, "name");
    if (kind == RECORD_SETTINGS)
        return text_copy("");
    if (!key)
        key = schema->attrs;
    if (attr_is_scalar(key))
        return text_format("%" PRId64, attr_number(key, object));
    return text_copy(text_or(*(char **)attr_field(key, object), ""));
}

static void describe_job(struct change *change, const struct job *job)
{
    change->id = job->id;
    change->finished = job->state == JOB_FINISHED;
    change->ended = job->run.ended;
    change->uid = job->owner.uid;
    change->array_id = job->array.id;
    change->script_hash = text_copy(job->script_hash);
    change->context_hash = text_copy(job->context_hash);
    change->value_set = text_copy(job->values.set);
}

static void describe_step(struct change *change, const struct step *step)
{
    change->id = step->job;
    change->run = step->run;
    change->step = step->id;
    change->finished = step->ended != 0;
}

static void describe(struct change *change, const void *object)
{
    if (change->record == RECORD_JOB)
        describe_job(change, object);
    else if (change->record == RECORD_STEP)
        describe_step(change, object);
    else if (change->record == RECORD_RECEIPT)
        change->id = ((const struct receipt *)object)->number;
    else
        change->name = key_of(change->record, object);
}

void batch_add(struct batch *batch, const struct effect *effect)
{
    struct change *change = VEC_ADD(batch);
    if (effect->kind == EFFECT_PRUNE) {
        *change = (struct change){.kind = CHANGE_PRUNE, .id = effect->before};
        return;
    }
    change->kind = effect->kind == EFFECT_SAVE ? CHANGE_SAVE : CHANGE_DELETE;
    change->record = effect->record;
    describe(change, effect->object);
    if (effect->kind == EFFECT_SAVE) {
        buf_reserve(&change->body, effect->record == RECORD_JOB ? USUAL_JOB_SIZE : 0);
        codec_encode(record_schemas[effect->record], effect->object, ATTR_DERIVED, &change->body);
        batch->serial = effect->serial;
    }
}

/* To keep one twice does no harm. */
static bool has_just_kept(const struct batch *batch, const char *hash)
{
    for (size_t back = 1; back <= MIN_OF(batch->kept.count, RECENT_BLOBS); back++)
        if (text_equal(batch->items[batch->kept.items[batch->kept.count - back]].name, hash))
            return true;
    return false;
}

void batch_keep_blob(struct batch *batch, const char *hash, const struct buf *bytes)
{
    if (!hash || bytes->size == 0 || has_just_kept(batch, hash))
        return;
    *VEC_ADD(&batch->kept) = (int64_t)batch->count;
    struct change *change = VEC_ADD(batch);
    *change = (struct change){.kind = CHANGE_KEEP_BLOB, .name = text_copy(hash)};
    buf_add(&change->body, bytes->data, bytes->size);
}

/* Jobs that share a blob mostly start one after another. */
size_t batch_want_blob(struct batch *batch, const char *hash)
{
    size_t count = batch->wanted.count;
    for (size_t back = 1; back <= MIN_OF(count, RECENT_BLOBS); back++)
        if (text_equal(batch->wanted.items[count - back].hash, hash))
            return count - back;
    VEC_ADD(&batch->wanted)->hash = text_copy(hash);
    return count;
}

bool batch_is_empty(const struct batch *batch)
{
    return !batch->count && !batch->wanted.count && !batch->lookups.count;
}

void batch_free(struct batch *batch)
{
    VEC_EACH (blob, &batch->wanted) {
        free(blob->hash);
        buf_free(&blob->bytes);
    }
    VEC_FREE(&batch->wanted);
    VEC_FREE(&batch->kept);
    VEC_FREE(&batch->lookups);
    VEC_EACH (change, batch) {
        free(change->name);
        free(change->script_hash);
        free(change->context_hash);
        free(change->value_set);
        buf_free(&change->body);
    }
    buf_free(&batch->lines);
    VEC_FREE(batch);
    *batch = (struct batch){0};
}

char *blob_hash(const struct buf *bytes)
{
    static _Thread_local EVP_MD *sha256; /* to look it up takes as long as to use it */
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned char text[2 * EVP_MAX_MD_SIZE];
    unsigned size;
    if (bytes->size == 0)
        return NULL;
    if (!sha256)
        sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
    if (!EVP_Digest(bytes->data, bytes->size, digest, &size, sha256, NULL))
        abort();
    return mem_copy(text, (size_t)EVP_EncodeBlock(text, digest, (int)size));
}
