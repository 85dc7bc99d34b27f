/* Answering fetches. The loop decides who may have what; a thread then has the connection. */

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/limits.h"
#include "core/access.h"
#include "core/jobs.h"
#include "model/value.h"
#include "server/value_state.h"

#define SENDER_OF(pointer) CONTAINER_OF(pointer, struct sender, task)

enum {
    SUMMARY_BUDGET = 64 << 10, /* of whole values, for each job */
    PREVIEW = 40,
};

struct sender {
    struct task task; /* an error in it before it starts is the answer */
    struct values *values;
    int fd;
    int64_t uid; /* UNSET unless it counts among `readers` */
    struct fetch fetch;
    struct identity caller; /* these two: of a user who asks by job */
    enum role role;
    bool is_finished; /* so the task must find the job */
    char *key;        /* of the set; NULL if the job has none */
    char *folder;
    struct strings hidden;
    struct value_set set; /* what the caller may have */
};

static bool send_bytes(struct sender *sender, const struct buf *bytes, struct error *err)
{
    size_t done = 0;
    bool ok = true;
    do {
        struct piece piece = {
            .bytes = {(char *)buf_text(bytes) + done, MIN_OF(bytes->size - done, PIECE_SIZE)}};
        done += piece.bytes.size;
        piece.last = done == bytes->size;
        ok = transfer_send(sender->fd, FRAME_PIECE, &piece, err);
    } while (ok && done < bytes->size);
    return ok;
}

static void summarise(const struct sender *sender, struct buf *out)
{
    VEC_EACH (entry, &sender->set.entries) {
        size_t shown = strlen(entry->text);
        if (entry->hash || (out->size > SUMMARY_BUDGET && shown > 2 * (size_t)PREVIEW))
            shown = MIN_OF(shown, PREVIEW);
        while (shown && (entry->text[shown] & 0xc0) == 0x80)
            shown--;
        buf_printf(out, "%s=%.*s", entry->name, (int)shown, entry->text);
        if ((int64_t)shown < entry->size)
            buf_printf(out, "... (%" PRId64 " bytes: berth value %" PRId64 " %s)", entry->size,
                       sender->fetch.job_id, entry->name);
        buf_add_char(out, '\0');
    }
}

static bool read_value(const struct sender *sender, struct buf *out, struct error *err)
{
    const char *name = sender->fetch.names.count ? sender->fetch.names.items[0] : "";
    const struct value_entry *entry = value_set_find(&sender->set, name);
    return entry ? value_read(sender->folder, entry, out, err)
                 : FAIL(err, ERR_UNKNOWN_RESOURCE, "the job has no value of %.80s", name);
}

static void keep_named(struct sender *sender)
{
    struct value_set all = sender->set;
    sender->set = (struct value_set){0};
    VEC_EACH (name, &sender->fetch.names) {
        const struct value_entry *entry = value_set_find(&all, *name);
        struct value_entry copy;
        if (entry) {
            object_copy(&value_entry_schema, &copy, entry);
            value_set_put(&sender->set, copy);
        }
    }
    object_free(&value_set_schema, &all);
}

static bool open_job(struct sender *sender, const struct job *job, struct error *err)
{
    sender->key = text_copy(job->values.set);
    return access_to_job(sender->role, &sender->caller, job) != ROLE_NONE ||
           FAIL(err, ERR_DENIED,
                "only its owner, an operator or a manager may read a job's stored values");
}

static bool open_finished(struct sender *sender, struct error *err)
{
    int64_t id = sender->fetch.job_id;
    struct jobs finished = {0};
    bool ok = values_read_finished(sender->values, id, &finished, err) &&
              (finished.count || FAIL(err, ERR_UNKNOWN_JOB, "there is no job %" PRId64, id)) &&
              open_job(sender, finished.items, err);
    VEC_EACH (job, &finished)
        object_free(&job_schema, job);
    VEC_FREE(&finished);
    return ok;
}

static bool load_set(struct sender *sender, struct error *err)
{
    if (sender->is_finished && !open_finished(sender, err))
        return false;
    if (!sender->key)
        return true;
    sender->folder = shelf_set_path(sender->values->shelf, sender->key);
    return values_fetch(sender->values, sender->key, err) &&
           value_set_load(sender->folder, &sender->set, err);
}

static bool answer_first(struct sender *sender, struct error *err)
{
    struct buf answer = {0};
    bool ok = load_set(sender, err);
    VEC_EACH (name, &sender->hidden)
        value_set_remove(&sender->set, *name);
    if (ok && sender->fetch.kind == FETCH_INDEX) {
        keep_named(sender);
        value_set_pack(&sender->set, &answer);
    } else if (ok && sender->fetch.kind == FETCH_SUMMARY) {
        summarise(sender, &answer);
    } else {
        ok = ok && read_value(sender, &answer, err);
    }
    ok = ok && send_bytes(sender, &answer, err);
    buf_free(&answer);
    return ok;
}

/* A piece at a time, so that a thousand nodes cost the server little memory. */
static bool send_file(struct sender *sender, const char *hash, struct error *err)
{
    bool listed = false;
    VEC_EACH (entry, &sender->set.entries)
        listed = listed || (hash && text_equal(entry->hash, hash));
    if (!listed)
        return FAIL(err, ERR_PROTOCOL, "that value is not in the index");
    char *path = text_format("%s/%s", sender->folder, hash);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct piece piece = {0};
    bool ok = true;
    while (ok && !piece.last) {
        buf_clear(&piece.bytes);
        ssize_t got = file < 0 ? -1 : read(file, buf_reserve(&piece.bytes, PIECE_SIZE), PIECE_SIZE);
        ok = got >= 0 || FAIL_ERRNO(err, "the server cannot read %s", path);
        if (got > 0)
            buf_resize(&piece.bytes, (size_t)got);
        piece.last = got == 0;
        ok = ok && transfer_send(sender->fd, FRAME_PIECE, &piece, err);
    }
    if (file >= 0)
        close(file);
    buf_free(&piece.bytes);
    free(path);
    return ok;
}

static void serve(struct task *task)
{
    struct sender *sender = SENDER_OF(task);
    struct error *err = &task->error;
    transfer_prepare(sender->fd);
    for (bool ok = answer_first(sender, err); ok && sender->fetch.kind == FETCH_INDEX;) {
        struct fetch next;
        ok = transfer_receive(sender->fd, FRAME_FETCH, &next, err) &&
             send_file(sender, next.hash, err);
        object_free(&fetch_schema, &next);
    }
}

static void hurry(struct task *task)
{
    shutdown(SENDER_OF(task)->fd, SHUT_RDWR);
}

/* A failure is sent only if the socket has room for it at once. */
static void on_served(struct task *task)
{
    struct sender *sender = SENDER_OF(task);
    struct ints *readers = &sender->values->readers;
    struct error ignored;
    if (task->error.code != ERR_NONE && task->error.code != ERR_UNREACHABLE) {
        fcntl(sender->fd, F_SETFL, O_NONBLOCK);
        transfer_send(sender->fd, FRAME_PIECE, &(struct piece){.error = task->error}, &ignored);
    }
    for (size_t i = 0; i < readers->count; i++) {
        if (readers->items[i] == sender->uid) {
            VEC_REMOVE(readers, i);
            break;
        }
    }
    close(sender->fd);
    object_free(&fetch_schema, &sender->fetch);
    object_free(&value_set_schema, &sender->set);
    strings_free(&sender->hidden);
    object_free(&identity_schema, &sender->caller);
    free(sender->key);
    free(sender->folder);
    free(sender);
}

static bool node_runs_with(const struct core *core, const char *name, const char *set)
{
    const struct live_node *node = cluster_node(&core->cluster, name);
    for (size_t i = 0; node && i < node->node.tenants.count; i++) {
        const struct tenant *tenant = &node->node.tenants.items[i];
        const struct live_job *job = tenant->run ? job_find(core, tenant->job) : NULL;
        if (job && text_equal(job->job.values.set, set))
            return true;
    }
    return false;
}

static bool admit_agent(struct sender *sender, const struct identity *caller, struct error *err)
{
    const struct core *core = engine_core(sender->values->daemon->engine);
    if (caller->uid == UID_NODE_ROOT && !node_runs_with(core, caller->host, sender->fetch.set))
        return FAIL(err, ERR_DENIED, "an agent may have only the values of its own node's jobs");
    if (caller->uid != UID_NODE_ROOT && !access_is_admin(core, caller))
        return FAIL(err, ERR_DENIED, "only an agent may ask for values by their hash");
    if (sender->fetch.kind != FETCH_INDEX || !value_hash_is_valid(sender->fetch.set))
        return FAIL(err, ERR_PROTOCOL, "ask for the index of a set first");
    sender->key = text_copy(sender->fetch.set);
    return true;
}

static bool count_reader(struct sender *sender, int64_t uid, struct error *err)
{
    size_t under_way = 0;
    VEC_EACH (reader, &sender->values->readers)
        under_way += *reader == uid;
    if (under_way >= MOST_USER_READERS)
        return FAIL(err, ERR_BUSY, "you are reading %d values already: try again",
                    MOST_USER_READERS);
    sender->uid = *VEC_ADD(&sender->values->readers) = uid;
    return true;
}

static bool admit_user(struct sender *sender, const struct identity *caller, struct error *err)
{
    const struct core *core = engine_core(sender->values->daemon->engine);
    const struct live_job *live = job_find(core, sender->fetch.job_id);
    object_copy(&identity_schema, &sender->caller, caller);
    sender->role = access_role(core, caller);
    sender->is_finished = !live;
    VEC_EACH (def, &core->cluster.resources)
        if (def->flag & RESOURCE_INVISIBLE && sender->role < ROLE_OPERATOR)
            strings_add(&sender->hidden, def->name);
    return (!live || open_job(sender, &live->job, err)) && count_reader(sender, caller->uid, err);
}

void values_serve(struct values *values, int fd, const struct identity *caller, struct fetch *fetch)
{
    struct sender *sender = mem_alloc(1, sizeof *sender);
    *sender = (struct sender){{serve, on_served, hurry}, values, fd, UNSET, *fetch};
    object_init(&fetch_schema, fetch);
    struct error *err = &sender->task.error;
    bool by_job = sender->fetch.kind == FETCH_SUMMARY || sender->fetch.kind == FETCH_VALUE;
    if (object_check(&fetch_schema, &sender->fetch, err) &&
        (by_job ? admit_user(sender, caller, err) : admit_agent(sender, caller, err)))
        task_start(&values->tasks, &sender->task);
    else
        on_served(&sender->task);
}
