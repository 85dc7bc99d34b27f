#include <inttypes.h>

#include "base/log.h"
#include "hooks/call.h"

void hook_result_log(const struct hook_result *result)
{
    struct buf lead = {0};
    struct strings lines = {0};
    buf_printf(&lead, "hook %s, %s", result->hook, hook_event_words[result->event]);
    if (result->job_id)
        buf_printf(&lead, " of job %" PRId64, result->job_id);
    VEC_EACH (line, &result->log)
        log_line("%s: %s", lead.data, *line);
    if (result->ending != ENDING_ACCEPTED)
        log_line("%s: %s: %s", lead.data, hook_ending_words[result->ending],
                 text_or(result->message, "no reason given"));
    strings_split(&lines, text_or(result->detail, ""), "\n");
    VEC_EACH (line, &lines)
        log_line("%s:   %s", lead.data, *line);
    strings_free(&lines);
    buf_free(&lead);
}
