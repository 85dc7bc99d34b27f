/* sreport: what was asked for, and the reports that answer it. */
#pragma once

#include "cli/shared/account_usage.h"
#include "cli/slurm/sacct_filters.h"
#include "cli/slurm/sacct_sheet.h"
#include "cli/slurm/selection.h"
#include "command/manual.h"

struct time_form {
    const char *name;
    const char *words;
    int64_t seconds; /* in its unit; 0: only the percentage is shown */
    bool with_percent;
};

/* The conditions that only the reports of jobs' sizes take. */
struct size_choice {
    struct selection jobs;
    struct sacct_filters filters;
    struct strings grouping;
    bool flat, as_parents, counts_jobs;
};

struct sreport {
    struct sheet sheet;
    struct usage_choice choice;
    struct strings tres; /* as written */
    const struct time_form *time;
    char *format;
    int64_t top_count;
    bool as_tree, grouped;
    struct size_choice sizes;

    struct directory directory;
    struct strings resources;    /* that `tres` names */
    struct figure_list capacity; /* of the present nodes, by resource */
};

struct report_kind {
    const char *type;
    const char *names;
    const char *title;
    const char *columns; /* before TRES Name, */
    const char *figures; /* and after it */
    void (*print)(struct sreport *sreport);
    const char *help;
    unsigned sizes_by; /* if not 0, it is made from jobs by sreport_sizes(), and has no `print` */
};

enum { SIZES_BY_ACCOUNT = 1 << 0, SIZES_BY_WCKEY = 1 << 1 };

/* These two return an exit status. */
int sreport_run(struct sreport *sreport, const struct strings *words);
int sreport_sizes(struct sreport *sreport, const struct report_kind *kind);

void sreport_print_heading(const struct sreport *sreport, const char *title, bool with_seconds,
                           const char *unit);
void sreport_put_time(struct sreport *sreport, const char *title, int64_t seconds, int64_t whole);
const char *sreport_parent_of(const struct directory *directory, const char *name);
void sreport_describe_reports(struct entries *entries);
void sreport_describe_conditions(struct entries *entries);

/* Both end in {0}. */
extern const struct report_kind report_kinds[];
extern const struct sheet_field sreport_fields[];
