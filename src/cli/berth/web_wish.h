/* The HTTP options of `berth up`. They are kept in the cluster's folder, which is the working one,
 * so that a bare `berth up` brings HTTP back too. */
#pragma once

#include "cli/berth/local.h"

struct web_wish {
    char *address; /* NULL: as it was */
    char *certificate;
    char *key;
};

/* For an option's row. It makes the path absolute. */
bool web_wish_set_file(void *path, const char *value, struct error *err);
void web_wish_free(struct web_wish *wish);

/* Starts or restarts the server, if the wish changes anything. If it cannot be met, the server is
 * left as it was. */
bool web_wish_grant(const struct web_wish *wish, struct local *local, struct error *err);
/* Appends the kept options to a server's command line. */
void web_wish_add_kept(struct strings *words);
/* Says where the running server's page is, if it has one. */
void web_wish_announce(void);
