/* The hub of a step's MPI traffic, in its client. It gathers fences, passes questions from node to
 * node, and says when the program cannot go on: a rank has aborted, or has ended while others would
 * wait for it. A step that does not use MPI never gets a verdict. Nodes count from 0 in the step.
 */
#pragma once

#include "model/pmi.h"

struct pmi_hub;

/* Print the text, kill the step, and exit with the status, which is never 0. */
struct pmi_verdict {
    char *text; /* printable */
    int status;
};

struct pmi_hub *pmi_hub_new(size_t node_count, size_t task_count);
void pmi_hub_free(struct pmi_hub *hub);

/* Takes the next bytes from a node, cut anywhere. Any node may then have output. */
void pmi_hub_hear(struct pmi_hub *hub, size_t node, const void *bytes, size_t size);
/* `status` is the exit code, or 128 and the signal. Telling it again is harmless. */
void pmi_hub_task_ended(struct pmi_hub *hub, size_t rank, int status);
/* NULL while the step may go on. Ask after each of the two above. */
const struct pmi_verdict *pmi_hub_verdict(const struct pmi_hub *hub);

/* Points at some of what is due to a node, and returns its size; 0 if nothing is. Take only what
 * the stream has room for, since the hub keeps one copy of a fence for all nodes. */
size_t pmi_hub_output(const struct pmi_hub *hub, size_t node, const char **bytes);
void pmi_hub_sent(struct pmi_hub *hub, size_t node, size_t size);
