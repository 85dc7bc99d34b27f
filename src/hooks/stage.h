/* One run of a hook, inside a worker: the event as JSON, and the answers to what the hook asks.
 * docs/hook-api.md describes the JSON. Everything here may block. */
#pragma once

#include "cli/shared/json.h"
#include "hooks/input.h"
#include "values/set.h"

struct stage {
    const struct hook *hook;
    struct hook_input *input;
    struct hook_result *result;
    const char *config_path; /* NULL: it has none */
    bool as_owner;
    json_t *types;           /* of the resources that the hook has been shown, by name */
    struct value_set stored; /* the last that was asked for, */
    const char *stored_path; /* and where it is */
    struct reply cluster;    /* once asked for; `server` is then set */
    bool has_nodes;
};

/* Gives the input's jobs the form in which hooks see them. */
void stage_open(struct stage *stage);
void stage_close(struct stage *stage);

/* The event. Unless it is `whole`, its large parts are only named, in "parts". */
json_t *stage_event(struct stage *stage, bool whole);
/* For {"get": ...}: {"value": ...} or {"error": ...}. For a message with no answer, NULL. */
json_t *stage_hear(struct stage *stage, json_t *message);

/* Adds a line to the result's log, within a bound. */
void stage_log(struct stage *stage, const char *text);
/* Ends the run with no edits. */
PRINTF_LIKE(3)
void stage_fail(struct stage *stage, enum hook_ending ending, const char *format, ...);
/* Fills the initialised context of any job. */
bool stage_context(struct stage *stage, const struct job *job, struct context *context,
                   struct error *err);
/* Whether the event is one of these HOOK_ON() bits. */
bool stage_is(const struct stage *stage, unsigned events);

/* The member's text; NULL if it is absent or no string. */
const char *json_text(json_t *object, const char *key);
/* NAME=VALUE as an object. */
json_t *json_from_pairs(const struct strings *pairs);
