/* Which hosts may connect: tokens, and the key behind each name. The driver does the cryptography,
 * and the core keeps the records and decides. */
#pragma once

#include "core/call.h"
#include "model/trust.h"

void trust_init(struct core *core);
void trust_free(struct core *core);
/* Takes over what the object owns, in place of any that has its name. */
void trust_load(struct core *core, enum record_kind kind, void *object);
/* Drops the tokens that expired long ago. */
void trust_prune(struct core *core);

bool on_trust(struct call *call, struct error *err);

/* Each is NULL if there is none. */
const struct authority *trust_authority(const struct core *core);
const struct credential *trust_credential(const struct core *core, const char *name);
/* Whether that key is the name's own, and is not revoked. */
bool trust_holds(const struct core *core, const char *name, const char *key);
/* What a TRUST_ADMIT would say at that time. */
bool trust_judge(const struct core *core, const struct trust_request *ask, int64_t now,
                 struct error *err);
