/* Reservations on the rig. Times are seconds from the rig's now. */
#pragma once

#include <string.h>

#include "base/hostlist.h"
#include "rig.h"
#include "sched/reserved.h"

static inline struct request request_to_reserve(const struct rig *rig, int64_t from,
                                                int64_t duration, int64_t chunks, int64_t cpus)
{
    struct request request = request_about(REQUEST_RESERVE, 0);
    request.reservation.start = rig->now + from;
    request.reservation.duration = duration;
    if (chunks) {
        struct chunk *chunk = objects_add(&chunk_schema, &request.reservation.demand.chunks);
        chunk->count = chunks;
        chunk->cpus = cpus;
    }
    return request;
}

/* With no hosts, all. */
static inline struct request request_maintenance(const struct rig *rig, int64_t from,
                                                 int64_t duration, const char *hosts)
{
    struct request request = request_to_reserve(rig, from, duration, 0, 0);
    struct error err;
    request.reservation.maintenance = true;
    request.reservation.all_hosts = !hosts;
    assert_true(hostlist_expand(text_or(hosts, ""), &request.reservation.hosts, &err));
    return request;
}

/* As the driver would, from a rule. */
static inline struct request repeating(struct request request, int64_t every, int64_t count)
{
    request.reservation.rule = text_copy("a rule");
    for (int64_t i = 0; i < count; i++)
        *VEC_ADD(&request.reservation.later) = request.reservation.start + i * every;
    return request;
}

static inline enum error_code rig_try_reserve(struct rig *rig, struct request request)
{
    return rig_ask(rig, request.reservation.maintenance ? &as_root : &as_one, &request);
}

static inline int64_t rig_reserve(struct rig *rig, struct request request)
{
    assert_int_equal(rig_try_reserve(rig, request), ERR_NONE);
    return rig->reply.job_id;
}

/* NULL once it has gone. */
static inline const struct reservation *rig_reservation(const struct rig *rig, int64_t id)
{
    const struct live_reservation *live = reserved_by_id(&rig->core->cluster, id);
    return live ? &live->reservation : NULL;
}

static inline struct request request_naming(const struct rig *rig, enum request_kind kind,
                                            int64_t id)
{
    struct request request = request_about(kind, 0);
    request.reservation.queue = text_copy(rig_reservation(rig, id)->queue);
    request.force = true;
    return request;
}

static inline enum error_code rig_unreserve(struct rig *rig, const struct identity *who, int64_t id)
{
    struct request request = request_naming(rig, REQUEST_UNRESERVE, id);
    return rig_ask(rig, who, &request);
}

/* Sets start, end or duration. */
static inline enum error_code rig_retime(struct rig *rig, int64_t id, const char *name,
                                         int64_t value)
{
    struct request request = request_naming(rig, REQUEST_RESERVE_ALTER, id);
    attr_set_number(schema_find(&reservation_schema, name), &request.reservation, value);
    strings_add(&request.changed, name);
    return rig_ask(rig, &as_root, &request);
}

static inline struct request inside(const struct rig *rig, int64_t id, struct request request)
{
    request.job.queue = text_copy(rig_reservation(rig, id)->queue);
    return request;
}

static inline struct request on_host(const char *host, struct request request)
{
    struct demand *demand =
        request.kind == REQUEST_RESERVE ? &request.reservation.demand : &request.job.demand;
    demand->chunks.items[0].host = text_copy(host);
    return request;
}

/* Such as "n1:4 n2:4!": each part's node and CPUs, and a mark if it is lost. */
#define assert_reserved(rig, id, expected) \
    do { \
        struct buf where = {0}; \
        VEC_EACH (part, &rig_reservation(rig, id)->parts) \
            buf_printf(&where, "%s%s:%d%s", where.size ? " " : "", part->node, (int)part->cpus, \
                       part->lost ? "!" : ""); \
        assert_int_equal(!rig_reservation(rig, id)->trouble, !strchr(buf_text(&where), '!')); \
        assert_built(&where, expected); \
    } while (0)

#define assert_reason(rig, id, expected, words) \
    do { \
        const struct job *shown = rig_look(rig, &as_root, id); \
        assert_int_equal(shown->reason, expected); \
        if (!strstr(shown->reason_text, words)) \
            fail_msg("'%s' lacks '%s'", shown->reason_text, words); \
    } while (0)
