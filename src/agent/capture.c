#include "agent/capture.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"

/* As much as a job can make its pipe hold. */
#define READ_SIZE ((size_t)MIB)

/* A script can open /dev/stdout only if the pipe is its owner's. */
bool capture_open(struct capture *capture, const struct identity *owner, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL_ERRNO(err, "cannot make a pipe");
    capture->read_end = ends[0];
    capture->write_end = ends[1];
    return (fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 &&
            (geteuid() != 0 || fchown(ends[1], (uid_t)owner->uid, (gid_t)owner->gid) == 0)) ||
           FAIL_ERRNO(err, "cannot prepare a pipe for the job's output");
}

void capture_read(struct capture *capture)
{
    struct buf *text = &capture->text;
    if (capture->read_end < 0)
        return;
    ssize_t size = read(capture->read_end, buf_reserve(text, READ_SIZE), READ_SIZE);
    buf_resize(text, text->size + (size_t)MAX_OF(size, 0));
    if (text->size > CAPTURE_LIMIT)
        buf_drop_front(text, text->size - CAPTURE_LIMIT);
}

char *capture_take(struct capture *capture)
{
    struct buf *text = &capture->text;
    if (text->size > CAPTURE_LIMIT)
        buf_drop_front(text, text->size - CAPTURE_LIMIT);
    for (size_t i = 0; i < text->size; i++)
        if (!text->data[i])
            text->data[i] = '?';
    return buf_take(text);
}
