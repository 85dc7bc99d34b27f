#include "server/listen.h"

void peers_lead(struct daemon *daemon)
{
}

void peers_follow(struct daemon *daemon, const char *leader, const struct authority *authority)
{
}

const char *peers_address(const struct daemon *daemon)
{
    return NULL;
}
