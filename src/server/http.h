/* The server's part in HTTP: it keeps berth-web running, which does the rest (see web/main.c). */
#pragma once

#include "model/request.h"

struct daemon;

struct http_options {
    char *address; /* NULL: HTTP is off */
    char *certificate;
    char *key;
};

/* Call before leaving the folder that its paths start from. It takes over the texts. */
bool http_configure(const struct http_options *options, struct error *err);
/* Returns once HTTP is being served. Call it after peers_listen(). */
bool http_open(struct daemon *daemon, struct error *err);
void http_close(void);

/* Replaces the secrets of API tokens by their hashes, which is all that the core may see. */
void http_hash_secrets(struct request *request);
