/* Errors as PBS words and numbers them. Scripts match the first line of a message and the exit
 * status, so those are PBS's; Berth's own cause and remedy follow on further lines. */
#pragma once

#include "base/error.h"

/* Refusals that only these commands make. They are never sent or stored. */
#define PBS_ERR(n) ((enum error_code)(1000 + (n)))
#define ERR_UNKNOWN_IN_CHUNK PBS_ERR(0)
#define ERR_NOT_FOR_CHUNK PBS_ERR(1)
#define ERR_BESIDE_SELECT PBS_ERR(2)
#define ERR_NODES_AND_SELECT PBS_ERR(3)
#define ERR_PLACE_ALONE PBS_ERR(4)
#define ERR_UNKNOWN_SIGNAL PBS_ERR(5)
#define ERR_NODE_EXISTS PBS_ERR(6)
#define ERR_NODE_STATE PBS_ERR(7)
#define ERR_RESOURCE_EXISTS PBS_ERR(8)
#define ERR_RESOURCE_BUSY PBS_ERR(9)
#define ERR_WRONG_RESUME PBS_ERR(10)
#define ERR_BAD_GROUP PBS_ERR(11)

enum { EXIT_USAGE = 2 };

int pbs_error_number(const struct error *err);
int pbs_exit_status(const struct error *err);
/* PBS's words for it, with the subject where PBS names one. The caller frees them. */
char *pbs_error_text(const struct error *err);

/* Prints "PROGRAM: WORDS[ OBJECT]" and returns the exit status. `object` may be NULL. */
int pbs_report_line(const struct error *err, const char *object);
/* The same, and then the cause, unless the first line is one that programs parse. */
int pbs_report(const struct error *err, const char *object);

/* Gives the subject of the server's refusal of a job the name that PBS has for it. */
void pbs_name_subject(struct error *err);

/* Fails with ERR_UNSUPPORTED for something that PBS does and Berth does not. */
bool pbs_unsupported(struct error *err, const char *what, const char *remedy);
