/* qselect's comparisons: .eq., .ne., .lt., .le., .gt. or .ge., and then a value. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct comparison {
    unsigned orders; /* bits for less, equal and greater */
};

/* Reads an operator at *text and moves past it. With none there, it means equal and is false. */
bool comparison_scan(const char **text, struct comparison *comparison);
/* `order` is negative, zero or positive, as from strcmp(). */
bool comparison_holds(struct comparison comparison, int order);

/* Orders two values of the named resource as times, numbers or sizes, or failing those as text. */
int resource_text_compare(const char *name, const char *a, const char *b);
