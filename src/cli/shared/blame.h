/* Pointing at the directive that made the server refuse a job. */
#pragma once

#include "cli/shared/script.h"

/* An option that can cause an error. */
struct suspect {
    enum error_code code;
    const char *subject; /* NULL: any */
    const char *option;  /* as option_spell() gives it */
    /* Its value must contain this, or if it is "", the error's subject. NULL: any value. */
    const char *mention;
};

/* Reports the line and a correct example, unless the cause is not in the script. The suspects end
 * in a row with no option, and the likelier come first. */
void blame_directive(const struct buf *script, const struct directive_syntax *syntax,
                     const struct command_line *given, const struct suspect *suspects,
                     const struct error *refusal);
