/* The API's handlers. Each makes the request that a command would, bearing the caller's token. */
#pragma once

#include "web/routes.h"

bool answer_token(struct exchange *exchange, struct error *err);
bool answer_cluster(struct exchange *exchange, struct error *err);
bool answer_jobs(struct exchange *exchange, struct error *err);
bool answer_job(struct exchange *exchange, struct error *err);
bool answer_why(struct exchange *exchange, struct error *err);
bool answer_nodes(struct exchange *exchange, struct error *err);
bool answer_node(struct exchange *exchange, struct error *err);
bool answer_reservations(struct exchange *exchange, struct error *err);
bool answer_reservation(struct exchange *exchange, struct error *err);
bool answer_accounts(struct exchange *exchange, struct error *err);
bool answer_events(struct exchange *exchange, struct error *err);

/* Fills the request's `feed` from the query. */
bool events_prepare(struct exchange *exchange, int64_t usual_after, struct error *err);
