/* Binding tasks to CPUs, and the lists that binding to GPUs shares. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* An option's `apply` function. */
bool set_cpu_bind(void *plan, const char *value, struct error *err);
extern const char cpu_bind_help[];

/* Reads NUMBER[*REPEATS], or a hexadecimal mask likewise, as lists for base/ranges.h. */
bool binding_add_entry(struct strings *lists, char *entry, bool is_mask);
