/* Making one change of a batch, with all that follows from it. */

#include <string.h>

#include "base/units.h"
#include "core/account_batch.h"

#define RAW_USAGE "raw_usage"

const struct entry_type member_entries = {&account_schema, RECORD_ACCOUNT, ERR_UNKNOWN_ACCOUNT,
                                          offsetof(struct accounts, members),
                                          offsetof(struct member, def)};
const struct entry_type person_entries = {&user_schema, RECORD_USER, ERR_UNKNOWN_USER,
                                          offsetof(struct accounts, people),
                                          offsetof(struct person, def)};
const struct entry_type qos_entries = {&qos_schema, RECORD_QOS, ERR_UNKNOWN_QOS,
                                       offsetof(struct accounts, qos),
                                       offsetof(struct live_qos, def)};

/* Before any change to it. The result is good until the next. */
static struct touch *batch_touch(struct account_batch *batch, const struct entry_type *type,
                                 struct entry *entry)
{
    if (!entry->mark) {
        /* The copy is the one that is edited. Limits and grades point into the original, which a
         * batch that is refused or only tried must leave where it was. */
        void *before = mem_copy(entry_def(type, entry), type->schema->size);
        object_copy(type->schema, entry_def(type, entry), before);
        *VEC_ADD(&batch->touches) = (struct touch){type, entry, before, entry->exists};
        entry->mark = batch->touches.count;
    }
    struct touch *touch = &batch->touches.items[entry->mark - 1];
    touch->change = batch->change;
    return touch;
}

/* Every schema starts with the name. */
static void bring_about(struct account_batch *batch, const struct entry_type *type,
                        struct entry *entry)
{
    batch_touch(batch, type, entry);
    entry->exists = true;
    text_set(entry_def(type, entry), entry->name);
}

static void take_away(struct account_batch *batch, const struct entry_type *type,
                      struct entry *entry)
{
    batch_touch(batch, type, entry);
    entry->exists = false;
    object_free(type->schema, entry_def(type, entry));
}

static struct entry *create_member(struct account_batch *batch, const char *name)
{
    struct member *member = member_at(batch->accounts, name);
    struct person *person = member->person;
    bring_about(batch, &member_entries, &member->entry);
    member->def.parent = text_copy(person ? member->parent->entry.name : ROOT_ACCOUNT);
    if (person && (!person->entry.exists || !person->def.default_account)) {
        bring_about(batch, &person_entries, &person->entry);
        text_set(&person->def.default_account, member->def.parent);
    }
    return &member->entry;
}

static struct entry *create_person(struct account_batch *batch, const char *name)
{
    struct person *person = person_at(batch->accounts, name);
    bring_about(batch, &person_entries, &person->entry);
    return &person->entry;
}

static struct entry *create_qos(struct account_batch *batch, const char *name)
{
    struct live_qos *qos = qos_at(batch->accounts, name);
    int64_t last = 0;
    ENTRY_EACH (live_qos, other, &batch->accounts->qos)
        last = MAX_OF(last, other->def.number);
    bring_about(batch, &qos_entries, &qos->entry);
    qos->def.number = last + 1;
    return &qos->entry;
}

static void delete_association(struct account_batch *batch, struct member *member)
{
    struct person *person = member->person;
    const char *left = NULL;
    take_away(batch, &member_entries, &member->entry);
    VEC_EACH (other, &person->members) {
        const char *account = (*other)->parent->entry.name;
        if ((*other)->entry.exists && (!left || strcmp(account, left) < 0))
            left = account;
    }
    if (!left) {
        take_away(batch, &person_entries, &person->entry);
    } else if (text_equal(person->def.default_account, member->parent->entry.name)) {
        batch_touch(batch, &person_entries, &person->entry);
        text_set(&person->def.default_account, left);
    }
}

static void delete_member(struct account_batch *batch, struct entry *entry)
{
    struct member *account = (struct member *)entry;
    if (account->person) {
        delete_association(batch, account);
        return;
    }
    for (struct member *next = entry_next(entry); next && text_after(next->entry.name, entry->name);
         next = entry_next(&next->entry))
        if (next->person && next->parent == account && next->entry.exists)
            delete_association(batch, next);
    take_away(batch, &member_entries, entry);
}

static void delete_person(struct account_batch *batch, struct entry *entry)
{
    VEC_EACH (member, &((struct person *)entry)->members)
        if ((*member)->entry.exists)
            take_away(batch, &member_entries, &(*member)->entry);
    take_away(batch, &person_entries, entry);
}

static const char *unsigned_name(const char *item)
{
    return item && (*item == '+' || *item == '-') ? item + 1 : item;
}

/* The list's item for that QoS, with any sign; NULL if it has none. */
static const char *item_for(const struct strings *list, const char *qos)
{
    VEC_EACH (item, list)
        if (text_equal(unsigned_name(*item), qos))
            return *item;
    return NULL;
}

static void forget_qos(struct strings *list, const char *qos)
{
    for (const char *item; (item = item_for(list, qos));) {
        struct buf copy = {0};
        buf_add_text(&copy, item);
        strings_remove(list, buf_text(&copy));
        buf_free(&copy);
    }
}

static void delete_qos(struct account_batch *batch, struct entry *entry)
{
    ENTRY_EACH (member, member, &batch->accounts->members) {
        bool is_default = text_equal(member->def.default_qos, entry->name);
        if (is_default || item_for(&member->def.qos, entry->name))
            batch_touch(batch, &member_entries, &member->entry);
        if (is_default)
            text_set(&member->def.default_qos, NULL);
        forget_qos(&member->def.qos, entry->name);
    }
    ENTRY_EACH (live_qos, other, &batch->accounts->qos) {
        if (strings_contain(&other->def.preempt, entry->name))
            batch_touch(batch, &qos_entries, &other->entry);
        strings_remove(&other->def.preempt, entry->name);
    }
    take_away(batch, &qos_entries, entry);
    batch_touch(batch, &qos_entries, entry)->is_reset = true;
}

/* A list that is inherited gets +NAME or -NAME. So does one that would be left empty, since an
 * empty list is inherited. */
static void amend_qos_list(struct strings *list, const struct edit *edit)
{
    struct strings names = {0};
    strings_split(&names, text_or(edit->value, ""), ", ");
    strings_remove(&names, "");
    VEC_EACH (name, &names) {
        bool is_absolute = false;
        bool was_named = strings_contain(list, *name);
        forget_qos(list, *name);
        VEC_EACH (item, list)
            is_absolute = is_absolute || unsigned_name(*item) == *item;
        if (edit->op == EDIT_ADD)
            strings_give(list, text_format("%s%s", is_absolute || was_named ? "" : "+", *name));
        else if (!is_absolute)
            strings_give(list, text_format("-%s", *name));
    }
    strings_free(&names);
}

static bool reset_usage(struct account_batch *batch, struct touch *touch, const struct edit *edit)
{
    touch->is_reset = true;
    if (batch->call->role < ROLE_OPERATOR)
        return FAIL(batch->err, ERR_DENIED, "only an operator or a manager may clear usage");
    int64_t most = association_user(touch->entry->name) ? MOST_MEM : 0;
    return (edit->op == EDIT_SET && number_parse(text_or(edit->value, ""), &touch->usage) &&
            touch->usage >= 0 && touch->usage <= most) ||
           FAIL_ABOUT(batch->err, ERR_BAD_VALUE, RAW_USAGE,
                      "give 0 to clear usage, or for one user in one account, CPU-seconds");
}

static bool apply_edit(struct account_batch *batch, struct touch *touch, const struct edit *edit)
{
    const struct schema *schema = touch->type->schema;
    void *def = entry_def(touch->type, touch->entry);
    const struct attr *attr = schema_find(schema, text_or(edit->name, ""));
    enum role role = MAX_OF(batch->call->role, ROLE_OWNER);
    if (text_equal(edit->name, RAW_USAGE) && touch->type != &person_entries)
        return reset_usage(batch, touch, edit);
    if (attr && text_equal(attr->name, "qos") &&
        (edit->op == EDIT_ADD || edit->op == EDIT_REMOVE)) {
        amend_qos_list(attr_field(attr, def), edit);
        return true;
    }
    return edit_apply(schema, def, edit, role, &batch->defs, batch->err);
}

static const struct editor {
    const struct entry_type *type;
    const char *lasting[2]; /* what cannot be deleted */
    struct entry *(*create)(struct account_batch *, const char *);
    void (*delete)(struct account_batch *, struct entry *);
} editors[] = {
    [CONFIG_ACCOUNT] = {&member_entries,
                        {ROOT_ACCOUNT, ROOT_ACCOUNT "/" ROOT_USER},
                        create_member,
                        delete_member},
    [CONFIG_USER] = {&person_entries, {ROOT_USER}, create_person, delete_person},
    [CONFIG_QOS] = {&qos_entries, {NORMAL_QOS}, create_qos, delete_qos},
};

static bool check_new_name(const struct entry_type *type, const char *name, struct error *err)
{
    struct strings pieces = {0};
    strings_split(&pieces, name, "/");
    bool ok = pieces.count == 1 || (pieces.count == 2 && type == &member_entries);
    VEC_EACH (piece, &pieces)
        ok = ok && account_name_is_valid(*piece);
    strings_free(&pieces);
    return ok || FAIL_ABOUT(err, ERR_BAD_NAME, name,
                            "'%.80s' is no name for that: use up to 64 letters, digits, '_', '-', "
                            "'.', '@' and '$'",
                            name);
}

/* Where a new or moved account ends up is checked with the whole batch. */
static bool may_change(const struct account_batch *batch, const struct config_change *change,
                       const char *name, const struct entry *entry)
{
    const struct call *call = batch->call;
    bool coordinates = false;
    if (call->role >= (change->kind == CONFIG_QOS ? ROLE_MANAGER : ROLE_OPERATOR))
        return true;
    if (change->kind == CONFIG_USER)
        return change->verb == CONFIG_SET && text_equal(name, call->caller->user);
    if (change->kind == CONFIG_QOS)
        return false;
    if (entry)
        return batch_coordinates(batch, ((const struct member *)entry)->def.parent);
    ENTRY_EACH (member, member, &batch->accounts->members)
        coordinates = coordinates || strings_contain(&member->def.coordinators, call->caller->user);
    return coordinates;
}

bool batch_apply(struct account_batch *batch, const struct config_change *change, const char *name)
{
    struct error *err = batch->err;
    if (change->kind >= COUNT_OF(editors) || !editors[change->kind].type)
        return FAIL(err, ERR_UNSUPPORTED, "only accounts, users and QoS are changed together");
    const struct editor *editor = &editors[change->kind];
    const struct entry_type *type = editor->type;
    const char *noun = association_user(name) ? "association" : type->schema->name;
    struct entry *entry = entry_find((void *)((char *)batch->accounts + type->tree), name);
    if (!may_change(batch, change, name, entry))
        return FAIL(err, ERR_DENIED, "only %s may do this",
                    type == &qos_entries ? "a manager"
                                         : "an operator, a manager or a coordinator above it");
    bool lenient = batch->call->request->lenient;
    if (lenient && !entry && change->verb == CONFIG_DELETE)
        return true;
    if (entry && change->verb == CONFIG_CREATE && !lenient)
        return FAIL_ABOUT(err, ERR_EXISTS, name, "%s %s exists: use 'set' to change it", noun,
                          name);
    if (!entry && change->verb != CONFIG_CREATE)
        return FAIL_ABOUT(err, type->unknown, name, "there is no %s '%.80s'", noun, name);
    if (change->verb == CONFIG_DELETE) {
        if (text_equal(name, editor->lasting[0]) || text_equal(name, editor->lasting[1]))
            return FAIL(err, ERR_UNSUPPORTED, "%s %s is built in, and cannot be deleted", noun,
                        name);
        editor->delete (batch, entry);
        return true;
    }
    if (!entry && !check_new_name(type, name, err))
        return false;
    struct touch *touch = batch_touch(batch, type, entry ? entry : editor->create(batch, name));
    VEC_EACH (edit, &change->edits)
        if (!apply_edit(batch, touch, edit))
            return false;
    return true;
}
