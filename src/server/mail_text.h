/* The text of mail. Of what a user wrote, only plain addresses reach a header; the rest is escaped
 * in the body. Nothing here does I/O but to read the time zone. */
#pragma once

#include "core/core.h"

struct mail {
    int64_t uid; /* whose job it is about */
    char *owner; /* that user's own address; NULL if the name cannot be one */
    char *to;    /* plain addresses, as a header has them */
    char *subject;
    struct buf body;
};

/* For any EFFECT_NEWS. NULL if it calls for no mail. */
struct mail *mail_compose(const struct effect *news);
/* What sendmail is to read. `from` may be NULL. */
char *mail_text(const struct mail *mail, const char *from);
/* Takes NULL. */
void mail_free(struct mail *mail);
