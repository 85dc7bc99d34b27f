/* Sending mail, through a few sendmail processes at a time. Past `mail_limit` in a minute, a user's
 * messages become lines of one summary, so a flood costs little and delays nobody else. */
#pragma once

#include "server/daemon.h"
#include "server/mail_text.h"

void mail_open(struct daemon *daemon);
/* An engine_driver's `mail`, whose context is the daemon. Takes over the message. */
void mail_post(void *context, struct mail *mail);
/* Gives what is waiting a moment to leave. */
void mail_close(struct daemon *daemon);
