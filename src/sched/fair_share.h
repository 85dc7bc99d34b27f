/* Usage that decays, and the priority that follows from it.
 *
 * Siblings are ordered by usage over shares, and every association beneath one goes before every
 * association beneath the next. An association's factor is its place in that order.
 *
 * Nothing is touched to make usage decay: new usage is instead counted at a scale that doubles
 * every half-life. So only a charge can reorder siblings, and they are sorted when a job next asks.
 * Within one epoch each is sorted at most once, so that factors agree with each other. */
#pragma once

#include "sched/account_tree.h"

/* Call before adding or reading usage. */
void fair_share_advance(struct accounts *accounts, int64_t now, int64_t half_life);

/* What its stored seconds are to be divided by. */
double spending_scale(const struct accounts *accounts, const struct spending *spending);
double spending_get(const struct accounts *accounts, const struct spending *spending,
                    int64_t resource);
void spending_add(const struct accounts *accounts, struct spending *spending, struct spent spent);
void spending_set_lasting(const struct accounts *accounts, struct spending *spending, bool lasts);
/* To the QoS, the association and all above it. It has amounts, all of one sign, and they are used
 * up. */
void fair_share_charge(struct accounts *accounts, struct member *member, struct live_qos *qos,
                       struct spending *charge);
/* Adds up the accounts anew, after associations' usage has been moved or cleared. */
void fair_share_recount(struct accounts *accounts);

/* Begins a new epoch if it is time; the waiting jobs must then be ranked anew. */
bool fair_share_turn(const struct cluster *cluster, int64_t now);

struct factors fair_share_factors(const struct cluster *cluster, const struct live_job *job);
struct fair_share fair_share_of(struct accounts *accounts, struct member *member);
