/* The subcommands of scontrol. Each returns the exit status. */
#pragma once

#include "cli/slurm/layout.h"

struct scontrol {
    struct record_style style;
    bool quiet;
    char **words; /* what follows the subcommand */
    size_t count;
};

typedef int subcommand(const struct scontrol *scontrol);

subcommand scontrol_show, scontrol_show_assoc, scontrol_ping, scontrol_write;
subcommand scontrol_hold, scontrol_uhold, scontrol_release, scontrol_requeue, scontrol_requeuehold;
subcommand scontrol_top, scontrol_suspend, scontrol_resume, scontrol_reboot;

/* One NAME=VALUE of an update. For NAME+=VALUE and NAME-=VALUE, the value begins with the sign. */
struct assignment {
    char *name;
    char *value;
    const char *word; /* as it was written */
};

struct assignments {
    VEC_FIELDS(struct assignment);
};

/* `target` is the value of JobId=, NodeName= or PartitionName=, and `changes` are the others. */
typedef int updater(const char *target, const struct assignments *changes);
updater update_job, update_node, update_partition, create_partition, delete_partition;

/* Each prints Slurm's complaint and returns 1. */
int complain_of_name(const struct assignment *change);
int complain_of_value(const struct assignment *change, const char *cause);
/* "WORDS for job 12". */
void report_for_job(const struct job_ref *job, const char *words);
int complain_about_job(const struct job_ref *job, const struct error *err);
/* Sends a request that has targets. After a failure, `err` is the first. */
bool call_about_jobs(struct request *request, struct error *err);
