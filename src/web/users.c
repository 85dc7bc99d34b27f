#include "web/users.h"

#include <limits.h>
#include <pthread.h>
#include <pwd.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static pthread_mutex_t asking = PTHREAD_MUTEX_INITIALIZER;
static int line = -1;

static _Noreturn void answer(int fd)
{
    char name[LOGIN_NAME_MAX + 1];
    dup2(fd, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    for (ssize_t size; (size = recv(STDOUT_FILENO, name, LOGIN_NAME_MAX, 0)) > 0;) {
        name[size] = '\0';
        const struct passwd *user = getpwnam(name);
        int64_t uid = user ? (int64_t)user->pw_uid : -1;
        send(STDOUT_FILENO, &uid, sizeof uid, 0);
    }
    _exit(0);
}

bool users_open(struct error *err)
{
    int ends[2];
    pid_t child = socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0 ? fork() : -1;
    if (child < 0)
        return FAIL_ERRNO(err, "berth-web cannot start a process");
    if (child == 0)
        answer(ends[1]);
    close(ends[1]);
    line = ends[0];
    return true;
}

int64_t users_find(const char *name)
{
    int64_t uid = -1;
    pthread_mutex_lock(&asking);
    if (send(line, name, strlen(name) + 1, 0) > 0)
        recv(line, &uid, sizeof uid, 0);
    pthread_mutex_unlock(&asking);
    return uid;
}
