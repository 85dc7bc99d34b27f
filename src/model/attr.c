#include "model/attr.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/tree.h"

static void set_defaults(const struct schema *schema, void *object)
{
    ATTR_EACH (attr, schema) {
        if (attr->initial)
            attr_set_number(attr, object, attr->initial);
        else if (attr->type == ATTR_OBJECT)
            set_defaults(attr->schema, attr_field(attr, object));
    }
}

const struct schema_index *schema_make_index(const struct schema *schema)
{
    struct schema_index *index = mem_alloc(1, sizeof *index + schema->size);
    struct schema_index *rival = NULL;
    set_defaults(schema, index->blank);
    ATTR_EACH (attr, schema) {
        uint8_t row = (uint8_t)(attr - schema->attrs);
        if (attr->tag < INDEXED_TAGS)
            index->row_of_tag[attr->tag] = row + 1;
        if (!attr_is_scalar(attr) && attr->type != ATTR_CHARS)
            index->owners[index->owner_count++] = row;
    }
    if (__atomic_compare_exchange_n(schema->index, &rival, index, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
        return index;
    free(index); /* another thread was first */
    return rival;
}

void object_init(const struct schema *schema, void *object)
{
    memcpy(object, schema_index(schema)->blank, schema->size);
}

bool object_is_blank(const struct schema *schema, const void *object)
{
    return memcmp(object, schema_index(schema)->blank, schema->size) == 0;
}

static bool field_is_blank(const struct attr *attr, const void *object, const void *blank)
{
    return memcmp(attr_field(attr, object), attr_field(attr, blank), attr->size) == 0;
}

static inline void each_owner(const struct schema *schema, void *object,
                              void (*visit)(const struct attr *attr, void *object))
{
    const struct schema_index *index = schema_index(schema);
    for (size_t i = 0; i < index->owner_count; i++) {
        const struct attr *attr = &schema->attrs[index->owners[i]];
        /* A text's pointer, and a vector's or a buffer's, is at the start of its field. */
        if (attr->type == ATTR_OBJECT ? !field_is_blank(attr, object, index->blank)
                                      : *(void *const *)attr_field(attr, object) != NULL)
            visit(attr, object);
    }
}

void attr_init(const struct attr *attr, void *object)
{
    if (attr_is_scalar(attr))
        attr_set_number(attr, object, attr->initial);
    else if (attr->type == ATTR_OBJECT)
        object_init(attr->schema, attr_field(attr, object));
    else
        memset(attr_field(attr, object), 0, attr->size);
}

static void release_object(const struct schema *schema, void *object);

static void release(const struct attr *attr, void *object)
{
    void *field = attr_field(attr, object);
    struct vec *list = field;
    switch (attr->type) {
    case ATTR_TEXT: free(*(char **)field); break;
    case ATTR_BYTES: buf_free(field); break;
    case ATTR_INTS: vec_free(list); break;
    case ATTR_STRINGS: strings_free(field); break;
    case ATTR_OBJECT: release_object(attr->schema, field); break;
    case ATTR_OBJECTS:
    case ATTR_RESOURCES:
        for (size_t i = 0; i < list->count; i++)
            release_object(attr->schema, (char *)list->items + i * attr->schema->size);
        vec_free(list);
        break;
    default: break;
    }
}

static void release_object(const struct schema *schema, void *object)
{
    each_owner(schema, object, release);
}

void attr_reset(const struct attr *attr, void *object)
{
    release(attr, object);
    attr_init(attr, object);
}

void object_free(const struct schema *schema, void *object)
{
    release_object(schema, object);
    object_init(schema, object);
}

size_t attr_item_size(const struct attr *attr)
{
    if (attr->type == ATTR_INTS)
        return sizeof(int64_t);
    return attr->type == ATTR_STRINGS ? sizeof(char *) : attr->schema->size;
}

static void deepen_list(const struct attr *attr, struct vec *list)
{
    struct vec shared = *list;
    size_t size = attr_item_size(attr);
    *list = (struct vec){.count = shared.count};
    vec_reserve(list, shared.count, size);
    for (size_t i = 0; i < shared.count; i++) {
        void *to = (char *)list->items + i * size;
        const void *from = (char *)shared.items + i * size;
        if (attr->type == ATTR_INTS)
            *(int64_t *)to = *(const int64_t *)from;
        else if (attr->type == ATTR_STRINGS)
            *(char **)to = text_copy(*(char *const *)from);
        else
            object_copy(attr->schema, to, from);
    }
}

/* Turns a field that shares its contents into one that owns a copy. */
static void deepen(const struct attr *attr, void *object)
{
    void *field = attr_field(attr, object);
    if (attr->type == ATTR_TEXT) {
        *(char **)field = text_copy(*(char **)field);
    } else if (attr->type == ATTR_OBJECT) {
        each_owner(attr->schema, field, deepen);
    } else if (attr->type == ATTR_BYTES) {
        struct buf shared = *(struct buf *)field;
        *(struct buf *)field = (struct buf){0};
        if (shared.size)
            buf_add(field, shared.data, shared.size);
    } else if (attr->type >= ATTR_INTS) {
        deepen_list(attr, field);
    }
}

void object_copy(const struct schema *schema, void *to, const void *from)
{
    memcpy(to, from, schema->size);
    each_owner(schema, to, deepen);
}

void attr_copy(const struct attr *attr, void *to, const void *from)
{
    release(attr, to);
    memcpy(attr_field(attr, to), attr_field(attr, from), attr->size);
    deepen(attr, to);
}

static int compare_texts(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : !b - !a;
}

static int compare_item(const struct attr *attr, const struct vec *a, const struct vec *b, size_t i)
{
    if (attr->type == ATTR_INTS)
        return compare_ints(((int64_t *)a->items)[i], ((int64_t *)b->items)[i]);
    if (attr->type == ATTR_STRINGS)
        return compare_texts(((char **)a->items)[i], ((char **)b->items)[i]);
    size_t offset = i * attr->schema->size;
    return object_compare(attr->schema, (char *)a->items + offset, (char *)b->items + offset);
}

int attr_compare(const struct attr *attr, const void *left, const void *right)
{
    const void *a = attr_field(attr, left);
    const void *b = attr_field(attr, right);
    if (attr_is_scalar(attr))
        return compare_ints(attr_number(attr, left), attr_number(attr, right));
    switch (attr->type) {
    case ATTR_TEXT: return compare_texts(*(char *const *)a, *(char *const *)b);
    case ATTR_CHARS: return strcmp(a, b);
    case ATTR_OBJECT: return object_compare(attr->schema, a, b);
    default: break;
    }
    /* A buffer's size is where a vector's count is. */
    size_t count = ((const struct vec *)a)->count;
    int order = compare_ints((int64_t)count, (int64_t)((const struct vec *)b)->count);
    if (order == 0 && count && attr->type == ATTR_BYTES)
        return memcmp(buf_text(a), buf_text(b), count);
    for (size_t i = 0; order == 0 && i < count; i++)
        order = compare_item(attr, a, b, i);
    return order;
}

int object_compare(const struct schema *schema, const void *a, const void *b)
{
    int order = 0;
    for (size_t i = 0; order == 0 && i < schema->count; i++)
        order = attr_compare(&schema->attrs[i], a, b);
    return order;
}

void *objects_add(const struct schema *schema, void *vector)
{
    void *object = vec_insert(vector, ((struct vec *)vector)->count, schema->size);
    object_init(schema, object);
    return object;
}

static bool object_is_initial(const struct schema *schema, const void *object)
{
    ATTR_EACH (attr, schema)
        if (!attr_is_initial(attr, object))
            return false;
    return true;
}

static inline bool is_initial(const struct attr *attr, const void *object)
{
    const void *field = attr_field(attr, object);
    if (attr_is_scalar(attr))
        return attr_number(attr, object) == attr->initial;
    if (attr->type == ATTR_TEXT)
        return *(char *const *)field == NULL;
    if (attr->type == ATTR_CHARS)
        return *(const char *)field == '\0';
    /* A buffer's size is where a vector's count is. */
    return attr->type == ATTR_OBJECT ? object_is_initial(attr->schema, field)
                                     : ((const struct vec *)field)->count == 0;
}

bool attr_is_initial(const struct attr *attr, const void *object)
{
    return (attr->type == ATTR_OBJECT && object_is_blank(attr->schema, attr_field(attr, object))) ||
           is_initial(attr, object);
}

size_t object_present(const struct schema *schema, const void *object, unsigned omit,
                      const struct attr *rows[SCHEMA_LIMIT])
{
    size_t count = 0;
    const struct attr *end = schema->attrs + schema->count;
    const void *blank = schema_index(schema)->blank;
    for (const struct attr *attr = schema->attrs; attr < end; attr++) {
        if (attr->type == ATTR_OBJECT && field_is_blank(attr, object, blank))
            continue;
        if (!is_initial(attr, object) && !(attr->flags & omit))
            rows[count++] = attr;
    }
    return count;
}

const char *attr_label(const struct attr *attr)
{
    return text_or(attr->label, attr->name);
}

const struct attr *schema_find(const struct schema *schema, const char *name)
{
    ATTR_EACH (attr, schema)
        if (strcasecmp(attr->name, name) == 0 || strcasecmp(attr_label(attr), name) == 0)
            return attr;
    return NULL;
}

const struct attr *schema_find_tag(const struct schema *schema, int64_t tag)
{
    ATTR_EACH (attr, schema)
        if (attr->tag == tag)
            return attr;
    return NULL;
}

bool attr_may_set(const struct attr *attr, enum role role)
{
    return attr->setter != ROLE_NONE && role >= attr->setter;
}
