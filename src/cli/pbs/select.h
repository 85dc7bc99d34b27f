/* The three ways in which PBS describes nodes (select, place and Torque's nodes), to and from a
 * demand. Parsers append chunks, and name in `no_effect` what they accept but cannot honour. */
#pragma once

#include "model/demand.h"

/* 2:ncpus=4:mem=8gb+1:ncpus=1 */
bool select_parse(const char *text, struct demand *demand, struct strings *no_effect,
                  struct error *err);
/* 2:ppn=4+node7 */
bool nodes_parse(const char *text, struct demand *demand, struct strings *no_effect,
                 struct error *err);
/* scatter:excl */
bool place_parse(const char *text, struct demand *demand, struct error *err);
/* singlejob */
bool access_policy_parse(const char *text, struct demand *demand, struct error *err);
/* ssd:intel, for each of the demand's chunks */
bool properties_parse(const char *text, struct demand *demand, struct error *err);

/* Whether select takes a resource of this name. */
bool chunk_takes(const char *name);
/* ERR_BAD_VALUE has no subject, since PBS's name for it depends on where it was written. */
bool chunk_set(struct chunk *chunk, const char *name, const char *value, struct strings *no_effect,
               struct error *err);

/* Adds "OPTION NAME" to the list once. */
void no_effect_add(struct strings *no_effect, const char *option, const char *name);

/* Torque's gpus is ngpus, unless the site's nodes have a resource of that name. */
const char *torque_resource_name(const char *name);
