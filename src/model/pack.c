#include "model/pack.h"

#include <string.h>

#include "model/splice.h"

#define AT(field) offsetof(struct job, field)

/* Neither a count, a limit, a shape nor a rank may depend on these. Any attribute that is in none
 * of these tables is common, so one that differs from job to job must be added here. */
static const size_t own_offsets[] = {
    AT(name),       AT(depend),   AT(submitted),   AT(modified),     AT(held_at),
    AT(comment),    AT(command),  AT(script_hash), AT(context_hash), AT(submit_line),
    AT(submit_dir), AT(workdir),  AT(input_path),  AT(output_path),  AT(error_path),
    AT(stagein),    AT(stageout), AT(spellings),
};
enum { OWN_NAME, OWN_DEPEND, OWN_SUBMITTED, OWN_MODIFIED };
_Static_assert(COUNT_OF(own_offsets) == OWN_ATTRS, "OWN_ATTRS counts the table");

/* In the order of struct stamp. */
static const size_t stamp_offsets[] = {AT(id), AT(position), AT(aged_from), AT(eligible),
                                       AT(begin)};

/* A job that has any of these does more than wait. */
static const size_t busy_offsets[] = {
    AT(state), AT(run),       AT(earlier_runs), AT(array),    AT(array_indices),
    AT(claim), AT(incidents), AT(hooks),        AT(attended), AT(no_script),
};

static const size_t hold_offsets[] = {AT(holds)};

static const size_t scale_offsets[] = {AT(demand), AT(walltime)};
enum { SCALE_DEMAND, SCALE_WALLTIME };

enum part_kind { PART_COMMON, PART_HOLDS, PART_OWN, PART_STAMP, PART_SCALE, PART_BUSY };
enum { TAGS = 512 };

static struct part_of_tag {
    unsigned char kind;
    unsigned char slot;
    bool is_text;
} parts[TAGS];

/* Bits after those of the own attributes. An untouched job was submitted and last modified at its
 * `aged_from`, as most are, so it keeps neither time. */
enum { UNTOUCHED = 1 << OWN_ATTRS, DEPENDS = 2 << OWN_ATTRS };

/* The attributes that are not the model's come in two runs: `size` bytes of fields, and then for
 * each text its slot and a splice, until a slot of OWN_ATTRS. */
struct packed_job {
    uint32_t as_model; /* a bit for each own attribute, and those above */
    uint32_t size;
    char bytes[];
};

static void assign(enum part_kind kind, const size_t *offsets, size_t count)
{
    ATTR_EACH (attr, &job_schema)
        for (size_t slot = 0; slot < count; slot++)
            if (attr->offset == offsets[slot] && attr->tag < TAGS)
                parts[attr->tag] = (struct part_of_tag){(unsigned char)kind, (unsigned char)slot,
                                                        attr->type == ATTR_TEXT};
}

/* A look-up by tag, made on first use. */
static void assign_all(void)
{
    static bool is_done;
    if (is_done)
        return;
    assign(PART_OWN, own_offsets, COUNT_OF(own_offsets));
    assign(PART_STAMP, stamp_offsets, COUNT_OF(stamp_offsets));
    assign(PART_SCALE, scale_offsets, COUNT_OF(scale_offsets));
    assign(PART_BUSY, busy_offsets, COUNT_OF(busy_offsets));
    assign(PART_HOLDS, hold_offsets, COUNT_OF(hold_offsets));
    is_done = true;
}

static bool split_scale(struct pieces *pieces, const struct codec_field *fields)
{
    const struct codec_field *demand = &fields[SCALE_DEMAND];
    int64_t walltime = fields[SCALE_WALLTIME].number;
    size_t before = pieces->common.size;
    struct job holder; /* of which only the demand is used */
    object_init(&demand_schema, &holder.demand);
    bool ok = demand->size && walltime >= 0 && walltime <= MOST_SECONDS &&
              codec_decode_fields(&job_schema, &holder, demand->bytes, demand->size);
    pieces->scale = scale_take(&holder.demand, walltime);
    codec_encode(&demand_schema, &holder.demand, 0, &pieces->common);
    pieces->unit_size = pieces->common.size - before;
    object_free(&demand_schema, &holder.demand);
    return ok;
}

bool pieces_split(struct pieces *pieces, const void *record, size_t size)
{
    struct codec_field fields[SCHEMA_LIMIT];
    int64_t stamp[COUNT_OF(stamp_offsets)] = {0};
    struct codec_field scale[COUNT_OF(scale_offsets)] = {0};
    size_t count;
    assign_all();
    if (!codec_split(record, size, fields, &count))
        return false;
    *pieces = (struct pieces){.common = pieces->common, .scratch = pieces->scratch};
    char *common = buf_reserve(&pieces->common, size) - pieces->common.size;
    size_t common_size = 0;
    for (const struct codec_field *field = fields; field < fields + count; field++) {
        struct part_of_tag part = parts[field->tag < TAGS ? field->tag : 0];
        pieces->is_held |= part.kind == PART_HOLDS;
        if (part.kind == PART_BUSY)
            return false;
        if (part.kind == PART_OWN) {
            pieces->own[part.slot] = *field;
        } else if (part.kind == PART_STAMP) {
            stamp[part.slot] = field->number;
        } else if (part.kind == PART_SCALE) {
            scale[part.slot] = *field;
        } else {
            memcpy(common + common_size, field->bytes, field->size);
            common_size += field->size;
        }
    }
    buf_resize(&pieces->common, common_size);
    pieces->stamp = (struct stamp){stamp[0], stamp[1], stamp[2], stamp[3], stamp[4]};
    return split_scale(pieces, scale);
}

void pieces_free(struct pieces *pieces)
{
    buf_free(&pieces->common);
    buf_free(&pieces->scratch);
}

const struct codec_field *pieces_name(const struct pieces *pieces)
{
    return &pieces->own[OWN_NAME];
}

bool pieces_dependencies(const struct pieces *pieces, struct dependencies *depend)
{
    const struct codec_field *field = &pieces->own[OWN_DEPEND];
    struct job holder;
    if (field->size == 0)
        return true;
    object_init(&job_schema, &holder);
    bool ok = codec_decode_fields(&job_schema, &holder, field->bytes, field->size);
    *depend = holder.depend;
    return ok;
}

struct model_job pack_model(const struct pieces *pieces)
{
    struct model_job model = {NULL, (uint32_t)pieces->common.size, (uint32_t)pieces->unit_size};
    struct buf bytes = {0};
    buf_add(&bytes, pieces->common.data, pieces->common.size);
    for (size_t slot = 0; slot < OWN_ATTRS; slot++) {
        const struct codec_field *field = &pieces->own[slot];
        if (field->size)
            buf_add(&bytes, field->bytes, field->size);
        model.own_sizes[slot] = (uint32_t)field->size;
    }
    model.bytes = mem_copy(bytes.data, bytes.size);
    buf_free(&bytes);
    return model;
}

static struct codec_field model_field(const struct model_job *model, size_t slot)
{
    struct codec_field field;
    const char *known = model->bytes + model->common_size;
    for (size_t i = 0; i < slot; i++)
        known += model->own_sizes[i];
    return codec_read_field(known, model->own_sizes[slot], &field) ? field
                                                                   : (struct codec_field){0};
}

bool model_is_like(const struct model_job *model, const struct pieces *pieces)
{
    return model->common_size == pieces->common.size &&
           memcmp(model->bytes, pieces->common.data, model->common_size) == 0;
}

static uint32_t compare_with_model(const struct model_job *model, const struct pieces *pieces)
{
    const struct codec_field *own = pieces->own;
    const char *known = model->bytes + model->common_size;
    int64_t since = pieces->stamp.aged_from;
    uint32_t bits = own[OWN_DEPEND].size ? DEPENDS : 0;
    for (size_t slot = 0; slot < OWN_ATTRS; known += model->own_sizes[slot++])
        if (own[slot].size && own[slot].size == model->own_sizes[slot] &&
            memcmp(own[slot].bytes, known, own[slot].size) == 0)
            bits |= 1U << slot;
    bool is_untouched = own[OWN_SUBMITTED].number == since && own[OWN_MODIFIED].number == since;
    return bits | (is_untouched ? UNTOUCHED : 0);
}

static bool is_sound_text(const struct codec_field *field)
{
    return parts[field->tag].is_text && field->text && !memchr(field->text, '\0', field->length);
}

struct packed_job *pack_job(const struct model_job *model, struct pieces *pieces)
{
    struct packed_job head = {compare_with_model(model, pieces)};
    uint32_t known =
        head.as_model | (head.as_model & UNTOUCHED ? 1U << OWN_SUBMITTED | 1U << OWN_MODIFIED : 0);
    struct buf *bytes = &pieces->scratch;
    buf_clear(bytes);
    for (size_t slot = 0; slot < OWN_ATTRS; slot++) {
        const struct codec_field *field = &pieces->own[slot];
        if (field->size && !(known >> slot & 1) && !is_sound_text(field))
            buf_add(bytes, field->bytes, field->size);
    }
    head.size = (uint32_t)bytes->size;
    for (size_t slot = 0; slot < OWN_ATTRS; slot++) {
        if (known >> slot & 1 || !is_sound_text(&pieces->own[slot]))
            continue;
        struct codec_field like = model_field(model, slot);
        buf_add_char(bytes, (char)slot);
        splice_make(&like, &pieces->own[slot], bytes);
    }
    buf_add_char(bytes, OWN_ATTRS);
    struct packed_job *packed = mem_resize(NULL, 1, sizeof head + bytes->size);
    *packed = head;
    memcpy(packed->bytes, bytes->data, bytes->size);
    return packed;
}

/* `at` is at its slot. */
static char *unpack_text(const struct model_job *model, const char *at)
{
    struct codec_field like = model_field(model, (size_t)*at);
    return splice_apply(&like, at + 1);
}

void stamp_apply(const struct stamp *stamp, struct job *job)
{
    job->id = stamp->id;
    job->position = stamp->position;
    job->aged_from = stamp->aged_from;
    job->eligible = stamp->eligible;
    job->begin = stamp->begin;
}

bool unpack_job(const struct model_job *model, const struct packed_job *packed,
                const struct stamp *stamp, const struct scale *scale, struct job *job)
{
    const char *known = model->bytes + model->common_size;
    size_t plain_size = model->common_size - model->unit_size;
    struct error ignored;
    object_init(&job_schema, job);
    stamp_apply(stamp, job);
    bool ok = codec_decode_fields(&job_schema, job, model->bytes, plain_size);
    ok &= codec_decode(&demand_schema, &job->demand, model->bytes + plain_size, model->unit_size,
                       &ignored);
    scale_apply(scale, job);
    if (packed->as_model & UNTOUCHED)
        job->submitted = job->modified = stamp->aged_from;
    for (size_t slot = 0; slot < OWN_ATTRS; known += model->own_sizes[slot++])
        if (packed->as_model >> slot & 1)
            ok &= codec_decode_fields(&job_schema, job, known, model->own_sizes[slot]);
    for (const char *at = packed->bytes + packed->size; *at != OWN_ATTRS;
         at += 1 + splice_size(at + 1))
        *(char **)((char *)job + own_offsets[(size_t)*at]) = unpack_text(model, at);
    return codec_decode_fields(&job_schema, job, packed->bytes, packed->size) && ok;
}

/* It has the first slot, so its splice would be the first. */
bool unpack_name_if_free(const struct model_job *model, const struct packed_job *packed,
                         char **name)
{
    const char *first = packed->bytes + packed->size;
    struct codec_field like = model_field(model, OWN_NAME);
    if (packed->as_model & DEPENDS)
        return false;
    if (packed->as_model >> OWN_NAME & 1)
        *name = like.text ? mem_copy(like.text, like.length) : NULL;
    else
        *name = *first == OWN_NAME ? unpack_text(model, first) : NULL;
    return true;
}

uint64_t bytes_hash(const char *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, bytes + at, sizeof word);
        else
            memcpy(&word, bytes + at, size - at);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return hash;
}
