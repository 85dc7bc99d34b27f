/* The API's description, made from the table of routes and the attribute tables. */
#pragma once

#include "web/routes.h"

bool answer_openapi(struct exchange *exchange, struct error *err);
