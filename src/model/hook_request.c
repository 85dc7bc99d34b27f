#include "model/hook_request.h"

static const char *const verb_words[] = {"create",        "set",  "delete", "import_script",
                                         "import_config", "list", "test",   NULL};

#define ASKED(number, field, kind) ATTR(struct hook_request, number, field, kind)

static const struct attr request_attrs[] = {
    {ASKED(1, verb, ENUM), .words = verb_words},
    {ASKED(2, name, TEXT)},
    {ASKED(3, edits, OBJECTS), .schema = &edit_schema},
    {ASKED(4, file, OBJECT), .schema = &hook_file_schema},
    {ASKED(5, kind, ENUM), .words = hook_kind_words},
    {ASKED(6, may_create, BOOL)},
    {ASKED(7, with_files, BOOL)},
    {ASKED(8, event, ENUM), .words = hook_event_words},
};
const struct schema hook_request_schema =
    SCHEMA("hook request", struct hook_request, request_attrs);

static const struct attr reply_attrs[] = {
    {ATTR(struct hook_reply, 1, hooks, OBJECTS), .schema = &hook_schema},
    {ATTR(struct hook_reply, 2, stats, OBJECTS), .schema = &hook_stat_schema},
    {ATTR(struct hook_reply, 3, results, OBJECTS), .schema = &hook_result_schema},
    {ATTR(struct hook_reply, 4, replaced, BOOL)},
};
const struct schema hook_reply_schema = SCHEMA("hook reply", struct hook_reply, reply_attrs);
