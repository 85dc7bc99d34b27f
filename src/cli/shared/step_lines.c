#include "cli/shared/step_lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void close_line(struct step_lines *lines, struct buf *out)
{
    if (lines->is_open)
        buf_add_char(out, '\n');
    lines->is_open = false;
}

static int label_width(const struct step_lines *lines)
{
    int width = 1;
    for (int64_t last = lines->tasks - 1; last >= 10; last /= 10)
        width++;
    return width;
}

/* Without labels, no byte is added or changed. */
static void pass_on(struct step_lines *lines, int64_t task, const char *bytes, size_t size,
                    struct buf *out)
{
    if (!size)
        return;
    if (!lines->label) {
        buf_add(out, bytes, size);
        return;
    }
    struct buf label = {0};
    buf_printf(&label, "%*" PRId64 ": ", label_width(lines), task);
    if (lines->open_task != task)
        close_line(lines, out);
    lines->open_task = task;
    for (const char *end = bytes + size; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        const char *next = newline ? newline + 1 : end;
        buf_add(out, label.data, lines->is_open ? 0 : label.size);
        buf_add(out, bytes, (size_t)(next - bytes));
        lines->is_open = !newline;
        bytes = next;
    }
    buf_free(&label);
}

static void flush(struct step_lines *lines, int64_t task, struct buf *out)
{
    if (!lines->held)
        return;
    struct buf *held = &lines->held[task];
    pass_on(lines, task, held->data, held->size, out);
    lines->held_bytes -= held->size;
    buf_free(held);
}

void step_lines_add(struct step_lines *lines, int64_t task, const char *bytes, size_t size,
                    struct buf *out)
{
    const char *newline = size ? memrchr(bytes, '\n', size) : NULL;
    size_t whole = newline ? (size_t)(newline - bytes) + 1 : 0;
    /* A lone task's prompt shows at once, but a label must not be parted from its line. */
    if (lines->eager || (lines->tasks == 1 && !lines->label))
        whole = size;
    if (whole) {
        flush(lines, task, out);
        pass_on(lines, task, bytes, whole, out);
    }
    if (whole == size)
        return;
    if (!lines->held)
        lines->held = mem_alloc((size_t)lines->tasks, sizeof *lines->held);
    buf_add(&lines->held[task], bytes + whole, size - whole);
    lines->held_bytes += size - whole;
    if (lines->held[task].size > LONGEST_HELD_LINE || lines->held_bytes > MOST_HELD_BYTES)
        flush(lines, task, out);
}

void step_lines_finish(struct step_lines *lines, struct buf *out)
{
    for (int64_t task = 0; lines->held_bytes && task < lines->tasks; task++)
        flush(lines, task, out);
    close_line(lines, out);
    free(lines->held);
    lines->held = NULL;
}
