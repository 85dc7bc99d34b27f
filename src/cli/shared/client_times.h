/* The core knows no zone, so the times in its sentences are in UTC. A command shows them in its
 * own. */
#pragma once

/* Rewrites each "at 2030-01-02T09:00:00Z". *text may be NULL. */
void client_localise_times(char **text);
