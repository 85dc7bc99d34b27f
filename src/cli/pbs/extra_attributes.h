/* The attributes that qsub and qalter take after -W. */
#pragma once

#include "base/error.h"

/* Applies NAME=VALUE[,NAME=VALUE...] to a struct draft. */
bool extra_attributes_set(void *draft, const char *text, struct error *err);
