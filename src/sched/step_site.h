/* A job's part, as a place for one step. Private to sched/step_*.c. */
#pragma once

#include "sched/step_place.h"

struct step_site {
    const struct part *part;
    int64_t rank;
    int64_t named; /* how often the step's hosts name it */
    bool excluded;
    int64_t cpus; /* these three are what is free */
    int64_t mem;
    int64_t gpus;
    struct spans free_gpus; /* which of the part's those are */
    int64_t room;           /* for tasks, */
    int64_t easy_room;      /* and for those that get CPUs of their own */
    struct spans tasks;     /* these three are what it has been dealt */
    int64_t count;
    int64_t dealt_gpus;
};

struct step_sites {
    VEC_FIELDS(struct step_site);
};

/* Fills the empty `sites`, one for each of the job's parts. For an arbitrary distribution it also
 * deals the tasks. False if the step names a node that the job lacks. */
bool step_sites_survey(struct step_sites *sites, const struct step_demand *demand,
                       const struct cluster *cluster, const struct job *job,
                       const struct step_use *uses, struct error *err);
/* Says why the site cannot take that many tasks. Always false. */
bool step_site_refuse(const struct step_site *site, const struct step_demand *demand, int64_t tasks,
                      struct error *err);
void step_site_deal(struct step_site *site, int64_t task);

/* "GPUs", with the type if the step names one. */
char *step_gpu_words(const struct step_demand *demand);
bool step_asks_for_gpus(const struct step_demand *demand);
