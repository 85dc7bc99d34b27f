#include "hooks/parcel.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* One byte, with room for one descriptor. */
struct envelope {
    struct msghdr message;
    struct iovec part;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void envelope_init(struct envelope *envelope)
{
    *envelope = (struct envelope){.part = {&envelope->byte, 1}};
    envelope->message = (struct msghdr){.msg_iov = &envelope->part,
                                        .msg_iovlen = 1,
                                        .msg_control = envelope->control,
                                        .msg_controllen = sizeof envelope->control};
}

int parcel_make(const void *bytes, size_t size)
{
    int file = memfd_create("hook", MFD_CLOEXEC);
    if (file < 0 || size == 0 || (fd_write_all(file, bytes, size) && lseek(file, 0, SEEK_SET) == 0))
        return file;
    close(file);
    return -1;
}

size_t parcel_size(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
}

bool parcel_read(int file, size_t limit, struct buf *out)
{
    size_t size = parcel_size(file);
    for (size_t at = size - MIN_OF(size, limit); at < size;) {
        ssize_t got = pread(file, buf_reserve(out, size - at), size - at, (off_t)at);
        if (got <= 0)
            return false;
        buf_resize(out, out->size + (size_t)got);
        at += (size_t)got;
    }
    return true;
}

bool parcel_send(int socket, const struct buf *bytes)
{
    int file = parcel_make(bytes->data, bytes->size);
    if (file < 0)
        return false;
    struct envelope envelope;
    envelope_init(&envelope);
    struct cmsghdr *header = CMSG_FIRSTHDR(&envelope.message);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &file, sizeof file);
    bool sent = sendmsg(socket, &envelope.message, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
    close(file);
    return sent;
}

bool parcel_receive(int socket, struct buf *bytes)
{
    struct envelope envelope;
    int file;
    envelope_init(&envelope);
    if (recvmsg(socket, &envelope.message, MSG_CMSG_CLOEXEC) != 1)
        return false;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&envelope.message);
    if (!header || header->cmsg_type != SCM_RIGHTS)
        return false;
    memcpy(&file, CMSG_DATA(header), sizeof file);
    bool whole = parcel_read(file, SIZE_MAX, bytes);
    close(file);
    return whole;
}
