/* What a demand lacks, in words: which resource, where, and by how much. */
#pragma once

#include "sched/place.h"

/* True, with the words, if its queue or the server has too little of something. */
bool explain_short_pool(const struct trial *trial, struct buf *text);
/* Names the first thing that the nodes lack. True if that is their number. */
bool explain_misfit(const struct trial *trial, struct buf *text);
