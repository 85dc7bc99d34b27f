/* The `berth` command and its subcommands. */
#pragma once

#include "command/subcommand.h"

#define BERTH_SUMMARY "run and inspect a Berth cluster"
/* berthd has these manuals. */
#define BERTHD_SUMMARY "Berth's server and agent"
#define SIM_SUMMARY "replay a trace, or this cluster's history, through the scheduler"
#define BACKUP_SUMMARY "copy a cluster, which may be running, to a file"
#define RESTORE_SUMMARY "open a backup in SQLite or PostgreSQL"

int berth_main(int argc, char **argv);

int berth_up(int argc, char **argv);
int berth_help(int argc, char **argv);
int berth_down(int argc, char **argv);
int berth_each(int argc, char **argv);
int berth_roll(int argc, char **argv);
int berth_status(int argc, char **argv);
int berth_jobs(int argc, char **argv);
int berth_hand_over(int argc, char **argv);
int berth_value(int argc, char **argv);
int berth_why(int argc, char **argv);
int berth_usage(int argc, char **argv);
int berth_wait(int argc, char **argv);
int berth_logs(int argc, char **argv);
int berth_api_token(int argc, char **argv);

extern const struct manual berth_manual;
extern const struct manual berth_help_manual;
extern const struct manual berth_up_manual;
extern const struct manual berth_down_manual;
extern const struct manual berth_token_manual;
extern const struct manual berth_cert_manual;
extern const struct manual berth_status_manual;
extern const struct manual berth_jobs_manual;
extern const struct manual berth_each_manual;
extern const struct manual berth_roll_manual;
extern const struct manual berth_hook_manual;
extern const struct manual berth_hook_test_manual;
extern const struct manual berth_import_manual;
extern const struct manual berth_config_manual;
extern const struct manual berth_config_log_manual;
extern const struct manual berth_wait_manual;
extern const struct manual berth_logs_manual;
extern const struct manual berth_api_token_manual;
extern const struct manual berth_value_manual;
extern const struct manual berth_usage_manual;
extern const struct manual berth_why_manual;
