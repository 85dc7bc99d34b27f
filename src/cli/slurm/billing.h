/* A partition's TRESBillingWeights, which is a queue's billing_weights under Slurm's names. */
#pragma once

#include "model/resource.h"

/* CPU=1,Mem=0.25G,GRES/gpu=2 gives ncpus=1,mem=0.25G,ngpus=2. The server checks the weights. */
bool billing_weights_parse(const char *text, struct buf *weights);
void billing_weights_format(const char *weights, const struct resource_defs *defs, struct buf *out);
