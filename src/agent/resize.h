/* What the first part of a job does when the job has given up other nodes: it rewrites the node
 * file, and runs the execjob_resize hooks, which may end the job. */
#pragma once

struct shepherd;

/* Call after each turn of the watch. */
void resize_advance(struct shepherd *self);
