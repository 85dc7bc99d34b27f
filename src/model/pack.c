#include "model/pack.h"

#include <string.h>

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
} parts[TAGS];

/* It was submitted and last modified at its `aged_from`, as most are, so it keeps neither time. */
enum { UNTOUCHED = 1 << OWN_ATTRS };

struct packed_job {
    uint32_t as_model; /* a bit for each own attribute, and UNTOUCHED */
    uint32_t size;
    char bytes[]; /* the others */
};

static void assign(enum part_kind kind, const size_t *offsets, size_t count)
{
    ATTR_EACH (attr, &job_schema)
        for (size_t slot = 0; slot < count; slot++)
            if (attr->offset == offsets[slot] && attr->tag < TAGS)
                parts[attr->tag] = (struct part_of_tag){(unsigned char)kind, (unsigned char)slot};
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
    *pieces = (struct pieces){.common = pieces->common};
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

/* Those that have no bit in `skipped`. With a NULL `out`, it only measures them. */
static size_t copy_own(const struct pieces *pieces, uint32_t skipped, char *out)
{
    size_t size = 0;
    for (size_t slot = 0; slot < OWN_ATTRS; slot++) {
        const struct codec_field *field = &pieces->own[slot];
        if (field->size == 0 || skipped >> slot & 1)
            continue;
        if (out)
            memcpy(out + size, field->bytes, field->size);
        size += field->size;
    }
    return size;
}

struct model_job pack_model(const struct pieces *pieces)
{
    size_t common_size = pieces->common.size;
    struct model_job model = {mem_alloc(1, common_size + copy_own(pieces, 0, NULL)),
                              (uint32_t)common_size, (uint32_t)pieces->unit_size};
    memcpy(model.bytes, pieces->common.data, common_size);
    copy_own(pieces, 0, model.bytes + common_size);
    for (size_t slot = 0; slot < OWN_ATTRS; slot++)
        model.own_sizes[slot] = (uint32_t)pieces->own[slot].size;
    return model;
}

bool model_is_like(const struct model_job *model, const struct pieces *pieces)
{
    return model->common_size == pieces->common.size &&
           memcmp(model->bytes, pieces->common.data, model->common_size) == 0;
}

struct packed_job *pack_job(const struct model_job *model, const struct pieces *pieces)
{
    const char *known = model->bytes + model->common_size;
    uint32_t as_model = 0;
    for (size_t slot = 0; slot < OWN_ATTRS; known += model->own_sizes[slot++]) {
        const struct codec_field *field = &pieces->own[slot];
        if (field->size && field->size == model->own_sizes[slot] &&
            memcmp(field->bytes, known, field->size) == 0)
            as_model |= 1U << slot;
    }
    int64_t since = pieces->stamp.aged_from;
    bool is_untouched =
        pieces->own[OWN_SUBMITTED].number == since && pieces->own[OWN_MODIFIED].number == since;
    uint32_t skipped = as_model | (is_untouched ? 1U << OWN_SUBMITTED | 1U << OWN_MODIFIED : 0);
    size_t size = copy_own(pieces, skipped, NULL);
    struct packed_job *packed = mem_resize(NULL, 1, sizeof *packed + size);
    *packed = (struct packed_job){as_model | (is_untouched ? UNTOUCHED : 0), (uint32_t)size};
    copy_own(pieces, skipped, packed->bytes);
    return packed;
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
    return codec_decode_fields(&job_schema, job, packed->bytes, packed->size) && ok;
}

static bool is_own(const struct codec_field *field, size_t slot)
{
    return field->tag < TAGS && parts[field->tag].kind == PART_OWN &&
           parts[field->tag].slot == slot;
}

/* They are the first two slots, so they lead whichever bytes they are in. */
bool unpack_name_if_free(const struct model_job *model, const struct packed_job *packed,
                         char **name)
{
    struct codec_field first;
    struct codec_field second = {0};
    if (codec_read_field(packed->bytes, packed->size, &first))
        codec_read_field(packed->bytes + first.size, packed->size - first.size, &second);
    if (packed->as_model >> OWN_DEPEND & 1 || is_own(&first, OWN_DEPEND) ||
        is_own(&second, OWN_DEPEND))
        return false;
    if (packed->as_model >> OWN_NAME & 1)
        codec_read_field(model->bytes + model->common_size, model->own_sizes[OWN_NAME], &first);
    *name = is_own(&first, OWN_NAME) && first.text ? mem_copy(first.text, first.length) : NULL;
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
