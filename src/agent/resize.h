/* What a part does when its job has given up other nodes: the first rewrites the node file, and
 * each runs the execjob_resize hooks, which may end the job. */
#pragma once

struct shepherd;

/* Call after each turn of the watch. */
void resize_advance(struct shepherd *self);
