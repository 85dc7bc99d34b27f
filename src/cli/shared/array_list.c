#include "cli/shared/array_list.h"

#include <string.h>

#include "base/limits.h"

bool array_list_fits(const char *indices, struct error *err)
{
    return strlen(indices) <= DEFAULT_TEXT_LIMIT ||
           FAIL(err, ERR_TOO_LARGE,
                "the list of indices is %zu bytes long, and may be %d at most: use ranges such as "
                "0-9998:2, or submit several arrays",
                strlen(indices), (int)DEFAULT_TEXT_LIMIT);
}
