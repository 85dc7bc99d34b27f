/* Choosing among the hourly rows of usage, and adding them up. */
#pragma once

#include "cli/shared/account_directory.h"

/* The labels that rows are told apart by. Periods are in local time, and a week starts on Monday.
 */
enum usage_label {
    BY_ACCOUNT = 1 << 0,
    BY_USER = 1 << 1,
    BY_QUEUE = 1 << 2,
    BY_QOS = 1 << 3,
    BY_HOUR = 1 << 4,
    BY_DAY = 1 << 5,
    BY_WEEK = 1 << 6,
    BY_MONTH = 1 << 7,
    BY_YEAR = 1 << 8,
    BY_PERIOD = BY_HOUR | BY_DAY | BY_WEEK | BY_MONTH | BY_YEAR,
};

/* An empty list means any. */
struct usage_choice {
    struct strings accounts; /* with all that lie beneath them */
    struct strings users;
    struct strings queues;
    struct strings qos;
    int64_t since;
    int64_t until; /* 0: no bound */
};

/* Widens the period to whole hours, and reads the accounts and the chosen rows. */
bool usage_read(struct usage_choice *choice, struct directory *directory);
void usage_choice_free(struct usage_choice *choice);

/* Leaves one row for each set of the labels in `by`, in their order, and clears the other labels.
 */
void usage_add_up(struct usage_rows *rows, unsigned by);
