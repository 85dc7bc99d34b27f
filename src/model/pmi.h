/* How the ranks of an MPI program find each other. Each node of a step has a broker, berth-pmi,
 * that speaks PMIx and PMI-1 to its tasks. The brokers speak to the hub in the step's client, with
 * the messages below on a stream of bytes that nobody between them opens. */
#pragma once

#include "model/attr.h"

/* What a step offers its tasks. The values are sent: add new ones at the end. */
enum pmi_kind { PMI_NONE, PMI_AUTO, PMI_PMIX, PMI_PMI1 };

extern const char *const pmi_kind_words[];
/* What `--mpi=list` prints. */
extern const char pmi_kind_list[];

/* Takes the words of `--mpi`. */
bool pmi_kind_parse(const char *text, enum pmi_kind *kind, struct error *err);

/* These values are sent too. */
enum pmi_verb {
    PMI_JOIN = 1, /* rank: it has begun to use MPI */
    PMI_LEAVE,  /* rank: it has finished. The hub echoes this, and only then may the rank go on. */
    PMI_ABORT,  /* rank; number: an exit status; data: why */
    PMI_FENCE,  /* subject: names the ranks; number: of their nodes. Each gets all the data. */
    PMI_ASK,    /* for rank's data; subject: a ticket; number: the node at the other end */
    PMI_ANSWER, /* subject and number likewise; data, or none if there is none */
    PMI_FAULT,  /* data: why the broker cannot go on */
};

enum { PMI_HEADER = 24, PMI_DATA_LIMIT = 1 << 30 };

struct pmi_message {
    enum pmi_verb verb;
    uint32_t rank;
    uint32_t number;
    uint64_t subject;
    const char *data; /* lent */
    size_t size;
};

enum pmi_scan { PMI_WHOLE, PMI_PARTIAL, PMI_BAD };

void pmi_encode(const struct pmi_message *message, struct buf *out);
/* Looks at the start of `bytes`. A whole message takes up PMI_HEADER + message->size of them. */
enum pmi_scan pmi_scan(const char *bytes, size_t size, struct pmi_message *message);
