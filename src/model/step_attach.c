#include "model/step_attach.h"

#include <inttypes.h>
#include <stdio.h>

/* Every user can list such addresses, so this has only a hash of the token. */
socklen_t attach_address(const char *token, int64_t step, struct sockaddr_un *address)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (const char *c = token; *c; c++)
        hash = (hash ^ (unsigned char)*c) * UINT64_C(0x100000001b3);
    *address = (struct sockaddr_un){AF_UNIX};
    int size = snprintf(address->sun_path + 1, sizeof address->sun_path - 1,
                        "berth.step.%016" PRIx64 ".%" PRId64, hash, step);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + size);
}
