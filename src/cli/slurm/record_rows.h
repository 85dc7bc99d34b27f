/* Short forms for the tables of `scontrol show`. */
#pragma once

#include "cli/slurm/tables.h"
#include "cli/slurm/times.h"

#define LINE .flags = FIELD_NEW_LINE
#define LINE_IF_SET .flags = (FIELD_NEW_LINE | FIELD_OPTIONAL)
#define SPACED_LINE_IF_SET .flags = (FIELD_NEW_LINE | FIELD_OPTIONAL | FIELD_SPACED)
#define IF_SET .flags = FIELD_OPTIONAL
#define NONE .absent = "(null)"
#define DATE(function) .number = (function), .style = date_format, .absent = "Unknown"
#define SPAN(function) .number = (function), .style = span_format
#define MEMORY(function) .number = (function), .style = style_memory

/* Appends the value in capitals. */
void add_in_capitals(row_text *value, const struct row *row, struct buf *out);
row_text node_state_in_capitals, partition_state_in_capitals;
