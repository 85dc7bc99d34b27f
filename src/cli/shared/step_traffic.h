/* What the files of a step's client share. A turn of its loop costs by the nodes that are active,
 * and not by all of them. */
#pragma once

#include "cli/shared/step_client.h"

char *step_random_key(void);
void step_node_activate(struct step_client *client, size_t index);
void step_put_for_all(struct step_client *client, const struct message *message);

/* Marks the nodes that take input. */
void step_input_start(struct step_client *client);
/* The descriptor to wait for, or -1. It may bring `deadline` forward. */
int step_input_wanted(const struct step_client *client, int64_t *deadline);
void step_input_read(struct step_client *client);
void step_input_resize(struct step_client *client);

/* Takes as much of a node's output as the printer has room for. False if some may be left. */
bool step_output_take(struct step_client *client, struct step_node *node);
/* As printer_write(). It stops the step if the output cannot be written. */
int step_output_write(struct step_client *client, int64_t *deadline);
void step_output_finish(struct step_client *client);
