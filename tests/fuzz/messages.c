/* What arrives on a socket. */

#include <string.h>

#include "mpi/pmi1_line.h"
#include "targets.h"
#include "wire/frame.h"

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

/* Both as a stream, and as a type and a body, since a fuzzer seldom gets a size right. */
void fuzz_wire(const struct buf *input)
{
    struct frame frame;
    if (frame_scan(input->data, input->size, &frame) == FRAME_WHOLE)
        check_frame(&frame, frame_schema(frame.type));
    if (input->size == 0)
        return;
    const char header[FRAME_HEADER] = {[FRAME_HEADER - 1] = input->data[0]};
    if (frame_scan(header, sizeof header, &frame) == FRAME_WHOLE)
        check_frame(&(struct frame){frame.type, input->data + 1, input->size - 1},
                    frame_schema(frame.type));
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
}
