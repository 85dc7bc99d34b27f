/* API tokens: keeping them, and turning a request that bears one into its maker's. Every rule about
 * what that user may see then applies as it does to a command. */
#pragma once

#include "base/limits.h"
#include "core/call.h"
#include "model/trust_api.h"

/* Takes over what the token owns. */
void api_tokens_load(struct core *core, const struct api_token *token);
/* Drops those that expired long ago. */
void api_tokens_prune(struct core *core);
void api_tokens_free(struct core *core);

/* Sets the call's caller and role, if its request bears a token. */
bool api_token_admit(struct call *call, struct error *err);
bool on_api_token(struct call *call, struct error *err);
