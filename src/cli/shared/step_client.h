/* The client of one step, for every command that starts tasks. It carries their input, output,
 * terminal and MPI traffic, and leaves to the command what to say and when to stop them:
 *
 *   step_client_init(), and fill in the step and the plan
 *   step_client_ask(), step_client_await(): the server places it
 *   step_client_launch()
 *   step_client_next(), until it is false
 *   step_client_free() */
#pragma once

#include "cli/shared/pmi_hub.h"
#include "cli/shared/step_lines.h"
#include "cli/shared/step_printer.h"
#include "cli/shared/step_tie.h"
#include "wire/stream.h"

enum step_phase { STEP_ASKED, STEP_PLACED, STEP_OVER };

struct step_node {
    struct stream stream;
    int64_t tasks_left;
    bool reads_input;
    bool is_active; /* it is in the client's list */
};

struct step_task {
    uint32_t node;
    bool has_ended;
    bool has_failed;
};

struct step_client {
    struct step step; /* as asked for, then as placed, with the worst exit so far */
    struct step_plan plan;
    int fds[3]; /* where routes to the client lead; any but the standard three it closes */
    bool label; /* these two: as in `struct step_lines` */
    bool unbuffered;

    enum step_phase phase;
    struct error error; /* why it was refused, or contact was given up */
    int64_t tasks_left;
    int64_t nodes_started;
    struct step_task *tasks;
    bool is_stopped_elsewhere; /* by a cancel, a limit or preemption */
    bool is_stopped;           /* by this client */
    bool is_left;              /* the command may set this, to wait for nothing more */
    int own_status; /* if not 0, the client stopped it, has said why, and exits with this */

    struct tie tie;
    struct step_node *nodes;
    size_t node_count;
    struct ints active; /* the nodes that may have something to take or to say */
    int64_t sweep_at;   /* when all of them must be looked at */
    struct step_lines lines[2];
    struct printer printer;
    int64_t stalled_at; /* when the printer last began to wait; 0 if it does not */
    bool is_hurried;
    bool told_of_sink[SINKS];
    bool has_input; /* its end has not been read */
    struct pmi_hub *hub;
};

enum step_event_kind {
    EVENT_DEADLINE,
    EVENT_INTERRUPT, /* signal: this process got it */
    EVENT_STARTED,   /* node */
    EVENT_EXIT,      /* node, task, exit_code, signal, outcome */
    EVENT_STOPPING,  /* node, outcome */
};

struct step_event {
    enum step_event_kind kind;
    const char *node;
    int64_t task;
    int64_t exit_code;
    int64_t signal;
    enum outcome outcome;
};

/* The context is copied into the plan. From here on, the signals that a command may want to pass on
 * are caught. */
void step_client_init(struct step_client *client, const struct job *job,
                      const struct context *context);
/* Hangs up, which cancels a step that still runs, and restores the terminal. */
void step_client_free(struct step_client *client);
void step_catch_signals(void);
/* Whether a TERM may be the job's notice of preemption, sent to all its processes. The tasks have
 * then had their own, and must keep the time that it gives them. */
bool step_term_is_notice(void);
/* Call first of all: a closed standard stream's number must not go to a socket. */
void step_fill_streams(void);

/* With `immediate`, a step that would wait is refused with ERR_NO_ROOM, and may be asked again. */
void step_client_ask(struct step_client *client, bool immediate);
/* Returns once it is placed or refused, or at `deadline`, or with a signal that has been caught. */
int step_client_await(struct step_client *client, int64_t deadline);

/* Gives task 0 a terminal like the one on standard input. False if there is none. */
bool step_client_use_terminal(struct step_client *client);
void step_client_launch(struct step_client *client);
/* Carries the step's traffic until something happens. False once the step is over and all its
 * output is written. */
bool step_client_next(struct step_client *client, int64_t deadline, struct step_event *event);

void step_client_signal(struct step_client *client, int number);
/* TERM now, and KILL later. If `hurried`, output that is not read soon is dropped. */
void step_client_stop(struct step_client *client, enum outcome outcome, bool hurried);
/* A line on standard error, after the output so far. */
PRINTF_LIKE(2) void step_client_note(struct step_client *client, const char *format, ...);

/* The highest of the tasks', as a shell gives it; never 0 if some were not seen to end. */
int step_client_status(const struct step_client *client);
/* Why they were not; else NULL. */
const char *step_client_fault(const struct step_client *client);

/* For a command that runs inside a job, where it waits out a server that is down. As
 * client_get_job(). */
bool step_find_job(int64_t id, struct reply *reply);
