#include "hooks/parcel.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* A socket that is empty takes so much whole. Anything larger goes in a file. */
enum { MOST_ENCLOSED = 16384 };

/* A size and that many bytes, or else a size of 0 and a descriptor. */
struct envelope {
    struct msghdr message;
    struct iovec parts[2];
    uint32_t size;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void envelope_init(struct envelope *envelope, char *bytes, uint32_t size)
{
    *envelope = (struct envelope){
        .parts = {{&envelope->size, sizeof envelope->size}, {bytes, size}}, .size = size};
    envelope->message = (struct msghdr){.msg_iov = envelope->parts, .msg_iovlen = 2};
}

static struct cmsghdr *envelope_slot(struct envelope *envelope)
{
    envelope->message.msg_control = envelope->control;
    envelope->message.msg_controllen = sizeof envelope->control;
    return CMSG_FIRSTHDR(&envelope->message);
}

static bool envelope_send(int socket, const struct envelope *envelope)
{
    return sendmsg(socket, &envelope->message, MSG_NOSIGNAL | MSG_DONTWAIT) ==
           (ssize_t)(sizeof envelope->size + envelope->size);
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
    struct envelope envelope;
    if (bytes->size <= MOST_ENCLOSED) {
        envelope_init(&envelope, bytes->data, (uint32_t)bytes->size);
        return envelope_send(socket, &envelope);
    }
    int file = parcel_make(bytes->data, bytes->size);
    if (file < 0)
        return false;
    envelope_init(&envelope, NULL, 0);
    struct cmsghdr *header = envelope_slot(&envelope);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &file, sizeof file);
    bool sent = envelope_send(socket, &envelope);
    close(file);
    return sent;
}

bool parcel_receive(int socket, struct buf *bytes)
{
    struct envelope envelope;
    int file;
    envelope_init(&envelope, buf_reserve(bytes, MOST_ENCLOSED), MOST_ENCLOSED);
    envelope_slot(&envelope);
    ssize_t got = recvmsg(socket, &envelope.message, MSG_CMSG_CLOEXEC);
    if (got < (ssize_t)(sizeof envelope.size + envelope.size))
        return false;
    buf_resize(bytes, bytes->size + envelope.size);
    const struct cmsghdr *header = CMSG_FIRSTHDR(&envelope.message);
    if (!header || header->cmsg_type != SCM_RIGHTS)
        return true;
    memcpy(&file, CMSG_DATA(header), sizeof file);
    /* After enclosed bytes, the file is a later parcel's. */
    bool whole = envelope.size || parcel_read(file, SIZE_MAX, bytes);
    close(file);
    return whole;
}
