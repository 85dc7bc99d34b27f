#include "agent/herd.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/channel.h"
#include "agent/checkpoint.h"
#include "agent/descriptors.h"
#include "agent/detach.h"
#include "agent/enclosure.h"
#include "agent/shepherd.h"
#include "agent/spool.h"
#include "base/log.h"

enum { MOST_MISSED_CALLS = 4 * BEATS_PER_TIMEOUT };

/* The connection to one shepherd. It closes only when that shepherd has gone or is spare. */
struct leash {
    struct herd *herd;
    uv_poll_t poll;
    int fd;
    bool is_current; /* it was forked with the site as that is now */
    int64_t missed_calls;
    struct part_status status; /* the last that it sent */
    struct {
        VEC_FIELDS(struct behest);
    } unsent;
};

static void on_ready(uv_poll_t *poll, int failure, int events);

static void on_closed(uv_handle_t *handle)
{
    struct leash *leash = handle->data;
    object_free(&part_status_schema, &leash->status);
    VEC_EACH (behest, &leash->unsent)
        object_free(&behest_schema, behest);
    VEC_FREE(&leash->unsent);
    free(leash);
}

/* The leash lasts until the loop's next turn, but its descriptor is free at once. */
static void drop(struct leash *leash, bool is_spare)
{
    struct herd *herd = leash->herd;
    for (size_t i = 0; i < herd->leashes.count; i++)
        if (herd->leashes.items[i] == leash)
            VEC_REMOVE(&herd->leashes, i);
    uv_close((uv_handle_t *)&leash->poll, on_closed);
    if (is_spare)
        spares_keep(&herd->spares, herd->loop, leash->fd);
    else
        close(leash->fd);
}

static void flush(struct leash *leash)
{
    while (leash->unsent.count &&
           (channel_send(leash->fd, &behest_schema, leash->unsent.items) || errno != EAGAIN)) {
        object_free(&behest_schema, leash->unsent.items);
        VEC_REMOVE(&leash->unsent, 0);
    }
    uv_poll_start(&leash->poll, UV_READABLE | (leash->unsent.count ? UV_WRITABLE : 0), on_ready);
}

/* A result is passed on only now, when the shepherd has no more to do with its job. */
static void conclude(struct leash *leash, bool is_spare)
{
    struct part_status *status = &leash->status;
    drop(leash, is_spare && leash->is_current);
    char *folder = spool_folder(leash->herd->site, status);
    enum finding finding = status->outcome ? FOUND_ENDED : spool_inspect(folder, status);
    free(folder);
    if (status->note)
        log_line("job %" PRId64 ": %s", status->job_id, status->note);
    ledger_part_over(leash->herd->ledger, status, finding);
}

static void on_ready(uv_poll_t *poll, int failure, int events)
{
    struct leash *leash = poll->data;
    struct part_status news;
    enum channel_result result;
    while ((result = channel_receive(leash->fd, &part_status_schema, &news)) == CHANNEL_MESSAGE) {
        if (spare_is_offer(&news)) {
            conclude(leash, true);
            return;
        }
        object_free(&part_status_schema, &leash->status);
        leash->status = news;
        if (news.outcome == OUTCOME_NONE)
            ledger_progress(leash->herd->ledger, &news);
    }
    if (result == CHANNEL_CLOSED)
        conclude(leash, false);
    else if (failure || events & UV_WRITABLE)
        flush(leash);
}

/* Takes `fd`. NULL on failure, with errno set. */
static struct leash *attach(struct herd *herd, const struct part_status *part, int fd)
{
    struct leash *leash = mem_alloc(1, sizeof *leash);
    *leash = (struct leash){.herd = herd, .fd = fd, .status = {part->job_id, part->run}};
    int failure = uv_poll_init(herd->loop, &leash->poll, fd);
    if (failure) {
        close(fd);
        free(leash);
        errno = -failure;
        return NULL;
    }
    leash->poll.data = leash;
    *VEC_ADD(&herd->leashes) = leash;
    flush(leash);
    return leash;
}

static struct leash *connect_leash(struct herd *herd, const struct part_status *part)
{
    char *folder = spool_folder(herd->site, part);
    int fd = spool_connect(folder);
    free(folder);
    return fd >= 0 ? attach(herd, part, fd) : NULL;
}

static bool find_shepherd(struct herd *herd, const struct record *record, const struct order *order,
                          int listener)
{
    if (order && spares_assign(&herd->spares, &(struct charge){*record, *order}, listener))
        return true;
    pid_t pid = detach_fork_deaf_into(herd->site->containment.fold);
    if (pid == 0)
        shepherd_run(herd->site, record, order, listener);
    return pid > 0;
}

/* The shepherd comes last, so that after any failure nothing has run. */
static bool start(struct herd *herd, const char *folder, const struct record *record,
                  const struct order *order, struct error *err)
{
    int listener = spool_listen(folder);
    struct leash *leash = listener >= 0 ? connect_leash(herd, &record->status) : NULL;
    bool has_room = leash && (!order || descriptors_can_spare(leash->fd));
    bool ok = (has_room && find_shepherd(herd, record, order, listener)) ||
              FAIL_ERRNO(err, "cannot start a shepherd; check the node's disk, memory and limits");
    if (ok)
        leash->is_current = true;
    else if (leash)
        drop(leash, false);
    if (listener >= 0)
        close(listener);
    return ok;
}

static void plan_cgroups(const struct site *site, const struct order *order, struct cgroups *plan)
{
    VEC_EACH (parent, &site->containment.cgroups) {
        if (!parent->abilities ||
            (parent->abilities == ABILITY_PROCESS_LIMIT && !order->most_processes))
            continue;
        struct cgroup *cgroup = VEC_ADD(plan);
        *cgroup = *parent;
        cgroup->path =
            text_format("%s/job.%" PRId64 ".%" PRId64, parent->path, order->job_id, order->run);
    }
}

bool herd_launch(struct herd *herd, const struct order *order, struct error *err)
{
    const struct part *part = order_part(order);
    struct record record = {
        .status = {order->job_id, order->run, part->slots, part->mem, .rank = order->rank},
        .owner = order->job.owner,
        .token = site_token(),
    };
    plan_cgroups(herd->site, order, &record.cgroups);
    char *folder = spool_folder(herd->site, &record.status);
    bool ok = spool_create(folder, &record, err) && start(herd, folder, &record, order, err);
    if (!ok)
        log_line("job %" PRId64 ": %s", order->job_id, err->text);
    free(folder);
    free(record.token);
    cgroups_free(&record.cgroups);
    return ok;
}

bool herd_sweep(struct herd *herd, const struct part_status *part, struct error *err)
{
    char *folder = spool_folder(herd->site, part);
    struct record record;
    spool_read_record(folder, part, &record);
    bool ok = start(herd, folder, &record, NULL, err);
    /* The job's own processes may be what keeps a sweeper from starting. */
    if (!ok) {
        log_line("job %" PRId64 " cannot be cleared away yet: %s", part->job_id, err->text);
        enclosure_kill(&record.cgroups);
    }
    object_free(&record_schema, &record);
    free(folder);
    return ok;
}

static void tell(struct herd *herd, const struct part_status *part, struct behest behest)
{
    VEC_EACH (each, &herd->leashes) {
        struct leash *leash = *each;
        if (leash->status.job_id == part->job_id && leash->status.run == part->run) {
            object_copy(&behest_schema, VEC_ADD(&leash->unsent), &behest);
            flush(leash);
        }
    }
}

void herd_steer(struct herd *herd, const struct part_status *part, const struct steering *steering)
{
    tell(herd, part, (struct behest){*steering});
}

void herd_order_step(struct herd *herd, const struct part_status *part,
                     const struct step_order *step)
{
    tell(herd, part, (struct behest){.is_for_step = true, *step});
}

int64_t herd_call_roll(struct herd *herd)
{
    int64_t hung = 0;
    VEC_EACH (each, &herd->leashes) {
        struct leash *leash = *each;
        leash->missed_calls = channel_has_unread(leash->fd) ? leash->missed_calls + 1 : 0;
        if (!leash->missed_calls)
            channel_send(leash->fd, &behest_schema, &(struct behest){.is_roll_call = true});
        else if (leash->missed_calls >= MOST_MISSED_CALLS && !hung)
            hung = leash->status.job_id;
    }
    return hung;
}

void herd_renew(struct herd *herd)
{
    spares_dismiss(&herd->spares);
    VEC_EACH (leash, &herd->leashes)
        (*leash)->is_current = false;
}

void herd_discard(const struct herd *herd, const struct job *job)
{
    if (detach_fork_deaf() != 0)
        return;
    detach_descriptors(STDERR_FILENO, -1);
    detach_signal_actions();
    checkpoint_discard(herd->site, job);
    _exit(EXIT_SUCCESS);
}

/* Only a refusal proves that there is no shepherd. To guess could run a job twice. */
static bool recover(struct herd *herd, const struct part_status *part, struct error *err)
{
    bool live = connect_leash(herd, part) != NULL;
    if (!live && errno != ECONNREFUSED && errno != ENOENT)
        return FAIL_ERRNO(err, "cannot tell whether job %" PRId64 " still runs", part->job_id);
    char *folder = spool_folder(herd->site, part);
    struct record record;
    spool_read_record(folder, part, &record);
    enum finding finding = live ? FOUND_LIVE : spool_inspect(folder, &record.status);
    ledger_recover(herd->ledger, &record.status, finding);
    object_free(&record_schema, &record);
    free(folder);
    return true;
}

bool herd_recover(struct herd *herd, struct error *err)
{
    struct part_statuses parts = {0};
    bool ok = spool_list(herd->site, &parts, err);
    VEC_EACH (part, &parts)
        ok = ok && recover(herd, part, err);
    VEC_FREE(&parts);
    return ok;
}

void herd_release(struct herd *herd)
{
    spares_dismiss(&herd->spares);
    while (herd->leashes.count)
        drop(herd->leashes.items[0], false);
    VEC_FREE(&herd->leashes);
}
