/* What a coordinator may do: anything beneath the account, short of giving more than it has. Group
 * limits bind from above in any case, so only what a lower setting would override is checked. */

#include "core/account_batch.h"

/* The coordinators as they were before the batch, so that it cannot appoint its own maker. */
static bool is_coordinator(const struct account_batch *batch, const struct member *member)
{
    size_t mark = member->entry.mark;
    const struct account_def *def = mark ? batch->touches.items[mark - 1].before : &member->def;
    return strings_contain(&def->coordinators, batch->call->caller->user);
}

/* The highest such account; NULL if there is none. The tree may have a cycle just now. */
static const struct member *coordinated_from(const struct account_batch *batch, const char *account)
{
    const struct member *highest = NULL;
    const struct member *member = entry_find(&batch->accounts->members, account);
    for (size_t steps = batch->accounts->members.count; member && steps > 0; steps--) {
        highest = is_coordinator(batch, member) ? member : highest;
        member = batch_parent(batch, member);
    }
    return highest;
}

bool batch_coordinates(const struct account_batch *batch, const char *account)
{
    return coordinated_from(batch, account);
}

static int64_t value_of(const struct attr *attr, const struct account_def *def,
                        const char *resource)
{
    return resource ? resources_get(attr_field(attr, def), resource) : attr_number(attr, def);
}

static bool check_cap(const struct account_batch *batch, const struct touch *touch,
                      const struct member *top, const struct attr *attr, const char *resource)
{
    int64_t value = value_of(attr, entry_def(touch->type, touch->entry), resource);
    while (top->parent && value_of(attr, &top->def, resource) == UNSET)
        top = top->parent;
    int64_t most = value_of(attr, &top->def, resource);
    return most == UNSET || value <= most || value == value_of(attr, touch->before, resource) ||
           FAIL_ABOUT(batch->err, ERR_DENIED, attr->name,
                      "a coordinator cannot set %s above that of account %s: ask an operator",
                      attr->name, top->entry.name);
}

static bool check_caps(const struct account_batch *batch, const struct touch *touch,
                       const struct member *top)
{
    ATTR_EACH (attr, &account_schema) {
        const struct resources *list = attr_field(attr, entry_def(touch->type, touch->entry));
        if (!text_after(attr->name, "max_"))
            continue;
        if (attr_is_scalar(attr) && !check_cap(batch, touch, top, attr, NULL))
            return false;
        for (size_t i = 0; !attr_is_scalar(attr) && i < list->count; i++)
            if (!check_cap(batch, touch, top, attr, list->items[i].name))
                return false;
    }
    return true;
}

bool batch_check_coordinator(struct account_batch *batch, const struct touch *touch)
{
    if (touch->type != &member_entries || !touch->entry->exists)
        return true;
    const struct account_def *def = entry_def(touch->type, touch->entry);
    const struct account_def *before = touch->before;
    const struct member *top = coordinated_from(batch, def->parent);
    if (!top)
        return FAIL(batch->err, ERR_DENIED,
                    "you do not coordinate account %s: name a parent that you do",
                    text_or(def->parent, ROOT_ACCOUNT));
    VEC_EACH (item, &def->qos)
        if (**item != '-' && !strings_contain(&before->qos, *item) &&
            !member_may_use(top, *item + (**item == '+')))
            return FAIL_ABOUT(batch->err, ERR_DENIED, "qos",
                              "account %s may not use QoS %s, so a coordinator cannot give it: ask "
                              "an operator",
                              top->entry.name, *item + (**item == '+'));
    return check_caps(batch, touch, top);
}
