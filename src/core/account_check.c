/* Checking that accounts, users and QoS fit together, once a batch has made all its changes. */

#include <inttypes.h>

#include "core/account_batch.h"
#include "core/jobs.h"

/* Blames the touch for the error that is set. Always false. */
static bool batch_blame(struct account_batch *batch, const struct touch *touch)
{
    batch->change = touch->change;
    text_set(&batch->call->reply.object, touch->entry->name);
    return false;
}

struct member *batch_parent(const struct account_batch *batch, const struct member *member)
{
    struct member *parent = entry_find(&batch->accounts->members, member->def.parent);
    return parent && !parent->person ? parent : NULL;
}

static struct touch *touch_of(const struct account_batch *batch, const struct entry *entry)
{
    return entry->mark ? &batch->touches.items[entry->mark - 1] : NULL;
}

static bool is_rooted(const struct account_batch *batch, const struct member *member)
{
    const struct touch *touch = touch_of(batch, &member->entry);
    return member == batch->accounts->root || (touch && touch->is_rooted);
}

/* A parent that is missing further up is found when that account is checked. */
static bool check_place(struct account_batch *batch, struct member *member)
{
    const char *name = member->entry.name;
    const char *parent = member->def.parent;
    if (member == batch->accounts->root)
        return !parent || FAIL_ABOUT(batch->err, ERR_BAD_VALUE, "parent",
                                     "account root is the top of the tree, and has no parent");
    if (member->person && !text_equal(parent, member->parent->entry.name))
        return FAIL_ABOUT(batch->err, ERR_BAD_VALUE, "parent",
                          "an association cannot move: create one in the other account");
    if (!batch_parent(batch, member))
        return FAIL_ABOUT(batch->err, ERR_UNKNOWN_ACCOUNT, text_or(parent, ""),
                          "there is no account '%.80s' to put %s in: create it first",
                          text_or(parent, ""), name);
    size_t steps = batch->accounts->members.count;
    for (struct member *up = member; !member->person && up && !is_rooted(batch, up);) {
        up = batch_parent(batch, up);
        if (up == member)
            return FAIL_ABOUT(batch->err, ERR_BAD_VALUE, "parent",
                              "%s is %s or lies beneath it, so the tree would have a cycle: choose "
                              "another parent",
                              parent, name);
        if (steps-- == 0)
            return true;
    }
    touch_of(batch, &member->entry)->is_rooted = true;
    return true;
}

static bool check_qos_name(const struct account_batch *batch, const char *name)
{
    return !name || entry_find(&batch->accounts->qos, name) ||
           FAIL_ABOUT(batch->err, ERR_UNKNOWN_QOS, name, "there is no QoS '%.80s': create it first",
                      name);
}

static bool check_caps(const struct account_batch *batch, const struct schema *schema,
                       const struct caps *caps, const void *def)
{
    if (resources_find(&caps->max_tres_per_node, BILLING))
        return FAIL_ABOUT(batch->err, ERR_MISPLACED_RESOURCE, BILLING,
                          "billing is for a whole job: use max_tres");
    ATTR_EACH (attr, schema) {
        const struct resources *list = attr_field(attr, def);
        for (size_t i = 0; attr->type == ATTR_RESOURCES && i < list->count; i++)
            if (!limit_check_resource(resource_def_named(&batch->defs, list->items[i].name),
                                      batch->err))
                return false;
    }
    return true;
}

static bool check_member(struct account_batch *batch, struct member *member)
{
    const struct account_def *def = &member->def;
    if (member->person && def->coordinators.count)
        return FAIL_ABOUT(batch->err, ERR_BAD_VALUE, "coordinators",
                          "only an account has coordinators: set them on %s",
                          member->parent->entry.name);
    VEC_EACH (name, &def->coordinators)
        if (!account_name_is_valid(*name))
            return FAIL_ABOUT(batch->err, ERR_BAD_NAME, *name, "'%.80s' is not a user's name",
                              *name);
    VEC_EACH (item, &def->qos)
        if (!check_qos_name(batch, *item + (**item == '+' || **item == '-')))
            return false;
    return check_place(batch, member) && check_qos_name(batch, def->default_qos) &&
           check_caps(batch, &account_schema, &def->caps, def);
}

static bool check_person(const struct account_batch *batch, const struct person *person)
{
    const char *account = person->def.default_account;
    const struct member *member = person_member(person, account);
    bool has_any = false;
    VEC_EACH (each, &person->members)
        has_any = has_any || (*each)->entry.exists;
    if (!account && has_any)
        return FAIL_ABOUT(batch->err, ERR_BAD_VALUE, "default_account",
                          "a user needs a default account: name one of those of %s",
                          person->entry.name);
    return !account || (member && member->entry.exists) ||
           FAIL_ABOUT(batch->err, ERR_UNKNOWN_ACCOUNT, account,
                      "%s has no association with account '%.80s': add that first",
                      person->entry.name, account);
}

static bool preempts_itself(const struct accounts *accounts, const struct qos *qos)
{
    struct strings reached = {0};
    VEC_EACH (name, &qos->preempt)
        strings_add(&reached, *name);
    for (size_t i = 0; i < reached.count; i++) {
        const struct live_qos *lower = entry_find(&accounts->qos, reached.items[i]);
        for (size_t j = 0; lower && j < lower->def.preempt.count; j++)
            if (!strings_contain(&reached, lower->def.preempt.items[j]))
                strings_add(&reached, lower->def.preempt.items[j]);
    }
    bool found = strings_contain(&reached, qos->name);
    strings_free(&reached);
    return found;
}

static bool check_qos(const struct account_batch *batch, const struct qos *qos)
{
    double factor;
    VEC_EACH (name, &qos->preempt)
        if (!check_qos_name(batch, *name))
            return false;
    if (preempts_itself(batch->accounts, qos))
        return FAIL_ABOUT(batch->err, ERR_BAD_VALUE, "preempt",
                          "the lists of what each QoS preempts would lead in a cycle from %s back "
                          "to it: take one name out",
                          qos->name);
    return preempt_order_check(qos->preempt_order, batch->err) &&
           qos_usage_factor(qos, &factor, batch->err) &&
           check_caps(batch, &qos_schema, &qos->caps, qos);
}

static bool check_touched(struct account_batch *batch, const struct touch *touch)
{
    if (touch->type == &person_entries)
        return check_person(batch, (struct person *)touch->entry);
    if (touch->type == &qos_entries)
        return check_qos(batch, entry_def(touch->type, touch->entry));
    return check_member(batch, (struct member *)touch->entry);
}

/* The touch that has deleted it; else NULL. `entry` may be NULL. */
static const struct touch *deletion_of(const struct account_batch *batch, const struct entry *entry)
{
    const struct touch *touch = entry ? touch_of(batch, entry) : NULL;
    return touch && touch->existed && !entry->exists ? touch : NULL;
}

static bool check_no_orphans(struct account_batch *batch)
{
    ENTRY_EACH (member, member, &batch->accounts->members) {
        const struct touch *gone =
            member->parent ? deletion_of(batch, &member->parent->entry) : NULL;
        if (gone && member->entry.exists && text_equal(member->def.parent, gone->entry->name)) {
            error_set(batch->err, ERR_BUSY, "account",
                      "account %s has %s beneath it: move or delete that first", gone->entry->name,
                      member->entry.name);
            return batch_blame(batch, gone);
        }
    }
    return true;
}

static bool check_no_jobs(struct account_batch *batch)
{
    EACH_JOB (job, batch->call->core) {
        if (job->job.state == JOB_FINISHED || !job->member)
            continue;
        const struct touch *gone = deletion_of(batch, &job->member->parent->entry);
        gone = gone ? gone : deletion_of(batch, &job->member->entry);
        gone = gone ? gone
                    : deletion_of(batch, &CONTAINER_OF(job->grade, struct live_qos, grade)->entry);
        if (gone) {
            error_set(batch->err, ERR_BUSY, "job",
                      "%s has unfinished jobs, such as %" PRId64
                      ": let them finish, or cancel them first",
                      gone->entry->name, job->job.id);
            return batch_blame(batch, gone);
        }
    }
    return true;
}

static bool check_no_queues(struct account_batch *batch, const struct touch *gone)
{
    VEC_EACH (queue, &batch->call->core->cluster.queues)
        if (gone->type == &qos_entries && text_equal((*queue)->queue.qos, gone->entry->name))
            return FAIL_ABOUT(batch->err, ERR_BUSY, "queue", "queue %s has QoS %s: unset it first",
                              (*queue)->queue.name, gone->entry->name);
    return true;
}

bool batch_check(struct account_batch *batch)
{
    bool deletes = false;
    VEC_EACH (touch, &batch->touches)
        deletes = deletes || !touch->entry->exists;
    if (deletes && !(check_no_orphans(batch) && check_no_jobs(batch)))
        return false;
    VEC_EACH (touch, &batch->touches)
        if (!(touch->entry->exists ? check_touched(batch, touch) : check_no_queues(batch, touch)))
            return batch_blame(batch, touch);
    VEC_EACH (touch, &batch->touches)
        if (batch->call->role < ROLE_OPERATOR && !batch_check_coordinator(batch, touch))
            return batch_blame(batch, touch);
    return true;
}
