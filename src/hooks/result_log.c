#include <inttypes.h>

#include "base/log.h"
#include "hooks/call.h"

void hook_result_log_missing(const struct hook_result *result)
{
    static struct strings told;
    VEC_EACH (name, &result->missing) {
        if (strings_contain(&told, *name))
            continue;
        strings_add(&told, *name);
        log_line("hook %s read resource %s as None, since it lacks flag m. To send it to node "
                 "hooks: qmgr -c 'set resource %s flag += m'",
                 result->hook, *name, *name);
    }
}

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
