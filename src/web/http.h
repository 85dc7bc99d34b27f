/* HTTP itself, through libmicrohttpd: limits, headers, tokens and statuses. Nothing that a client
 * sends is logged. */
#pragma once

#include "web/port.h"

/* Serves on threads of its own, for as long as the process lasts. So must the port. */
bool http_start(const struct port *port, struct error *err);
