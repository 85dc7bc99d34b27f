/* What arrives on a socket. */

#include <string.h>

#include "cli/shared/pmi_hub.h"
#include "model/codec.h"
#include "model/pack.h"
#include "mpi/pmi1.h"
#include "mpi/pmi1_line.h"
#include "targets.h"
#include "values/set.h"
#include "wire/frame.h"
#include "wire/stream.h"

/* What can be read is written in a form that reads back the same. */
static void check_frame(const struct frame *frame, const struct schema *schema)
{
    void *first = mem_alloc(1, schema->size);
    void *second = mem_alloc(1, schema->size);
    struct buf bytes = {0};
    struct frame again;
    struct error err;
    if (frame_decode(frame, frame->type, first, &err)) {
        frame_encode(frame->type, first, &bytes);
        REQUIRE(frame_scan(bytes.data, bytes.size, &again) == FRAME_WHOLE);
        REQUIRE(frame_decode(&again, frame->type, second, &err));
        REQUIRE(object_compare(schema, first, second) == 0);
        object_free(schema, second);
    }
    object_free(schema, first);
    buf_free(&bytes);
    free(first);
    free(second);
}

/* A restart takes waiting jobs apart without decoding them. */
static void read_record(const struct buf *input)
{
    struct pieces pieces = {0};
    struct job job;
    if (pieces_split(&pieces, input->data, input->size)) {
        struct model_job model = pack_model(&pieces);
        struct packed_job *packed = pack_job(&model, &pieces);
        unpack_job(&model, packed, &pieces.stamp, &pieces.scale, &job);
        object_free(&job_schema, &job);
        free(packed);
        free(model.bytes);
    }
    pieces_free(&pieces);
}

static void read_values(const struct buf *input)
{
    struct value_set set = {0};
    struct error err;
    value_set_unpack(input, &set, &err);
    object_free(&value_set_schema, &set);
}

/* Frames of a step's stream, one after another, and the messages that they add up to. */
static void read_stream(const char *bytes, size_t size)
{
    struct stream stream;
    struct buf answers = {0};
    struct frame frame;
    stream_init(&stream, (struct stream_address){0}, 1);
    stream_reconnect(&stream);
    stream_put_data(&stream, MESSAGE_OUTPUT, 0, "output", strlen("output"));
    for (size_t at = 0; frame_scan(bytes + at, size - at, &frame) == FRAME_WHOLE;
         at += FRAME_HEADER + frame.size) {
        struct stream_frame heard;
        struct message message;
        struct error err;
        stream_speak(&stream, (int64_t)at, &answers);
        if (frame_decode(&frame, FRAME_STREAM, &heard, &err))
            stream_hear(&stream, &heard);
        object_free(&stream_frame_schema, &heard);
        for (enum lane lane = LANE_DATA; lane <= LANE_PMI; lane++)
            while (stream_take(&stream, lane, &message))
                object_free(&message_schema, &message);
    }
    stream_speak(&stream, (int64_t)size, &answers);
    stream_free(&stream);
    buf_free(&answers);
}

/* Both as a stream, and as a type and a body, since a fuzzer seldom gets a size right. */
void fuzz_wire(const struct buf *input)
{
    struct frame frame;
    if (frame_scan(input->data, input->size, &frame) == FRAME_WHOLE)
        check_frame(&frame, frame_schema(frame.type));
    read_record(input);
    read_values(input);
    read_stream(input->data, input->size);
    if (input->size == 0)
        return;
    const char header[FRAME_HEADER] = {[FRAME_HEADER - 1] = input->data[0]};
    if (frame_scan(header, sizeof header, &frame) == FRAME_WHOLE)
        check_frame(&(struct frame){frame.type, input->data + 1, input->size - 1},
                    frame_schema(frame.type));
}

/* Each half of the input comes from one of two nodes. */
static void serve_nodes(const struct buf *input)
{
    struct pmi_hub *hub = pmi_hub_new(2, 4);
    size_t half = input->size / 2;
    const char *bytes;
    pmi_hub_hear(hub, 0, input->data, half);
    pmi_hub_hear(hub, 1, input->data + half, input->size - half);
    pmi_hub_task_ended(hub, 0, 0);
    for (size_t node = 0; node < 2; node++)
        for (size_t size; (size = pmi_hub_output(hub, node, &bytes));)
            pmi_hub_sent(hub, node, size);
    pmi_hub_free(hub);
}

/* Two ranks say the same. What their broker tells the hub comes back, as a fence's data does. */
static void serve_ranks(const struct buf *input)
{
    struct pmi_plan plan = {(char *)"a", {(char *[]){(char *)"node"}, 1}, {(int64_t[2]){0}, 2}};
    struct pmi_message message;
    struct buf to_hub = {0};
    struct pmi1 broker;
    pmi1_init(&broker, &plan, &to_hub);
    VEC_EACH (client, &broker.clients) {
        buf_add(&client->in, input->data, input->size);
        pmi1_serve(&broker, client);
    }
    for (size_t at = 0; pmi_scan(buf_text(&to_hub) + at, to_hub.size - at, &message) == PMI_WHOLE;
         at += PMI_HEADER + message.size) {
        char *data = mem_copy(message.data, message.size);
        message.data = data;
        if (message.subject == PMI1_SUBJECT)
            pmi1_hear_hub(&broker, &message);
        free(data);
    }
    pmi1_hear_hub(&broker, &(struct pmi_message){PMI_FENCE, .data = input->data, input->size});
    pmi1_free(&broker);
    buf_free(&to_hub);
}

void fuzz_pmi(const struct buf *input)
{
    static struct pmi1_line line;
    struct pmi_message message;
    if (pmi1_line_scan(input->data, input->size, &line) == PMI_WHOLE) {
        REQUIRE(line.size <= input->size && line.count <= PMI1_WORD_LIMIT);
        for (size_t i = 0; i < line.count; i++)
            REQUIRE(pmi1_line_get(&line, line.words[i].name));
    }
    if (pmi_scan(input->data, input->size, &message) == PMI_WHOLE) {
        struct buf bytes = {0};
        pmi_encode(&message, &bytes);
        REQUIRE(bytes.size <= input->size && memcmp(bytes.data, input->data, bytes.size) == 0);
        buf_free(&bytes);
    }
    serve_nodes(input);
    serve_ranks(input);
}
