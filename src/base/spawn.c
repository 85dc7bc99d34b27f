#include "base/spawn.h"

#include <signal.h>

int spawn_in_session(pid_t *pid, const char *path, posix_spawn_file_actions_t *files,
                     const char *const *words, char *const *env)
{
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int cause = posix_spawn(pid, path, files, &attributes, (char *const *)words, env);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(files);
    return cause;
}
