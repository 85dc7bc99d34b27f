/* Accounts on the rig, in short words. */
#pragma once

#include <string.h>

#include "../change_line.h"
#include "../recount.h"
#include "rig.h"

#define PERSON(number, name, group) \
    static const struct identity as_##name = {number, number, (char *)#name, (char *)(group), \
                                              (char *)"head"}
PERSON(11, ada, "staff");
PERSON(12, bob, "staff");
PERSON(13, eve, "guests");

/* Several changes, between semicolons, make one batch. */
static inline enum error_code rig_change(struct rig *rig, const struct identity *who,
                                         const char *text)
{
    bool is_batch = strchr(text, ';');
    struct request request =
        request_about(is_batch ? REQUEST_CONFIGURE_ACCOUNTS : REQUEST_CONFIGURE, 0);
    struct strings lines = {0};
    strings_split(&lines, text, ";");
    VEC_EACH (line, &lines)
        read_change(*line, is_batch ? VEC_ADD(&request.changes) : &request.change);
    strings_free(&lines);
    return rig_ask(rig, who, &request);
}

#define assert_changed(rig, changes) \
    do { \
        rig_change(rig, &as_root, changes); \
        assert_string_equal((rig)->reply.error.text, ""); \
    } while (0)

/* Each CPU is a chunk. `account` and `qos` may be NULL. */
static inline struct request request_in(const char *account, const char *qos, int64_t cpus)
{
    struct request request = request_for(cpus, 1, 0);
    request.job.account = text_copy(account);
    request.job.qos = text_copy(qos);
    request.job.rerunnable = true;
    return request;
}

static inline enum error_code rig_try(struct rig *rig, const struct identity *who,
                                      struct request request)
{
    return rig_ask(rig, who, &request);
}

static inline int64_t rig_submit_as(struct rig *rig, const struct identity *who,
                                    struct request request)
{
    rig_try(rig, who, request);
    assert_string_equal(rig->reply.error.text, "");
    return rig->reply.job_id;
}

static inline bool rig_runs(const struct rig *rig, int64_t id)
{
    return rig_job(rig, id)->state == JOB_RUNNING && !job_is_suspended(rig_job(rig, id));
}

/* The word of the limit that it waits for; "" if it waits for none. */
static inline const char *rig_limit(struct rig *rig, int64_t id)
{
    return text_or(rig_look(rig, &as_root, id)->reason_limit, "");
}

static inline bool rig_obey_once(struct rig *rig, int64_t id)
{
    const struct job *job = rig_job(rig, id);
    const struct run *run = &job->run;
    VEC_EACH (part, &run->parts) {
        bool has_order =
            run->yielding.obeyed != run->yielding.restraint && part->yielded < run->yielding.serial;
        if (part->released || (job->state != JOB_ENDING && !has_order))
            continue;
        rig_report(rig, rig_node(rig, part->node)->node.name,
                   (struct part_status){id, run->number, .outcome = run->outcome,
                                        .yielded = run->yielding.serial});
        return true;
    }
    return false;
}

/* The nodes do all that they have been told, and all that follows from that. */
static inline void rig_comply(struct rig *rig)
{
    bool acted = true;
    for (int round = 0; acted; round++) {
        assert_true(round < 1000);
        acted = false;
        for (int64_t id = 1; id <= rig->core->last_job_id; id++)
            acted = rig_obey_once(rig, id) || acted;
        assert_null(recount_limits(rig->core));
    }
}

static inline const struct account_page *rig_list(struct rig *rig, const struct identity *who,
                                                  enum account_topic topic)
{
    struct request request = request_about(REQUEST_LIST_ACCOUNTS, 0);
    request.account_query.topic = topic;
    request.account_query.with_usage = true;
    assert_int_equal(rig_ask(rig, who, &request), ERR_NONE);
    return &rig->reply.account_page;
}

/* As root's listing shows it; NULL if that lacks it. */
static inline const struct account_def *rig_account(struct rig *rig, const char *name)
{
    const struct account_page *page = rig_list(rig, &as_root, TOPIC_ASSOCIATIONS);
    VEC_EACH (account, &page->accounts)
        if (text_equal(account->name, name))
            return account;
    return NULL;
}
