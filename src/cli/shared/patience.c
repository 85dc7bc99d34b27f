#include "cli/shared/patience.h"

#include <stdlib.h>

#include "base/units.h"

enum { CHANGE_RETRY_SECONDS = 15, QUERY_RETRY_SECONDS = 5 };

static bool is_extended;

int64_t patience_ms(enum request_kind kind)
{
    const char *text = getenv("BERTH_RETRY_SECONDS");
    int64_t seconds = request_is_change(kind) ? CHANGE_RETRY_SECONDS : QUERY_RETRY_SECONDS;
    if (kind == REQUEST_WAIT)
        seconds = RETRY_LIMIT;
    if (text)
        number_parse(text, &seconds);
    return 1000 * MAX_OF(MIN_OF(seconds, RETRY_LIMIT), 0);
}

/* By the variable, so that it holds for a step's tie too. */
void patience_extend(void)
{
    char *seconds = text_format("%d", RETRY_LIMIT);
    setenv("BERTH_RETRY_SECONDS", seconds, false);
    free(seconds);
    is_extended = true;
}

bool patience_is_extended(void)
{
    return is_extended;
}
