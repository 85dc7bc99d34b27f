/* The bounds that a queue, and behind it the server, put on one job. */
#pragma once

#include "sched/cluster.h"

/* ERR_OVER_LIMIT, about the resource, if the job is outside resources_min or resources_max. */
bool limits_allow(const struct cluster *cluster, const struct queue *queue, const struct job *job,
                  struct error *err);
/* Whether it is under some minimum there, its account's and QoS's included. */
bool limits_find_too_small(const struct cluster *cluster, const struct queue *queue,
                           const struct job *job);
/* The most of a resource that one job may have there; UNLIMITED if nothing says. */
int64_t limits_most(const struct cluster *cluster, const struct queue *queue, int64_t resource);
/* What keeps the queue from starting the job, whatever room there is; the error's text says it,
 * and with REASON_LIMIT its subject is the limit's word. */
enum reason limits_let_start(const struct cluster *cluster, const struct queue *queue,
                             const struct job *job, struct error *err);
