/* What a step's client and its process on one node, the usher, say to each other.
 *
 *   client -> (relay) -> server -> agent -> usher -> tasks
 *
 * Messages travel in lanes, so that full output holds up no signal and no MPI exchange. A lane is a
 * run of bytes each way, cut into frames. wire/stream.h keeps these rules for both ends:
 *
 *  - The daemons between only switch frames. They drop any that they have no way or room for, as
 *    happens to those in flight at a restart; they never reorder or store one.
 *  - A sender keeps each byte until it is `received`, and sends none past the receiver's `limit`,
 *    which starts at 0 and moves on as messages are taken. So a slow reader stops the writer.
 *  - Every frame says how far its sender has come. A receiver that finds a gap asks for the rest
 *    `again`. A sender that is kept waiting `asks` for an answer now and then, and after
 *    reconnecting.
 *  - The server takes a client's frames only on the connection that its step is tied to, and a
 *    node's only for its own part. It fills in nothing: a frame with a wrong address is dropped.
 *
 * The usher speaks first, and starts no task until it has the PLAN. It ends once its tasks have,
 * and all that it sent has been received. So when the server says that the step has finished, the
 * client has every message, unless the step was cut short. */
#pragma once

#include "model/step_plan.h"

/* The values of these enums are sent: add new ones at the end. */

enum lane { LANE_DATA, LANE_CONTROL, LANE_PMI };
enum { LANES = LANE_PMI + 1 };

enum message_kind {
    MESSAGE_NONE,
    /* To the usher. */
    MESSAGE_PLAN,   /* plan */
    MESSAGE_INPUT,  /* data, for each task that the input's route names; with none, its end */
    MESSAGE_RESIZE, /* rows, columns */
    MESSAGE_SIGNAL, /* signal, for every task */
    MESSAGE_STOP,   /* outcome: TERM now, and KILL after the queue's kill_delay */
    /* To the client. */
    MESSAGE_OUTPUT,   /* task, data: any piece, not whole lines */
    MESSAGE_ERROR,    /* the same; with the task UNSET, whole lines from the node itself */
    MESSAGE_STARTED,  /* every task of the node has been forked */
    MESSAGE_EXIT,     /* task, exit_code, signal, outcome (OUT_OF_MEMORY, or else NONE) */
    MESSAGE_STOPPING, /* outcome: the step or its job is being ended, and not by the client */
    /* Either way. */
    MESSAGE_PMI, /* data */
};

struct message {
    enum message_kind kind;
    int64_t task;
    struct buf data;
    int64_t exit_code;
    int64_t signal;
    enum outcome outcome;
    int64_t rows;
    int64_t columns;
    struct step_plan plan;
};

struct stream_address {
    int64_t job;
    int64_t run;
    int64_t step;
    int64_t index; /* of the node, among the step's parts */
};

struct stream_frame {
    struct stream_address address;
    enum lane lane;
    int64_t offset; /* of `data`, in the sender's direction */
    struct buf data;
    bool asks;
    int64_t received; /* these three are about the other direction */
    int64_t limit;
    bool again;
};

enum { STREAM_PIECE = 32 << 10, STREAM_FRAME_LIMIT = 65 << 10, MESSAGE_LIMIT = 32 << 20 };

extern const struct schema message_schema;
extern const struct schema stream_frame_schema;

enum lane message_lane(enum message_kind kind);
