#include "server/letter.h"

#include <stdlib.h>

#include "wire/frame.h"

#define NO_BLOB SIZE_MAX

enum { USUAL_SIZE = 600 }; /* of an order with a job, less its files */

union message {
    struct reply reply;
    struct order order;
};

struct draft {
    enum frame_type type;
    size_t script; /* places among the batch's wanted blobs, or NO_BLOB */
    size_t context;
    union message message;
};

static struct job_files *files_in(enum frame_type type, union message *message)
{
    return type == FRAME_REPLY ? &message->reply.files : &message->order.files;
}

/* Lends it a blob that is remembered; or else has the open batch read it. */
static size_t find_blob(const struct blobs *blobs, struct batch *open, const char *name,
                        struct buf *bytes)
{
    if (!name)
        return NO_BLOB;
    const struct buf *known = blobs_find(blobs, name);
    if (!known)
        return batch_want_blob(open, name);
    *bytes = *known;
    return NO_BLOB;
}

struct letter letter_write(const struct effect *effect, int64_t epoch, const struct blobs *blobs,
                           struct batch *open)
{
    const struct job *job = effect->files_of;
    struct letter letter = {LETTER_FRAME, effect->link};
    struct draft lent = {effect->kind == EFFECT_REPLY ? FRAME_REPLY : FRAME_ORDER};
    struct job_files *files = files_in(lent.type, &lent.message);
    if (lent.type == FRAME_REPLY) {
        lent.message.reply = *(const struct reply *)effect->object;
    } else {
        lent.message.order = *(const struct order *)effect->object;
        lent.message.order.epoch = epoch;
        letter.can_wait = lent.message.order.kind == ORDER_FORGET;
    }
    *files = (struct job_files){0};
    lent.script = find_blob(blobs, open, job ? job->script_hash : NULL, &files->script);
    lent.context = find_blob(blobs, open, job ? job->context_hash : NULL, &files->context);
    if (lent.script == NO_BLOB && lent.context == NO_BLOB) {
        buf_reserve(&letter.frame, job ? USUAL_SIZE + files->script.size + files->context.size : 0);
        frame_encode(lent.type, &lent.message, &letter.frame);
    } else {
        letter.draft = mem_copy(&lent, sizeof lent);
        object_copy(frame_schema(lent.type), &letter.draft->message, &lent.message);
    }
    return letter;
}

static void drop_draft(struct letter *letter)
{
    if (letter->draft)
        object_free(frame_schema(letter->draft->type), &letter->draft->message);
    free(letter->draft);
    letter->draft = NULL;
}

static void complete(struct letter *letter, const struct batch *batch)
{
    const struct draft *draft = letter->draft;
    union message message = draft->message;
    struct job_files *files = files_in(draft->type, &message);
    if (draft->script != NO_BLOB)
        files->script = batch->wanted.items[draft->script].bytes;
    if (draft->context != NO_BLOB)
        files->context = batch->wanted.items[draft->context].bytes;
    frame_encode(draft->type, &message, &letter->frame);
    drop_draft(letter);
}

void letters_complete(struct letters *letters, const struct batch *batch)
{
    VEC_EACH (letter, letters)
        if (letter->draft)
            complete(letter, batch);
}

static void fence(const struct engine_driver *driver, struct buf *node)
{
    driver->fence(driver->context, node->data);
    buf_free(node);
}

/* Sending may deliver new events, so the letters are taken out of their parcel first. */
void letters_send(struct letters *letters, const struct engine_driver *driver)
{
    struct letters taken = *letters;
    *letters = (struct letters){0};
    VEC_EACH (letter, &taken) {
        if (letter->kind == LETTER_FRAME)
            driver->send(driver->context, letter->link, &letter->frame);
        else if (letter->kind == LETTER_FENCE)
            fence(driver, &letter->frame);
        else if (letter->kind == LETTER_MAIL)
            driver->mail(driver->context, letter->mail);
        else
            driver->raise_stored(driver->context);
    }
    VEC_FREE(&taken);
}

void letters_free(struct letters *letters)
{
    VEC_EACH (letter, letters) {
        buf_free(&letter->frame);
        drop_draft(letter);
        mail_free(letter->mail);
    }
    VEC_FREE(letters);
}
