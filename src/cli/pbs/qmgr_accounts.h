/* qmgr's account, user and qos objects, which are those that sacctmgr edits. */
#pragma once

#include "cli/pbs/qmgr_parse.h"
#include "cli/shared/account_directory.h"

bool config_is_of_accounts(enum config_kind kind);

/* NAMES[@default], where no names means all. It reads the directory only if it must. */
bool accounts_find_names(const struct statement *statement, struct directory *directory,
                         struct strings *names, struct error *err);
/* Fails if there is no object of that name. */
bool accounts_show(const struct statement *statement, const char *name,
                   const struct directory *directory, struct error *err);

/* Their parts of `print server`. Both leave out what a new cluster has anyway. */
void accounts_print_qos(const struct statement *statement, const struct directory *directory);
void accounts_print_tree(const struct statement *statement, const struct directory *directory);
