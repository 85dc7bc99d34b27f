/* berth-web ADDR:PORT [CERT KEY]: serves HTTP for the server that starts it.
 *
 * It is a program of its own so that no HTTP client can hold up the server's loop, and a server
 * without --http never loads an HTTP or TLS library for it. It has no rights: it passes each
 * caller's token on, and the core decides what that user sees. Whatever user it runs as, the server
 * takes its connections for nobody's, and it can make no others.
 *
 * Standard input is a socket to the server: one line goes out on it, which is empty once HTTP is
 * being served, and its end is the order to exit. */

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "web/http.h"
#include "web/sandbox.h"
#include "web/users.h"

enum { USUAL_NOBODY = 65534 };

/* EINVAL means a user namespace that has nobody else to become. Such a one also refuses
 * setgroups(), which therefore comes second. */
static bool become_nobody(struct error *err)
{
    const struct passwd *nobody = getpwnam("nobody");
    uid_t uid = nobody ? nobody->pw_uid : USUAL_NOBODY;
    gid_t gid = nobody ? nobody->pw_gid : USUAL_NOBODY;
    if (setgid(gid) == 0 && setgroups(0, NULL) == 0 && setuid(uid) == 0)
        return true;
    if (errno != EINVAL)
        return FAIL_ERRNO(err, "berth-web will not serve as root, so run the server as another "
                               "user or with CAP_SETUID and CAP_SETGID; it cannot become nobody");
    log_line("this user namespace has no user nobody, so berth-web runs as its root");
    return true;
}

static bool give_up_root(struct error *err)
{
    bool ok = geteuid() != 0 || become_nobody(err);
    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return ok;
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 4) {
        fputs("berth-web is started by 'berthd server --http' and 'berth up --http'.\n", stderr);
        return 2;
    }
    static struct port port;
    struct error err;
    signal(SIGPIPE, SIG_IGN);
    bool ok = port_open(&port, argv[1], argv[2], argc == 4 ? argv[3] : NULL, &err) &&
              give_up_root(&err) && users_open(&err) && sandbox_enter(&err) &&
              http_start(&port, &err);
    char *line = text_format("%s\n", ok ? "" : err.text);
    fd_write_all(STDIN_FILENO, line, strlen(line));
    free(line);
    for (char ignored; ok && read(STDIN_FILENO, &ignored, 1) > 0;)
        continue;
    _exit(ok ? EXIT_SUCCESS : EXIT_FAILURE);
}
