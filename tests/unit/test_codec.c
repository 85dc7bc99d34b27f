#include <msgpack.h>
#include <stdlib.h>
#include <string.h>

#include "../random.h"
#include "core/core.h"
#include "model/codec.h"
#include "model/value.h"
#include "unit.h"

static const struct schema *const roots[] = {
    &request_schema, &reply_schema, &order_schema, &report_schema, &context_schema,
};

static void check_table(const struct schema *schema)
{
    assert_in_range(schema->count, 1, SCHEMA_LIMIT);
    ATTR_EACH (attr, schema) {
        for (const struct attr *other = schema->attrs; other < attr; other++) {
            assert_int_not_equal(other->tag, attr->tag);
            assert_int_not_equal(other->offset, attr->offset);
        }
        assert_int_equal(attr->words != NULL, attr->type == ATTR_ENUM || attr->type == ATTR_FLAGS);
        assert_int_equal(attr->schema != NULL, attr->type >= ATTR_OBJECT);
        if (attr->schema && attr->type == ATTR_OBJECT)
            assert_int_equal(attr->schema->size, attr->size);
        if (attr->schema)
            check_table(attr->schema);
    }
}

static void every_table_is_well_formed(void **state)
{
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        check_table(roots[i]);
}

static void fill(const struct schema *schema, void *object, uint64_t *random)
{
    ATTR_EACH (attr, schema) {
        void *field = attr_field(attr, object);
        if (random_one_in(random, 3))
            continue;
        if (attr_is_scalar(attr))
            attr_set_number(attr, object, random_below(random, 3));
        else if (attr->type == ATTR_TEXT)
            text_set(field, random_one_in(random, 2) ? "" : "a\n\xff");
        else if (attr->type == ATTR_BYTES)
            buf_add(field, "\0\1", 2);
        else if (attr->type == ATTR_INTS)
            *VEC_ADD((struct ints *)field) = INT64_MIN;
        else if (attr->type == ATTR_STRINGS)
            strings_split(field, "a,,b", ",");
        else if (attr->schema)
            fill(attr->schema, attr->type == ATTR_OBJECT ? field : objects_add(attr->schema, field),
                 random);
    }
}

static void copies_and_round_trips_lose_nothing(void **state)
{
    uint64_t random = 1;
    for (int round = 0; round < 500; round++) {
        const struct schema *schema = roots[round % COUNT_OF(roots)];
        void *objects[3];
        struct buf bytes[3] = {{0}};
        struct error err;
        for (size_t i = 0; i < 3; i++)
            object_init(schema, objects[i] = mem_alloc(1, schema->size));
        fill(schema, objects[0], &random);
        codec_encode(schema, objects[0], 0, &bytes[0]);
        msgpack_unpacked tree = {0};
        assert_int_equal(msgpack_unpack_next(&tree, bytes[0].data, bytes[0].size, NULL),
                         MSGPACK_UNPACK_SUCCESS);
        msgpack_unpacked_destroy(&tree);
        assert_true(codec_decode(schema, objects[1], bytes[0].data, bytes[0].size, &err));
        object_copy(schema, objects[2], objects[1]);
        for (size_t i = 3; i-- > 0;) {
            if (i)
                codec_encode(schema, objects[i], 0, &bytes[i]);
            assert_int_equal(bytes[i].size, bytes[0].size);
            assert_memory_equal(bytes[i].data, bytes[0].data, bytes[0].size);
            object_free(schema, objects[i]);
            free(objects[i]);
            buf_free(&bytes[i]);
        }
    }
}

static void fields_can_be_split_and_read_in_any_order(void **state)
{
    uint64_t random = 3;
    for (int round = 0; round < 100; round++) {
        struct job jobs[2];
        struct buf bytes = {0};
        struct codec_field fields[SCHEMA_LIMIT];
        size_t count;
        object_init(&job_schema, &jobs[0]);
        object_init(&job_schema, &jobs[1]);
        fill(&job_schema, &jobs[0], &random);
        jobs[0].id = 70000 + round;
        text_set(&jobs[0].name, "solver");
        codec_encode(&job_schema, &jobs[0], 0, &bytes);
        assert_false(codec_split(bytes.data, bytes.size - 1, fields, &count));
        assert_true(codec_split(bytes.data, bytes.size, fields, &count));
        assert_int_equal(fields[0].number, jobs[0].id);
        assert_memory_equal(fields[1].text, "solver", fields[1].length);
        while (count--)
            assert_true(codec_decode_fields(&job_schema, &jobs[1], fields[count].bytes,
                                            fields[count].size));
        assert_int_equal(object_compare(&job_schema, &jobs[0], &jobs[1]), 0);
        object_free(&job_schema, &jobs[0]);
        object_free(&job_schema, &jobs[1]);
        buf_free(&bytes);
    }
}

static void unknown_tags_are_skipped(void **state)
{
    /* {99: [1], 1: 7} */
    static const char bytes[] = "\x82\x63\x91\x01\x01\x07";
    struct job job;
    struct error err;
    object_init(&job_schema, &job);
    assert_true(codec_decode(&job_schema, &job, bytes, sizeof bytes - 1, &err));
    assert_int_equal(job.id, 7);
    assert_true(job.rerunnable);
}

static void pack_every_format(msgpack_packer *packer)
{
    static const char filler[70000];
    static const size_t sizes[] = {0, 1, 2, 4, 8, 15, 16, 31, 32, 255, 256, sizeof filler};
    msgpack_pack_array(packer, 4 + 5 * COUNT_OF(sizes));
    msgpack_pack_nil(packer);
    msgpack_pack_true(packer);
    msgpack_pack_float(packer, 1);
    msgpack_pack_double(packer, 1);
    for (const size_t *size = sizes; size < sizes + COUNT_OF(sizes); size++) {
        msgpack_pack_str_with_body(packer, filler, *size);
        msgpack_pack_bin_with_body(packer, filler, *size);
        msgpack_pack_ext_with_body(packer, filler, *size, 1);
        msgpack_pack_array(packer, *size);
        for (size_t i = 0; i < *size; i++)
            msgpack_pack_int64(packer, -(int64_t)i);
        msgpack_pack_map(packer, *size);
        for (size_t i = 0; i < 2 * *size; i++)
            msgpack_pack_uint64(packer, i);
    }
}

static void we_agree_with_the_messagepack_library(void **state)
{
    for (int bit = 0; bit < 63; bit++) {
        int64_t power = INT64_C(1) << bit;
        const int64_t numbers[] = {power, power - 1, -power, -power - 1, INT64_MIN, INT64_MAX};
        struct request request;
        struct error err;
        msgpack_sbuffer bytes = {0};
        msgpack_packer packer;
        msgpack_packer_init(&packer, &bytes, msgpack_sbuffer_write);
        msgpack_pack_map(&packer, bit ? 1 : 2);
        if (bit == 0) {
            msgpack_pack_int(&packer, 9999);
            pack_every_format(&packer);
        }
        const struct attr *row = schema_find(&request_schema, "filter");
        msgpack_pack_unsigned_int(&packer, row->tag);
        msgpack_pack_map(&packer, 1);
        msgpack_pack_unsigned_int(&packer, schema_find(row->schema, "uids")->tag);
        msgpack_pack_array(&packer, COUNT_OF(numbers));
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            msgpack_pack_int64(&packer, numbers[i]);
        object_init(&request_schema, &request);
        assert_true(codec_decode(&request_schema, &request, bytes.data, bytes.size, &err));
        assert_int_equal(request.filter.uids.count, COUNT_OF(numbers));
        assert_memory_equal(request.filter.uids.items, numbers, sizeof numbers);
        struct buf ours = {0};
        codec_encode(&request_schema, &request, 0, &ours);
        assert_memory_equal(ours.data + 1, bytes.data + bytes.size - (ours.size - 1),
                            ours.size - 1);
        buf_free(&ours);
        object_free(&request_schema, &request);
        assert_false(codec_decode(&request_schema, &request, bytes.data, bytes.size - 1, &err));
        object_free(&request_schema, &request);
        msgpack_sbuffer_destroy(&bytes);
    }
}

static void damaged_messages_are_refused_or_harmless(void **state)
{
    uint64_t random = 2;
    int refused = 0;
    for (int round = 0; round < 3000; round++) {
        struct request request;
        struct buf bytes = {0};
        struct error err;
        object_init(&request_schema, &request);
        fill(&request_schema, &request, &random);
        codec_encode(&request_schema, &request, 0, &bytes);
        object_free(&request_schema, &request);
        bytes.data[random_below(&random, (int64_t)bytes.size)] = (char)random_below(&random, 256);
        refused += !codec_decode(&request_schema, &request, bytes.data, bytes.size, &err) ||
                   !object_check(&request_schema, &request, &err);
        object_free(&request_schema, &request);
        buf_free(&bytes);
    }
    assert_in_range(refused, 1000, 3000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_table_is_well_formed),
        cmocka_unit_test(copies_and_round_trips_lose_nothing),
        cmocka_unit_test(fields_can_be_split_and_read_in_any_order),
        cmocka_unit_test(unknown_tags_are_skipped),
        cmocka_unit_test(we_agree_with_the_messagepack_library),
        cmocka_unit_test(damaged_messages_are_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
