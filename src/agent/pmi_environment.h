/* The variables by which MPI libraries and their launchers find Berth. Those that are only defaults
 * are set where the user has not chosen. */
#pragma once

#include "agent/environment.h"
#include "model/pmi_plan.h"

/* Where Open MPI keeps shared memory. It names the files by host, which nodes may share. */
#define VARIABLE_SEGMENTS "OMPI_MCA_btl_vader_backing_directory"

/* For any process of a job: drops what an older job or step was given, and adds this job's. */
void pmi_environment_for_job(const struct setting *setting, const struct context *context,
                             struct strings *env);
void pmi_environment_for_task(const struct job *job, bool on_one_host, struct strings *env);
void pmi_environment_for_pmix(const struct pmi_plan *plan, int port, struct strings *env);
/* Sets each of `variables` in `env`. */
void pmi_environment_merge(const struct strings *variables, struct strings *env);

/* Whether these are several nodes whose agents all run on this host, as after `berth up`. */
bool pmi_share_host(const char *home, const struct strings *nodes);
