#include "sched/accounts.h"

#include "sched/account_tree.h"

const struct grade *accounts_grade(const struct cluster *cluster, const struct job *job)
{
    return &qos_of(cluster->accounts, job)->grade;
}

static const struct qos *graded(const struct grade *grade)
{
    return &CONTAINER_OF(grade, const struct live_qos, grade)->def;
}

bool grade_preempts(const struct grade *urgent, const struct grade *victim)
{
    return strings_contain(&graded(urgent)->preempt, graded(victim)->name);
}

static int64_t depth_of(const struct member *member)
{
    int64_t depth = 0;
    while ((member = member->parent))
        depth++;
    return depth;
}

int64_t accounts_distance(const struct cluster *cluster, const struct live_job *urgent,
                          const struct live_job *victim)
{
    const struct member *own = urgent->member;
    const struct member *other = victim->member;
    if (!own || !other)
        return 0;
    int64_t steps = 0;
    for (int64_t lead = depth_of(own) - depth_of(other); own != other;) {
        bool climbs = lead >= 0;
        own = climbs ? own->parent : own;
        other = climbs ? other : other->parent;
        steps += climbs;
        lead += climbs ? -1 : 1;
    }
    return steps;
}

static int64_t height_of(const struct accounts *accounts, struct live_qos *qos)
{
    if (qos->grade.height != UNSET)
        return qos->grade.height;
    qos->grade.height = 0;
    VEC_EACH (name, &qos->def.preempt) {
        struct live_qos *lower = entry_find(&accounts->qos, *name);
        int64_t height = lower ? height_of(accounts, lower) + 1 : 0;
        qos->grade.height = MAX_OF(qos->grade.height, height);
    }
    return qos->grade.height;
}

static void review_qos(struct accounts *accounts)
{
    struct error checked_when_set;
    accounts->has_qos = false;
    accounts->top_priority = 0;
    ENTRY_EACH (live_qos, qos, &accounts->qos) {
        const struct qos *def = &qos->def;
        qos->grade = (struct grade){def->priority, UNSET, def->preempt_order, def->preempt_grace,
                                    def->preempt_exempt_time};
        qos_usage_factor(def, &qos->usage_factor, &checked_when_set);
        accounts->has_qos |= qos->entry.exists && qos != accounts->normal;
        accounts->top_priority = MAX_OF(accounts->top_priority, def->priority);
    }
    ENTRY_EACH (live_qos, qos, &accounts->qos)
        height_of(accounts, qos);
}

/* Whether any attribute that starts within these bytes of the object is set. */
static bool sets_any(const struct schema *schema, const void *object, size_t offset, size_t size)
{
    ATTR_EACH (attr, schema)
        if (attr->offset >= offset && attr->offset < offset + size &&
            !attr_is_initial(attr, object))
            return true;
    return false;
}

#define SETS_CAPS(schema, type, object) \
    sets_any(schema, object, offsetof(type, caps), sizeof(struct caps))

void accounts_review(struct accounts *accounts)
{
    const struct member *own = entry_find(&accounts->members, ROOT_ACCOUNT "/" ROOT_USER);
    bool is_set = SETS_CAPS(&qos_schema, struct qos, &accounts->normal->def);
    review_qos(accounts);
    accounts->has_tree = false;
    ENTRY_EACH (member, member, &accounts->members) {
        accounts->has_tree = member->entry.exists && member != accounts->root && member != own;
        if (accounts->has_tree)
            break;
        is_set = is_set || member->def.priority != UNSET ||
                 SETS_CAPS(&account_schema, struct account_def, &member->def);
    }
    accounts->is_plain = !accounts->has_tree && !accounts->has_qos && !is_set;
    accounts->is_arranged = false;
}
