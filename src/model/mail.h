/* Mail addresses. Only plain ones are ever used, so that none can be read as an option, a file, a
 * program or another header. */
#pragma once

#include "base/text.h"

/* NAME or NAME@DOMAIN. */
bool mail_address_is_plain(const char *address);
/* Appends the plain ones in a list with commas or spaces between. False if there were others. */
bool mail_addresses(const char *list, struct strings *plain);
bool mail_list_is_plain(const char *list);
