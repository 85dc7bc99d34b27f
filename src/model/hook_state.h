/* What a job, a run and a part remember of their hooks. */
#pragma once

#include "model/resource.h"

struct job_hooks {
    bool screening;   /* its postqueuejob hooks have not answered, so it may not start */
    char *refusal;    /* why a runjob hook last refused it, */
    int64_t refusals; /* how often in a row, */
    int64_t next_try; /* and when it may be started again */
};

/* How a hook wants a run to end. The values are stored: add new ones at the end. */
enum hook_wish {
    WISH_NONE,
    WISH_RERUN,
    WISH_REMOVE,    /* it deleted the job */
    WISH_NO_LAUNCH, /* it rejected execjob_launch */
    WISH_FAIL,      /* it rejected its epilogue: as REMOVE, unless the run is to be requeued */
};

struct run_hooks {
    /* It holds its nodes, but is not known to be launched: runjob hooks come first. Clearing this
     * is not worth a write before the launch, so after a restart the agents' word decides. */
    bool vetting;
    bool asked;  /* this server process has put it to those hooks */
    bool unsent; /* no server process can have launched it */
    bool gated;  /* its script waits until the other parts are prepared */
    enum hook_wish wish;
};

struct part_hooks {
    int64_t serial; /* of the last hook_result taken */
    bool prepared;
    struct resources used; /* what hooks set in resources_used */
};

extern const struct schema job_hooks_schema;
extern const struct schema run_hooks_schema;
extern const struct schema part_hooks_schema;
