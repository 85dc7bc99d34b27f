/* The options and the printing that squeue and sinfo share. */
#pragma once

#include "cli/slurm/layout.h"

struct listing {
    char *format;
    bool by_names; /* the format is that of -O, and not of -o */
    char *sort;
    int64_t interval; /* seconds between repeats; 0: list once */
    bool no_header;
    bool long_form;
};

bool listing_set_letters(void *listing, const char *value, struct error *err);
bool listing_set_names(void *listing, const char *value, struct error *err);
bool listing_set_interval(void *listing, const char *value, struct error *err);

/* From the format that was given, else from the letters of `usual`. */
void listing_layout(const struct listing *listing, const struct field_table *table,
                    const char *usual, struct layout *layout);
void listing_print(const struct listing *listing, struct layout *layout, const struct rows *rows,
                   int64_t now);
/* After --iterate's pause, true. */
bool listing_repeats(const struct listing *listing);
void listing_free(struct listing *listing);

/* Rows for a command whose state has a `listing`. `prefix` begins its variables' names. */
// clang-format off
#define LISTING_ROWS(type, prefix) \
    {'o', "format", OPTION_VALUE, listing_set_letters, offsetof(type, listing), "'%.9P %N'", \
     "the fields, by letter"}, \
    {'O', "Format", OPTION_VALUE, listing_set_names, offsetof(type, listing), "partition:9", \
     "the fields, by name"}, \
    {'i', "iterate", OPTION_VALUE, listing_set_interval, offsetof(type, listing), "5", \
     "list again every so many seconds"}, \
    {'l', "long", OPTION_SETS_FLAG(type, listing.long_form), .help = "show more fields"}, \
    {'h', "noheader", OPTION_SETS_FLAG(type, listing.no_header), .help = "print no titles"}, \
    {'S', "sort", OPTION_SETS_TEXT(type, listing.sort), "P,-t", "the fields to sort by", \
     prefix "_SORT"}, \
    {'a', "all", ALREADY_SO("every partition, as always: none is hidden", prefix "_ALL")}, \
    {0, "hide", ALREADY_SO("leave out hidden partitions, of which there are none", NULL)}, \
    {0, "noconvert", OPTION_FLAG, option_keep_megabytes, .help = "give memory in megabytes"}, \
    FEDERATION_ROWS(prefix), \
    VERBOSE_ROW
// clang-format on
