#include "store/lease.h"

#include <stdlib.h>

#include "store/sql.h"

bool lease_take(struct store *store, const struct lease_holder *self, int64_t life_ms,
                int64_t *epoch, struct error *err)
{
    *epoch = SQL_NUMBER(store, SQL_TAKE_LEASE, sql_text(self->host), sql_text(self->address),
                        sql_int(life_ms));
    return sql_outcome(store, err);
}

bool lease_renew(struct store *store, int64_t epoch, int64_t life_ms, struct error *err)
{
    bool held = SQL_NUMBER(store, SQL_RENEW_LEASE, sql_int(epoch), sql_int(life_ms));
    return sql_outcome(store, err) && (held || FAIL(err, ERR_STORE, SQL_DEPOSED));
}

static void take_holder(void *context, const struct sql_value *row)
{
    *(struct lease_holder *)context =
        (struct lease_holder){text_copy(row[0].data), text_copy(row[1].data)};
}

bool lease_read(struct store *store, struct lease_holder *holder, struct error *err)
{
    SQL_ROWS(store, SQL_READ_LEASE, take_holder, holder);
    return sql_outcome(store, err);
}

void lease_holder_free(struct lease_holder *holder)
{
    free(holder->host);
    free(holder->address);
    *holder = (struct lease_holder){0};
}
