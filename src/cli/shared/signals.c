#include "cli/shared/signals.h"

#include <signal.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"

bool signal_parse(const char *text, int64_t *number)
{
    if (number_parse(text, number))
        return *number >= 0 && *number < _NSIG;
    if (strncasecmp(text, "SIG", 3) == 0)
        text += 3;
    for (int signal = 1; signal < _NSIG; signal++) {
        const char *name = sigabbrev_np(signal);
        *number = signal;
        if (name && strcasecmp(name, text) == 0)
            return true;
    }
    return false;
}
