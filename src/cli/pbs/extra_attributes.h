/* The attributes that qsub and qalter take after -W. */
#pragma once

#include "base/error.h"
#include "command/manual.h"

/* Applies NAME=VALUE[,NAME=VALUE...] to a struct draft. */
bool extra_attributes_set(void *draft, const char *text, struct error *err);
/* For the manual. */
void extra_attributes_describe(struct entries *entries);
