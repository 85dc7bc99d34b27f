/* `berth api-token`: a user's tokens for the page and the API. */
#pragma once

#include "command/manual.h"

extern const struct manual berth_api_token_manual;

int berth_api_token(int argc, char **argv);
