/* Slurm's names for what can be limited and priced: cpu, mem, node, billing, gres/NAME for a
 * resource of nodes (gres/gpu is ngpus), and license/NAME for one of the whole job. */
#pragma once

#include "model/request.h"

/* The resource that a name in any case stands for, or NULL. It may point into `tres`. */
const char *tres_resource(const char *tres);
void tres_add_name(const struct resource_defs *defs, const char *resource, struct buf *out);
/* Appends the name of every resource that has one, in Slurm's order. */
void tres_resources(const struct resource_defs *defs, struct strings *resources);

/* "cpu=4,mem=16G", as edits of ATTRIBUTE.RESOURCE. An amount of -1 unsets one. */
bool tres_parse(const char *text, const char *attribute, struct edits *edits, struct error *err);
bool tres_parse_amount(const char *text, const char *name, struct edits *edits, struct error *err);
void tres_format_amount(const struct resource *resource, struct buf *out);
void tres_format_list(const struct resource_defs *defs, const struct resources *list,
                      struct buf *out);
