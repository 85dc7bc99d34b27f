/* Patterns for a job's file names, since its id and node are unknown when it is submitted.
 *
 *   %j %J     the job's id         %x  its name        %u  its owner       %N  its first node
 *   %a        its array index     %n %t  0            %s  "batch"         %%  a percent sign
 *   %A        its array's id, or else its own         %{server}  the server's name
 *   %b        the last digit of its array index
 *
 * Digits after the % pad a number with zeros. Anything else stands for itself. */
#pragma once

#include "model/job.h"

void pattern_expand(const char *pattern, const struct job *job, const char *server,
                    struct buf *out);
/* Adds `text` to a pattern so that it stands for itself. */
void pattern_add_literal(struct buf *pattern, const char *text);
