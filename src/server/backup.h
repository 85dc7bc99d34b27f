/* `berth backup` and `berth restore`, which `berth` hands to `berthd` since they need the store. */
#pragma once

#include "command/manual.h"
#include "store/copy.h"

extern const struct manual backup_manual;
extern const struct manual restore_manual;

int backup_main(int argc, char **argv);
int restore_main(int argc, char **argv);
/* Writes a backup into `draft`, an empty file. `shelf` is NULL if the store has the sets itself. */
bool backup_fill(struct store *from, const char *shelf, const char *draft,
                 struct store_summary *summary, struct error *err);

/* The rest is what the two share. */
struct copy_options {
    const char *file;
    char *store;
    int64_t next_job_id; /* 0 unless it is given */
    bool replace;
    bool pause;
    bool json;
};

enum { COPY_PATIENCE_MS = 3600000 };

typedef bool copy_command(const struct copy_options *options, struct error *err);

/* Returns the exit status. */
int copy_command_main(const struct manual *manual, copy_command *run, int argc, char **argv);
void copy_print_json(const struct store_summary *summary);

/* For passing a backup between root and the system user: a new file in $TMPDIR or /var/tmp, which
 * the caller removes. -1 on failure. */
int copy_make_scratch(char **path, struct error *err);
bool copy_bytes(int from, int to, struct error *err);
