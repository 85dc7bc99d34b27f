/* sbcast: copies a file to each node of a job. */

#include <stdlib.h>
#include <unistd.h>

#include "cli/shared/client.h"
#include "cli/shared/step_client.h"
#include "cli/shared/step_helper.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sbcast_copy.h"
#include "command/report.h"

struct sbcast {
    struct broadcast copy;
    char *job;
    bool verbose;
};

#define ONE_STREAM "the file goes to all nodes at once through the server, as fast as they take it"

static const struct option_def defs[] = {
    {'f', "force", OPTION_SETS_FLAG(struct sbcast, copy.force), NULL,
     "replace a file that is there", "SBCAST_FORCE"},
    {'j', "jobid", OPTION_SETS_TEXT(struct sbcast, job), "12.0",
     "the job, or just the nodes of one of its steps", "SLURM_JOB_ID"},
    {'p', "preserve", OPTION_SETS_FLAG(struct sbcast, copy.preserve), NULL,
     "keep the file's times, as well as its mode", "SBCAST_PRESERVE"},
    {'v', "verbose", OPTION_SETS_FLAG(struct sbcast, verbose), NULL, "say what was copied where"},
    {'h', "help", OPTION_FLAG, option_already_so, .help = "print a summary"},
    {0, "usage", OPTION_FLAG, option_already_so},
    {'V', "version", OPTION_FLAG, option_already_so, .help = "print the version"},
    {'C', "compress", OPTION_OPTIONAL_VALUE, .variable = "SBCAST_COMPRESS",
     OPTION_NO_EFFECT(NO_COMPRESSION)},
    {0, "exclude", OPTION_VALUE, .variable = "SBCAST_EXCLUDE", OPTION_NO_EFFECT(NO_LIBRARIES)},
    {0, "send-libs", OPTION_OPTIONAL_VALUE, .variable = "SBCAST_SEND_LIBS",
     OPTION_NO_EFFECT(NO_LIBRARIES)},
    {'F', "fanout", OPTION_VALUE, .variable = "SBCAST_FANOUT", OPTION_NO_EFFECT(ONE_STREAM)},
    {'s', "size", OPTION_VALUE, .variable = "SBCAST_SIZE", OPTION_NO_EFFECT(ONE_STREAM)},
    {'t', "timeout", OPTION_VALUE, .variable = "SBCAST_TIMEOUT",
     OPTION_NO_EFFECT("a slow node is waited for")},
};

static const struct option_table options = OPTION_TABLE(defs);

const struct manual sbcast_manual = {
    .usage = "[OPTION...] SOURCE DEST",
    .about = "Copies a file from this host to each node of a job.\n"
             "A relative DEST is taken from the present folder, and one that ends in a slash gets "
             "the source's name. The copy belongs to the job's owner, and appears only once it is "
             "whole.",
    .example = "sbcast -f input.dat /tmp/input.dat",
    .options = &options,
    .differences =
        (const char *const[]){
            "The copy is made by a step named sbcast, so that it runs as the owner and within the "
            "job's limits. It takes a step's id, and sacct lists it.",
            "Nodes that share DEST's folder need no --force, because each knows another's copy.",
            "Only the job's owner, and root or the cluster's owner on the server's host, may copy "
            "to a job. An operator who could would be able to act as any user.",
            NULL,
        },
};

static int send_file(struct sbcast *sbcast, const struct reply *found)
{
    const struct job *job = found->jobs.items;
    struct broadcast *copy = &sbcast->copy;
    if (found->steps.count)
        step_hosts(found->steps.items, &copy->hosts);
    VEC_EACH (part, &job->run.parts)
        if (!found->steps.count && !part->released)
            strings_add(&copy->hosts, part->node);
    int status = broadcast_send(copy, job);
    if (status == 0 && sbcast->verbose)
        report("sbcast: copied %s to %s on %zu node%s", copy->source, copy->target,
               copy->hosts.count, copy->hosts.count == 1 ? "" : "s");
    return status;
}

static int broadcast(struct sbcast *sbcast, const struct strings *operands)
{
    struct reply reply;
    if (operands->count != 2)
        return complain("Need two file names, have %zu names\nfor example: %s", operands->count,
                        sbcast_manual.example);
    if (!sbcast->job)
        return complain("Need a job id to run this command.\nrun it in a job, or give --jobid");
    char *here = get_current_dir_name();
    text_set(&sbcast->copy.source, operands->items[0]);
    broadcast_aim(&sbcast->copy, text_or(here, "/"), operands->items[1]);
    int status = step_helper_find(sbcast->job, &reply) ? send_file(sbcast, &reply)
                                                       : complain_of(&reply.error);
    reply_free(&reply);
    free(here);
    return status;
}

int sbcast_main(int argc, char **argv)
{
    struct sbcast sbcast = {0};
    struct strings operands = {0};
    if (text_equal(argv[1], ON_NODE))
        return broadcast_receive(argc - 2, argv + 2);
    step_fill_streams();
    int status = program_start(&sbcast_manual, argv, &sbcast, &operands);
    if (status == GO_ON)
        status = broadcast(&sbcast, &operands);
    broadcast_free(&sbcast.copy);
    free(sbcast.job);
    strings_free(&operands);
    return status;
}
