/* `berth import` and `berth config`: a whole configuration at once. */
#pragma once

#include "base/error.h"

int berth_import(int argc, char **argv);
int berth_config(int argc, char **argv);
int berth_config_log(int argc, char **argv);

/* Prints the error, says that nothing was changed if that is sure, and returns an exit status. */
int config_refuse(const struct error *err);
