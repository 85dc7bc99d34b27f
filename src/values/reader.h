/* `berthd value [NAME]`: how a hook that is a program of its own reads a job's stored values. */
#pragma once

/* Names the set's folder. It is no argument, since other users can see those. */
#define VALUES_VARIABLE "BERTH_VALUES"

int value_main(int argc, char **argv);
