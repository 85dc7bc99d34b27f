#include "cli/shared/terminal.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

static struct termios usual;
static bool saved;
static bool raw;

bool terminal_size(int64_t *rows, int64_t *columns)
{
    struct winsize size;
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) != 0)
        return false;
    *rows = size.ws_row;
    *columns = size.ws_col;
    return true;
}

bool terminal_is_elsewhere(void)
{
    pid_t reader = tcgetpgrp(STDIN_FILENO);
    return reader > 0 && reader != getpgrp();
}

void terminal_save(void)
{
    saved = saved || tcgetattr(STDIN_FILENO, &usual) == 0;
}

void terminal_make_raw(void)
{
    terminal_save();
    struct termios settings = usual;
    cfmakeraw(&settings);
    /* Not TCSAFLUSH: what was typed while the job waited is meant for it. */
    raw = saved && tcsetattr(STDIN_FILENO, TCSANOW, &settings) == 0;
}

bool terminal_is_raw(void)
{
    return raw;
}

void terminal_restore(void)
{
    if (saved && !terminal_is_elsewhere())
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    saved = raw = false;
}

void terminal_reclaim(int group)
{
    if (tcgetpgrp(STDIN_FILENO) != group)
        return;
    /* The caller is in the background, where this would stop it. */
    sighandler_t before = signal(SIGTTOU, SIG_IGN);
    tcsetpgrp(STDIN_FILENO, getpgrp());
    signal(SIGTTOU, before);
}
