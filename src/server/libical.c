#include "server/libical.h"

#include <dlfcn.h>

_Static_assert(ICAL_MAJOR_VERSION == 3, "the headers must be those of the library that is loaded");
#define LIBRARY "libical.so.3"
#define FIND(name) found = found && (ical.name = dlsym(library, "ical" #name));

struct libical ical;

bool libical_load(struct error *err)
{
    static bool loaded;
    if (loaded)
        return true;
    void *library = dlopen(LIBRARY, RTLD_NOW);
    bool found = library;
    LIBICAL_FUNCTIONS(FIND)
    loaded = found;
    return found ||
           FAIL(err, ERR_UNSUPPORTED,
                "a reservation that recurs needs libical on the server (Debian's libical3): %s",
                dlerror());
}
