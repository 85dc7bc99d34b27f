/* Mock nodes that join over TLS, as other hosts do. Their keys are kept only in memory. */
#pragma once

#include "mock/node.h"

struct remotes;

/* NULL if the token cannot be read. */
struct remotes *remotes_new(const char *server, const char *token_file, struct error *err);
/* The node is connected from then on, whenever that is possible. A refusal stops the loop. */
void remotes_add(struct remotes *remotes, struct mock_node *node);
/* The loop must then run once more, before remotes_free(). */
void remotes_stop(struct remotes *remotes);
/* False if a node was refused. */
bool remotes_free(struct remotes *remotes, struct error *err);
