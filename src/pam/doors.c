#include "pam/doors.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/home.h"

struct search {
    const struct visit *visit;
    struct answer *best;
    struct answer found;
    size_t open;
};

/* Whoever answers chooses the caller's variables and mounts, so it must be root or the caller. */
static bool is_trusted(int fd)
{
    struct ucred peer = {0};
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return false;
    errno = EPERM;
    return peer.uid == 0 || peer.uid == geteuid();
}

/* The folder is named through a descriptor, since its path may not fit in an address. */
static bool knock(int fd, const char *folder, int seconds)
{
    const struct timeval patience = {seconds};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int place = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (place < 0)
        return false;
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" LOGIN_DOOR, place);
    bool ok = setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
              setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
              connect(fd, (struct sockaddr *)&address, sizeof address) == 0 && is_trusted(fd);
    close(place);
    return ok;
}

static ssize_t exchange(const struct visit *visit, const char *verb, const char *folder,
                        char *packet, size_t room)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    ssize_t size = snprintf(packet, room, "%s %u %d", verb, visit->uid, visit->pid);
    if (!knock(fd, folder, visit->seconds) || send(fd, packet, (size_t)size, MSG_NOSIGNAL) < 0)
        size = -1;
    else
        while ((size = recv(fd, packet, room, 0)) < 0 && errno == EINTR)
            continue;
    int cause = size ? errno : ECONNRESET;
    close(fd);
    errno = cause;
    return size;
}

/* `packet` is followed by enough NULs to end every text. */
static void read_answer(const char *packet, size_t size, struct answer *answer)
{
    const char *job = strchr(packet, '\0') + 1;
    const char *detail = strchr(job, '\0') + 1;
    const char *variables = strchr(detail, '\0') + 1;
    answer->verdict = strcmp(packet, LOGIN_OPEN) == 0     ? VERDICT_OPEN
                      : strcmp(packet, LOGIN_INSIDE) == 0 ? VERDICT_INSIDE
                                                          : VERDICT_SHUT;
    snprintf(answer->job, sizeof answer->job, "%.47s", job);
    snprintf(answer->detail, sizeof answer->detail, "%.4000s", detail);
    if (variables < packet + size)
        memcpy(answer->variables, variables, (size_t)(packet + size - variables));
}

void doors_call(const struct visit *visit, const char *verb, struct answer *answer)
{
    char packet[LOGIN_PACKET_LIMIT + 4] = "";
    ssize_t size = exchange(visit, verb, answer->folder, packet, LOGIN_PACKET_LIMIT);
    int cause = errno;
    memset(answer->variables, 0, sizeof answer->variables);
    if (size > 0) {
        memset(packet + size, 0, sizeof packet - (size_t)size);
        read_answer(packet, (size_t)size, answer);
        return;
    }
    bool has_ended = cause == ENOENT || cause == ECONNREFUSED || cause == ECONNRESET;
    const char *part = strrchr(answer->folder, '/') + 1;
    answer->verdict = VERDICT_SHUT;
    snprintf(answer->job, sizeof answer->job, "%lld", strtoll(part, NULL, 10));
    snprintf(answer->detail, sizeof answer->detail, "job %s %s%s", answer->job,
             has_ended ? "has ended" : "cannot be reached: ",
             has_ended ? "" : strerror(cause == EAGAIN ? ETIMEDOUT : cause));
}

static void try_part(struct search *search)
{
    const struct visit *visit = search->visit;
    struct answer *found = &search->found;
    struct answer *best = search->best;
    doors_call(visit, LOGIN_LOOK, found);
    if (visit->job && strcmp(visit->job, found->job) != 0)
        return;
    search->open += found->verdict >= VERDICT_OPEN &&
                    (best->verdict < VERDICT_OPEN || strcmp(best->job, found->job) != 0);
    if (found->verdict > best->verdict ||
        (found->verdict == best->verdict && strverscmp(found->job, best->job) > 0))
        *best = *found;
}

static void try_node(struct search *search, const char *node)
{
    char path[PATH_MAX];
    struct stat door;
    const char *home = search->visit->home;
    snprintf(path, sizeof path, "%s/" HOME_NODES "/%s/parts", home, node);
    DIR *parts = opendir(path);
    if (!parts)
        return;
    for (const struct dirent *entry; (entry = readdir(parts));) {
        snprintf(path, sizeof path, "%s/" LOGIN_DOOR, entry->d_name);
        if (fstatat(dirfd(parts), path, &door, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISSOCK(door.st_mode) || door.st_uid != search->visit->uid)
            continue;
        snprintf(search->found.folder, PATH_MAX, "%s/" HOME_NODES "/%s/parts/%s", home, node,
                 entry->d_name);
        try_part(search);
    }
    closedir(parts);
}

size_t doors_choose(const struct visit *visit, struct answer *best)
{
    struct search search = {visit, best};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" HOME_NODES, visit->home);
    *best = (struct answer){VERDICT_NO_JOB};
    DIR *nodes = opendir(path);
    if (!nodes) {
        best->verdict = VERDICT_SHUT;
        snprintf(best->detail, sizeof best->detail, "cannot read %.1000s: %s", path,
                 strerror(errno));
        return 0;
    }
    for (const struct dirent *entry; (entry = readdir(nodes));)
        if (entry->d_name[0] != '.' && (!visit->node || strcmp(visit->node, entry->d_name) == 0))
            try_node(&search, entry->d_name);
    closedir(nodes);
    return search.open;
}
