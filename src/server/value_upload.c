/* Making a set, off the loop: hashing, compressing, writing and syncing. */

#include <stdlib.h>
#include <string.h>

#include "model/codec.h"
#include "server/value_state.h"

#define UPLOAD_OF(pointer) CONTAINER_OF(pointer, struct upload, task)

enum { PREVIEW = 64 };

struct upload *upload_new(struct values *values, int64_t link)
{
    struct upload *upload = mem_alloc(1, sizeof *upload);
    upload->values = values;
    upload->link = link;
    upload->draft = (struct set_draft){values->shelf, true};
    object_init(&request_schema, &upload->request);
    return upload;
}

static void free_texts(struct upload *upload)
{
    VEC_EACH (text, &upload->texts)
        object_free(&resource_schema, text);
    VEC_FREE(&upload->texts);
}

void upload_free(struct upload *upload)
{
    draft_abandon(&upload->draft);
    object_free(&value_set_schema, &upload->set);
    free_texts(upload);
    buf_free(&upload->arriving);
    strings_free(&upload->dropped);
    object_free(&request_schema, &upload->request);
    free(upload->base);
    free(upload->key);
    free(upload);
}

static bool write_packed(struct upload *upload, const char *file, const char *bytes, size_t size)
{
    struct buf packed = {0};
    value_pack(bytes, size, &packed);
    bool ok = draft_write(&upload->draft, file, &packed, &upload->task.error);
    buf_free(&packed);
    return ok;
}

static bool add_entry(struct upload *upload, struct value_entry entry)
{
    upload->bytes += (size_t)entry.size;
    value_set_put(&upload->set, entry);
    return values_total_check(upload->set.entries.count, upload->bytes, &upload->task.error);
}

static bool add_text(struct upload *upload, const char *name, const char *text)
{
    size_t size = strlen(text);
    if (!value_size_check(name, size, &upload->task.error))
        return false;
    if (value_set_find(&upload->set, name))
        return FAIL(&upload->task.error, ERR_PROTOCOL, "the value of %s came twice", name);
    if (size <= RECORD_VALUE_LIMIT)
        return add_entry(upload,
                         (struct value_entry){text_copy(name), (int64_t)size, text_copy(text)});
    char *hash = value_hash(text, size);
    return add_entry(upload, (struct value_entry){text_copy(name), (int64_t)size,
                                                  mem_copy(text, PREVIEW), hash}) &&
           (draft_share(&upload->draft, hash) || write_packed(upload, hash, text, size));
}

static bool add_texts(struct upload *upload)
{
    bool ok = true;
    VEC_EACH (given, &upload->texts) {
        const struct resource_def def = {given->name, given->type};
        struct resource tidy = {0};
        if (given->type == RESOURCE_STRING_ARRAY)
            ok = ok && resource_parse(&def, given->text, &tidy, &upload->task.error);
        uv_sem_wait(&upload->values->turns);
        ok = ok && add_text(upload, given->name, text_or(tidy.text, given->text));
        uv_sem_post(&upload->values->turns);
        object_free(&resource_schema, &tidy);
    }
    free_texts(upload);
    return ok;
}

void upload_store(struct task *task)
{
    add_texts(UPLOAD_OF(task));
}

/* A copy of the store's folder may have lost its hard links. */
static bool carry_file(struct upload *upload, const char *folder, const struct value_entry *entry)
{
    struct buf text = {0};
    bool ok = draft_share(&upload->draft, entry->hash) ||
              (value_read(folder, entry, &text, &upload->task.error) &&
               write_packed(upload, entry->hash, text.data, text.size));
    buf_free(&text);
    return ok;
}

static bool add_base(struct upload *upload)
{
    char *folder = shelf_set_path(upload->values->shelf, upload->base);
    struct value_set base = {0};
    bool ok = values_fetch(upload->values, upload->base, &upload->task.error) &&
              value_set_load(folder, &base, &upload->task.error);
    VEC_EACH (name, &upload->dropped)
        value_set_remove(&base, *name);
    VEC_EACH (entry, &base.entries) {
        if (!ok || value_set_find(&upload->set, entry->name))
            continue;
        struct value_entry copy;
        object_copy(&value_entry_schema, &copy, entry);
        ok = add_entry(upload, copy) && (!entry->hash || carry_file(upload, folder, entry));
    }
    object_free(&value_set_schema, &base);
    free(folder);
    return ok;
}

void upload_publish(struct task *task)
{
    struct upload *upload = UPLOAD_OF(task);
    if (!add_texts(upload) || (upload->base && !add_base(upload)) || !upload->set.entries.count)
        return;
    struct buf index = {0};
    codec_encode(&value_set_schema, &upload->set, 0, &index);
    upload->key = value_hash(index.data, index.size);
    values_pin(upload->values, upload->link, upload->key);
    uv_sem_wait(&upload->values->turns);
    bool ok = write_packed(upload, SET_INDEX, index.data, index.size) &&
              draft_publish(&upload->draft, upload->key, &task->error);
    uv_sem_post(&upload->values->turns);
    if (ok)
        values_share(upload->values, upload->key, &task->error);
    draft_drop(&upload->draft);
    buf_free(&index);
}
