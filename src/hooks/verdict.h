/* Turns a hook's verdict, as JSON, into a result. A verdict with any fault in it changes nothing.
 */
#pragma once

#include "hooks/stage.h"

void verdict_take(struct stage *stage, json_t *verdict);

/* For the files that read each part of it. */

/* Gives the text of a string, number or boolean, or NULL for null. The caller frees it. */
bool verdict_text(const char *name, json_t *value, char **text, struct error *err);
bool verdict_is_object(const char *name, json_t *value, struct error *err);
/* Sets and unsets NAME=VALUE. `label` names the list in the summary. */
bool verdict_pairs(struct stage *stage, const char *label, json_t *values, struct strings *pairs,
                   struct error *err);
/* Adds "OWNER.NAME = TEXT" to the result's summary. `owner` may be NULL. */
void verdict_note(struct stage *stage, const char *owner, const char *name, const char *text);

/* Whether such an object could take the edit. */
bool verdict_edit_is_sound(const struct schema *schema, const struct edit *edit, struct error *err);

bool verdict_reservation(struct stage *stage, json_t *values, struct error *err);
bool verdict_job(struct stage *stage, const struct job *job, json_t *changes,
                 struct job_edits *edits, struct error *err);
/* `context` is NULL once the job has been submitted. `shown` is the list that the hook saw. */
bool verdict_resources(struct stage *stage, json_t *changes, json_t *shown, struct job *job,
                       struct context *context, struct error *err);
