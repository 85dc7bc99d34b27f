/* The variables that qsub sends with a job. The node adds the rest. */

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text_sets.h"
#include "cli/pbs/job_options.h"
#include "command/report.h"

static void describe_origin(const struct job *job, struct strings *env)
{
    static const char *const copied[][2] = {
        {"PBS_O_HOME", "HOME"}, {"PBS_O_LANG", "LANG"}, {"PBS_O_LOGNAME", "LOGNAME"},
        {"PBS_O_PATH", "PATH"}, {"PBS_O_MAIL", "MAIL"}, {"PBS_O_SHELL", "SHELL"},
        {"PBS_O_TZ", "TZ"},
    };
    struct utsname system;
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        pairs_set(env, copied[i][0], getenv(copied[i][1]));
    pairs_set(env, "PBS_O_WORKDIR", text_or(job->workdir, job->submit_dir));
    pairs_set(env, "PBS_O_INITDIR", job->workdir);
    pairs_set(env, "PBS_O_SYSTEM", uname(&system) == 0 ? system.sysname : NULL);
}

bool draft_set_variables(struct draft *draft)
{
    struct strings *env = &draft->context->env;
    describe_origin(&draft->job, env);
    /* A job that submits another must not hand on its own origin or array index. */
    for (char **pair = environ; draft->export_all && *pair; pair++)
        if (strchr(*pair, '=') && !text_after(*pair, "PBS_O_") && !text_after(*pair, "PBS_ARRAY"))
            strings_add(env, *pair);
    VEC_EACH (name, &draft->variables) {
        char *equals = strchr(*name, '=');
        if (equals)
            *equals = '\0';
        const char *value = equals ? equals + 1 : getenv(*name);
        if (!value || !**name) {
            report("qsub: cannot send environment with the job\n"
                   "qsub: -v names '%s', which is not set: export it, or write -v NAME=VALUE",
                   *name);
            return false;
        }
        text_give(name, text_format("%s=%s", *name, value));
    }
    pairs_set_all(env, &draft->variables);
    return true;
}
