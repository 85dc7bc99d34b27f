/* Attribute tables. A schema describes a struct field by field, and everything that handles fields
 * in general works from it: defaults, copying, parsing, permissions, the wire, the store, listings
 * and JSON. To add an attribute, add a field and a row. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/text.h"

/* For a number whose zero means something. */
#define UNSET INT64_C(-1)

/* What a caller is to an object. Each role may do what those before it may. */
enum role { ROLE_NONE, ROLE_OWNER, ROLE_OPERATOR, ROLE_MANAGER };

enum attr_type {
    ATTR_BOOL,
    ATTR_INT,       /* int64_t, as are the next three */
    ATTR_SIZE,      /* bytes */
    ATTR_DURATION,  /* seconds */
    ATTR_TIME,      /* seconds since 1970; 0 is never */
    ATTR_ENUM,      /* an enum, whose values `words` names */
    ATTR_FLAGS,     /* unsigned, whose bits `words` names */
    ATTR_TEXT,      /* char *, owned */
    ATTR_CHARS,     /* char[] */
    ATTR_BYTES,     /* struct buf */
    ATTR_INTS,      /* struct ints */
    ATTR_STRINGS,   /* struct strings */
    ATTR_OBJECT,    /* a struct that `schema` describes */
    ATTR_OBJECTS,   /* a vector of them */
    ATTR_RESOURCES, /* struct resources: objects that are named as ATTRIBUTE.RESOURCE */
};

enum attr_flag {
    ATTR_PRIVATE = 1 << 0,      /* hidden from other users */
    ATTR_DERIVED = 1 << 1,      /* worked out while the server runs; sent but never stored */
    ATTR_SUBMIT_ONLY = 1 << 2,  /* fixed once the job is accepted */
    ATTR_BEFORE_START = 1 << 3, /* fixed while the job runs */
    ATTR_ALWAYS_SHOWN = 1 << 4, /* listed even when it is empty */
    ATTR_LETTERS = 1 << 5,      /* flags that are written as letters, with no commas */
};

/* Kept small: every command relocates all the rows as it starts, a page fault for each 4 KB. */
struct attr {
    uint16_t tag; /* its name on the wire and in the store: never changed, never reused */
    uint16_t offset;
    uint16_t size;
    uint8_t flags;
    uint8_t levels; /* which resources a list of them takes: enum resource_level */
    enum attr_type type;
    enum role setter; /* the least role that may set it; with ROLE_NONE only the server does */
    const char *name;
    const char *label; /* its name in PBS listings, where that differs */
    int64_t initial;   /* the default of a number, enum or boolean */
    int64_t min, max;  /* a number's range, or a text's longest size; with no max, 0 or more */
    const char *const *words; /* ends in NULL */
    const struct schema *schema;
};

enum {
    SCHEMA_LIMIT = 128, /* rows in one table */
    INDEXED_TAGS = 256, /* higher ones are searched for */
};

/* What is worked out from a table on first use, so that no one walks all its rows again. */
struct schema_index {
    uint8_t row_of_tag[INDEXED_TAGS]; /* plus one; 0: none */
    uint8_t owners[SCHEMA_LIMIT];     /* the rows whose fields can own memory */
    size_t owner_count;
    /* An object with every default. Most of a message is at its defaults, and one comparison with
     * this is far quicker than a walk over the rows. */
    max_align_t blank[];
};

struct schema {
    const char *name;
    size_t size;
    const struct attr *attrs;
    size_t count;
    struct schema_index **index; /* on the heap, where a short command's few share their pages */
};

/* Opens a row: {ATTR(struct job, 7, name, TEXT), .setter = ROLE_OWNER}. A field of the wrong C type
 * does not compile. */
// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression)
#define ATTR(owner, number, field, kind) ATTR_AT(owner, number, #field, field, kind)
#define ATTR_AT(owner, number, text, field, kind) \
    .tag = (number), .name = (text), .type = ATTR_##kind, .offset = offsetof(owner, field), \
    .size = sizeof ATTR_IS_##kind(((owner *)0)->field)
#define ATTR_OF_TYPE(field, type) _Generic(&(field), type * : (field))
// NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression)
#define ATTR_IS_BOOL(field) ATTR_OF_TYPE(field, bool)
#define ATTR_IS_INT(field) ATTR_OF_TYPE(field, int64_t)
#define ATTR_IS_SIZE ATTR_IS_INT
#define ATTR_IS_DURATION ATTR_IS_INT
#define ATTR_IS_TIME ATTR_IS_INT
#define ATTR_IS_ENUM(field) ATTR_OF_TYPE(field, unsigned)
#define ATTR_IS_FLAGS ATTR_IS_ENUM
#define ATTR_IS_TEXT(field) ATTR_OF_TYPE(field, char *)
#define ATTR_IS_CHARS(field) (field)
#define ATTR_IS_BYTES(field) ATTR_OF_TYPE(field, struct buf)
#define ATTR_IS_INTS(field) ATTR_OF_TYPE(field, struct ints)
#define ATTR_IS_STRINGS(field) ATTR_OF_TYPE(field, struct strings)
#define ATTR_IS_OBJECT(field) (field)
#define ATTR_IS_OBJECTS(field) (field)
#define ATTR_IS_RESOURCES(field) ATTR_OF_TYPE(field, struct resources)

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SCHEMA(noun, type, rows) \
    {noun, sizeof(type), rows, COUNT_OF(rows), (struct schema_index *[1]){0}}
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
#define ATTR_EACH(row, of) \
    for (const struct attr *(row) = (of)->attrs; (row) < (of)->attrs + (of)->count; (row)++)

/* Every described struct starts with object_init(), since not all defaults are zero. */
void object_init(const struct schema *schema, void *object);
/* Frees what the object owns, and leaves it as object_init() does. */
void object_free(const struct schema *schema, void *object);
/* If so, it owns nothing. It can be false of an object that has been emptied. */
bool object_is_blank(const struct schema *schema, const void *object);
/* Lists the rows that are not at their defaults and have none of the flags in `omit`, and returns
 * how many there are. */
size_t object_present(const struct schema *schema, const void *object, unsigned omit,
                      const struct attr *rows[SCHEMA_LIMIT]);
/* A deep copy into uninitialised memory. */
void object_copy(const struct schema *schema, void *to, const void *from);
/* Some total order, in which objects with the same contents are equal. */
int object_compare(const struct schema *schema, const void *a, const void *b);
/* Appends an initialised object to a vector of them. */
__attribute__((returns_nonnull)) void *objects_add(const struct schema *schema, void *vector);

const struct schema_index *schema_make_index(const struct schema *schema);

static inline const struct schema_index *schema_index(const struct schema *schema)
{
    const struct schema_index *index = __atomic_load_n(schema->index, __ATOMIC_ACQUIRE);
    return index ? index : schema_make_index(schema);
}

const struct attr *schema_find_tag(const struct schema *schema, int64_t tag);
/* By name or label, in any case. */
const struct attr *schema_find(const struct schema *schema, const char *name);
const char *attr_label(const struct attr *attr);

static inline void *attr_field(const struct attr *attr, const void *object)
{
    return (char *)object + attr->offset;
}

/* Whether it is a boolean, number, enum or flags, which attr_number() reads alike. */
static inline bool attr_is_scalar(const struct attr *attr)
{
    return attr->type <= ATTR_FLAGS;
}

static inline int64_t attr_number(const struct attr *attr, const void *object)
{
    const void *field = attr_field(attr, object);
    if (attr->size == sizeof(int64_t))
        return *(const int64_t *)field;
    return attr->type == ATTR_BOOL ? *(const bool *)field : *(const unsigned *)field;
}

static inline void attr_set_number(const struct attr *attr, void *object, int64_t number)
{
    void *field = attr_field(attr, object);
    if (attr->size == sizeof(int64_t))
        *(int64_t *)field = number;
    else if (attr->type == ATTR_BOOL)
        *(bool *)field = number != 0;
    else
        *(unsigned *)field = (unsigned)number;
}

/* Of a list's items. */
size_t attr_item_size(const struct attr *attr);
bool attr_is_initial(const struct attr *attr, const void *object);
/* Sets the default without freeing, as for a shallow copy. */
void attr_init(const struct attr *attr, void *object);
void attr_reset(const struct attr *attr, void *object);
void attr_copy(const struct attr *attr, void *to, const void *from);
int attr_compare(const struct attr *attr, const void *left, const void *right);
bool attr_may_set(const struct attr *attr, enum role role);
