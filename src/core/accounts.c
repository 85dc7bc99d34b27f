#include "core/accounts.h"

#include "core/usage.h"

void accounts_open(struct core *core)
{
}
void accounts_load(struct core *core, enum record_kind kind, void *object)
{
}
void accounts_start(struct core *core)
{
}
void accounts_close(struct core *core)
{
}
void accounts_turn(struct core *core)
{
}
bool on_configure_accounts(struct call *call, struct error *err)
{
    return FAIL(err, ERR_UNSUPPORTED, "the server has no accounts");
}
bool on_list_accounts(struct call *call, struct error *err)
{
    return on_configure_accounts(call, err);
}
void accounts_explain(const struct call *call, const struct live_job *job, struct why *why)
{
}
struct factors accounts_factors(const struct core *core, const struct live_job *job)
{
    return (struct factors){0};
}
void usage_charge(struct core *core, struct live_job *job)
{
}
void usage_save(struct core *core)
{
}
void usage_stored(struct core *core, int64_t serial)
{
}
