/* Changing the configuration. configure.c edits every named object as a copy, and the copies take
 * their places only once all of them have passed. Each kind of object has a file with the rest. */
#pragma once

#include "base/limits.h"
#include "core/call.h"

/* Deleting passes no draft, and creating no old object. */
struct config_type {
    const struct schema *schema;
    enum error_code unknown;
    void *(*find)(struct core *core, const char *name);
    bool (*name_is_valid)(const char *name); /* NULL if there is just one, with no name */
    bool (*check)(const struct core *core, const void *old, const void *draft, struct error *err);
    /* Takes over what the draft owns. */
    void (*commit)(struct call *call, const char *name, void *draft);
};

extern const struct config_type server_type, sched_type, queue_type, node_type, resource_type;

void config_replace(const struct schema *schema, void *old, const void *draft);
void config_log(struct call *call, const struct config_change *change, const char *noun,
                const char *name);
/* The same, with any verb. */
void config_log_as(const struct call *call, const char *verb, const char *noun, const char *name,
                   const struct edits *edits);
/* Lets every job and pool see the new settings. */
void config_took_effect(struct core *core);

/* Each takes over what its object owns. */
struct live_queue *queue_add(struct core *core, const struct queue *queue);
void queue_drop(struct core *core, struct live_queue *queue);
/* From the store too. */
void queue_delete(struct core *core, struct live_queue *queue);
struct resource_def *resource_add(struct core *core, const struct resource_def *def);
