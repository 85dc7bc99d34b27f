/* The list of indices that an array is submitted with. */
#pragma once

#include "base/error.h"

/* Whether it is short enough to be kept with the job. */
bool array_list_fits(const char *indices, struct error *err);
