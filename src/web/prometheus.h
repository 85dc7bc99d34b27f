/* /metrics, in Prometheus's text format. */
#pragma once

#include "web/routes.h"

bool answer_metrics(struct exchange *exchange, struct error *err);
