/* What reservations leave of a stock: to a job outside them, to a job inside one, and to a new one.
 *
 * What is left falls only when an occurrence or a booking starts, so those are the only moments
 * to test. Reservations go by walltimes, and never by what a job is merely expected to take. */
#pragma once

#include "sched/reserved.h"
#include "sched/room.h"

/* Lowers `room`, which a job's trial would have of the stock if there were no reservations. */
int64_t reserved_room(const struct trial *trial, const struct stock *stock, int64_t resource,
                      int64_t room);

/* The least that is free over all the occurrences of a reservation, which may be a draft. What it
 * holds already, and its own jobs, count as free. */
int64_t reserved_room_for(const struct cluster *cluster, const struct reservation *reservation,
                          const struct stock *stock, int64_t resource, bool past_maintenance);

/* The reservation that has the stock at some moment of the period, other than `own`: maintenance
 * before any other, and then the first to start. NULL if there is none. */
const struct reservation *reserved_in_the_way(const struct stock *stock, int64_t own,
                                              struct period period);
/* The period over which a job's trial must keep clear of reservations. */
struct period reserved_trial_period(const struct trial *trial);
