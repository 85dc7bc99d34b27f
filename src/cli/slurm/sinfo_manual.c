/* What is said of sinfo. */

#include "cli/slurm/commands.h"
#include "cli/slurm/node_states.h"
#include "cli/slurm/tables.h"

static void list_fields(struct entries *entries)
{
    fields_describe(&sinfo_fields, entries);
}

static const struct entry variables[] = {
    {"SINFO_FORMAT", "as -o, unless -s, -N or -R is given"},
    TIME_FORMAT_ENTRY,
    {0},
};

static const struct topic topics[] = {
    {"Fields", FORMAT_SYNTAX, .list = list_fields},
    {"States",
     "-t takes any of several between commas, and all of several between &. A ~ before one means "
     "its opposite. In a listing, * marks a node that does not respond, and $ one in maintenance.",
     .list = node_states_describe},
    {"Other variables", .rows = variables},
    {0},
};

static const char *const differences[] = {
    "PREEMPT_MODE lists the methods that are tried in turn, since a partition may have several. "
    "Preemption is on until a site turns it off.",
    "A suspended job's CPUs count as idle, since other jobs may have them.",
    "A node that waits to reboot has no @ mark: 'berth roll status' shows each node's turn.",
    "%v is Berth's own release, which is what differs during an upgrade.",
    "%all has no spaces before its bars, and lines that sort alike go by their first node, so that "
    "the order does not change from run to run.",
    NULL,
};

const struct manual sinfo_manual = {
    .usage = "[OPTION...]",
    .about =
        "Lists partitions and their nodes.\n"
        "Nodes share a line when all that it shows of them agrees. Every queue is a partition.",
    .example = "sinfo -N -o '%N %t %C %G'\nsinfo -R\nsinfo -t 'idle&~drain' -o %N",
    .options = &sinfo_options,
    .common = "dead exact format Format json list-reasons long Node nodes noheader partition "
              "reservation sort states summarize",
    .topics = topics,
    .differences = differences,
};
