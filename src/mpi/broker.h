/* berth-pmi: serves PMIx and PMI-1 to one step's tasks on one node, as the job's owner. It is
 * started only once a task has spoken, so other steps never load libpmix. */
#pragma once

int broker_main(void);
