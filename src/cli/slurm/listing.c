#include "cli/slurm/listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/slurm/program.h"
#include "cli/slurm/times.h"

static bool set_format(struct listing *listing, const char *format, bool by_names)
{
    text_set(&listing->format, format);
    listing->by_names = by_names;
    return true;
}

bool listing_set_letters(void *listing, const char *value, struct error *err)
{
    return set_format(listing, value, false);
}

bool listing_set_names(void *listing, const char *value, struct error *err)
{
    return set_format(listing, value, true);
}

bool listing_set_interval(void *listing, const char *value, struct error *err)
{
    int64_t *seconds = &((struct listing *)listing)->interval;
    return (number_parse(value, seconds) && *seconds > 0 && *seconds <= INT32_MAX) ||
           FAIL(err, ERR_BAD_VALUE, "--iterate=%.80s\ngive a number of seconds", value);
}

void listing_layout(const struct listing *listing, const struct field_table *table,
                    const char *usual, struct layout *layout)
{
    if (listing->by_names)
        layout_parse_names(layout, table, listing->format);
    else
        layout_parse_letters(layout, table, text_or(listing->format, usual));
}

void listing_print(const struct listing *listing, struct layout *layout, const struct rows *rows,
                   int64_t now)
{
    layout_fit(layout, rows);
    if (!listing->no_header && (listing->long_form || listing->interval))
        date_print_heading(now);
    if (!listing->no_header) {
        chosen_cluster_print();
        layout_print_titles(layout);
    }
    layout_print_rows(layout, rows);
}

bool listing_repeats(const struct listing *listing)
{
    if (!listing->interval || putchar('\n') == EOF || fflush(stdout) != 0)
        return false;
    sleep((unsigned)listing->interval);
    return true;
}

void listing_free(struct listing *listing)
{
    free(listing->format);
    free(listing->sort);
}
