/* The subcommands of scontrol. Each returns the exit status. */
#pragma once

#include "cli/slurm/layout.h"
#include "cli/slurm/names.h"
#include "cli/slurm/unkept.h"

struct scontrol {
    struct record_style style;
    bool quiet;
    bool json;
    char **words; /* what follows the subcommand */
    size_t count;
};

typedef int subcommand(const struct scontrol *scontrol);

subcommand scontrol_show, scontrol_show_assoc, scontrol_ping, scontrol_write;
subcommand scontrol_hold, scontrol_uhold, scontrol_release, scontrol_requeue, scontrol_requeuehold;
subcommand scontrol_top, scontrol_suspend, scontrol_resume, scontrol_reboot;
subcommand scontrol_cancel_reboot, scontrol_completing, scontrol_wait_job;
subcommand scontrol_update, scontrol_create, scontrol_delete;
subcommand scontrol_listpids, scontrol_pidinfo;

/* What `show` shows. `name` may be NULL. */
typedef int shower(const struct scontrol *scontrol, const char *name);
shower show_jobs, show_steps, show_hostnames, show_hostlist, show_sorted_hostlist;
void show_record(const struct scontrol *scontrol, const struct field_table *table,
                 const struct row *row);
int say_none(const struct scontrol *scontrol, const char *things);
int say_not_found(const char *kind, const char *name);

/* For the manual. */
void describe_subcommands(struct entries *entries);
void describe_subjects(struct entries *entries);
void describe_job_keys(struct entries *entries);
void describe_node_keys(struct entries *entries);
void describe_partition_keys(struct entries *entries);
void describe_reservation_keys(struct entries *entries);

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
updater update_job, update_named_jobs, update_node, delete_node;
updater update_partition, create_partition, delete_partition;

/* For a key that is in no working table. GO_ON if the value changes nothing. */
int answer_other_key(const struct unkept *table, const struct assignment *change);
/* NumNodes or NodeList of a running job. */
int shrink_job(const struct job_ref *name, const struct job *job, const struct assignment *change);
int hold_or_release(const struct job_ref *job, bool holds);
/* Appends the unfinished jobs of that name: `user`'s, or with NULL, all that the caller may
 * change. Returns GO_ON if there are any. */
int find_named_jobs(const char *name, const char *user, struct job_names *names);
/* Fills the empty, sorted list from a host list or ALL. Returns a status or GO_ON. */
int find_nodes(const char *list, struct strings *hosts);
int cancel_reboots(const struct strings *hosts);

/* Prints Slurm's complaint and returns 1. */
int complain_of_value(const struct assignment *change, const char *cause);
/* `listed` has the job, or the whole array, as it was just now, and the caller's role. */
typedef bool job_action(const struct job_ref *job, const struct reply *listed, struct error *err);
job_action put_on_top;

/* "WORDS for job 12". */
void report_for_job(const struct job_ref *job, const char *words);
int complain_about_job(const struct job_ref *job, const struct error *err);
/* Sends a request that has targets. After a failure, `err` is the first. */
bool call_about_jobs(struct request *request, struct error *err);
