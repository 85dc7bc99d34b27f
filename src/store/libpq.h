/* libpq, loaded when it is first needed: linking it, with its Kerberos and LDAP libraries, would
 * slow the start of every agent. */
#pragma once

#include <libpq-fe.h>

#include "base/error.h"

// clang-format off
#define LIBPQ_FUNCTIONS(X) \
    X(clear) X(cmdStatus) X(connectdbParams) X(conninfoFree) X(conninfoParse) X(consumeInput) \
    X(enterPipelineMode) X(errorMessage) X(finish) X(flush) X(freemem) X(ftype) X(getResult) \
    X(getisnull) X(getlength) X(getvalue) X(isBusy) X(nfields) X(ntuples) X(pingParams) \
    X(pipelineSync) X(resultErrorField) X(resultErrorMessage) X(resultStatus) X(sendPrepare) \
    X(sendQueryParams) X(sendQueryPrepared) X(setNoticeReceiver) X(setSingleRowMode) \
    X(setnonblocking) X(socket) X(status)
// clang-format on

#define LIBPQ_POINTER(name) __typeof__(PQ##name) *(name);

/* pq.clear is PQclear, and so on. */
extern struct libpq {
    LIBPQ_FUNCTIONS(LIBPQ_POINTER)
} pq;

/* NULL on failure: ERR_UNREACHABLE, unless the database is there and refuses. */
PGconn *libpq_connect(const char *location, struct error *err);
/* One of libpq's messages, on one line. The caller frees it. */
char *libpq_one_line(const char *message);
