/* What the site has defined. It is read from the server when first needed, and kept until exit. */
#pragma once

#include "model/resource.h"

/* For a process that lives on: forgets what was read, and takes these definitions in place of the
 * server's. NULL ends the loan. */
void site_use(const struct resource_defs *defs);

/* A resource that jobs ask for by name, which ncpus, mem and walltime are not. NULL with
 * ERR_UNKNOWN_RESOURCE and no text if there is none, or with another error if there is no answer.
 */
const struct resource_def *site_resource(const char *name, struct error *err);
const struct resource_defs *site_resources(void);
/* Whether it is such a resource and has one of these flags. */
bool site_resource_has(const char *name, unsigned flags);
void site_offer_resources(struct suggestion *near);
/* Checks a value against the resource's type. ERR_BAD_VALUE has no subject. */
bool site_check_value(const struct resource_def *def, const char *value, struct error *err);

/* Whether some node lists it in `features`. */
bool site_has_feature(const char *name);
