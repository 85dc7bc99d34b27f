#include "cli/pbs/errors.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "command/report.h"
#include "model/job.h"

struct wording {
    enum error_code code;
    int number;
    const char *text;
    const char *before_subject; /* NULL: the subject is not named */
    bool terse;
};

/* The first row also serves any code that has none. Spaces at the end of a text are PBS's. */
static const struct wording wordings[] = {
    {ERR_SYSTEM, 15010, "System error"},
    {ERR_PROTOCOL, 15031, "Protocol error"},
    {ERR_UNREACHABLE, 15010, "cannot connect to server"},
    {ERR_STORE, 15011, "Internal server error"},
    {ERR_USAGE, 15004, "Invalid request"},
    {ERR_UNSUPPORTED, 15029, "No support for requested service"},
    {ERR_TOO_LARGE, 15014, "Illegal attribute or resource value", " "},
    {ERR_DENIED, 15007, "Unauthorized Request "},
    {ERR_BAD_USER, 15023, "Bad UID for job execution"},
    {ERR_BAD_GROUP, 15024, "Bad GID for job execution"},
    {ERR_BAD_VALUE, 15014, "Illegal attribute or resource value", " "},
    {ERR_BAD_NAME, 15028, "Illegal name"},
    {ERR_READ_ONLY, 15003, "Cannot set attribute, read only or insufficient permission ", " "},
    {ERR_EXISTS, 15025, "Queue already exists"},
    {ERR_BUSY, 15027, "Cannot delete busy object"},
    {ERR_UNKNOWN_ATTRIBUTE, 15002, "Undefined attribute ", " "},
    {ERR_UNKNOWN_RESOURCE, 15035, "Unknown resource", " "},
    {ERR_UNKNOWN_JOB, 15001, "Unknown Job Id", .terse = true},
    {ERR_UNKNOWN_QUEUE, 15018, "Unknown queue"},
    {ERR_UNKNOWN_NODE, 15062, "Unknown node "},
    {ERR_JOB_FINISHED, 15139, "Job has finished", .terse = true},
    {ERR_JOB_STATE, 15016, "Request invalid for state of job"},
    {ERR_JOB_STARTED, 15015, "Cannot modify attribute while job running ", " "},
    {ERR_NOT_RERUNNABLE, 15038, "job is not rerunnable"},
    {ERR_NO_DEFAULT_QUEUE, 15037, "No default queue specified"},
    {ERR_QUEUE_DISABLED, 15021, "Queue is not enabled"},
    {ERR_QUEUE_INCOMPLETE, 15030, "Cannot enable queue, incomplete definition"},
    {ERR_OVER_LIMIT, 15036, "Job violates queue and/or server resource limits"},
    {ERR_UNFIT, 15036, "Job violates queue and/or server resource limits"},
    {ERR_ARRAY_TOO_LARGE, 15107, "Array job exceeds server or queue size limit"},
    {ERR_MISPLACED_RESOURCE, 15014, "Illegal attribute or resource value", " "},
    {ERR_UNKNOWN_FEATURE, 15035, "Unknown resource", ": "},
    {ERR_BAD_DEPENDENCY, 15014, "Illegal attribute or resource value depend"},
    {ERR_NO_ROUTE, 15039, "Job rejected by all possible destinations"},
    {ERR_NO_ROOM, 15044, "Resource temporarily unavailable"},
    {ERR_IS_ARRAY, 15004, "Invalid request"},
    {ERR_UNKNOWN_ACCOUNT, 15014, "Illegal attribute or resource value Account_Name"},
    {ERR_UNKNOWN_QOS, 15014, "Illegal attribute or resource value Resource_List.qos"},
    {ERR_UNKNOWN_USER, 15023, "Bad UID for job execution"},
    {ERR_ACCOUNT_LIMIT, 15036, "Job violates queue and/or server resource limits"},
    {ERR_RESOURCE_EXISTS, 15055, "Duplicate entry in list "},
    {ERR_RESOURCE_BUSY, 15174, "Resource busy on job"},
    {ERR_UNKNOWN_IN_CHUNK, 15035, "Unknown resource", ": "},
    {ERR_NOT_FOR_CHUNK, 15108, "Resource invalid in \"select\" specification", ": "},
    {ERR_BESIDE_SELECT, 15109,
     "\"-lresource=\" cannot be used with \"select\" or \"place\", resource is", ": "},
    {ERR_NODES_AND_SELECT, 15110, "Cannot be used with select or place", ": "},
    {ERR_PLACE_ALONE, 15111, "Cannot have \"place\" without \"select\""},
    {ERR_UNKNOWN_SIGNAL, 15013, "Unknown/illegal signal name"},
    {ERR_WRONG_RESUME, 15177, "Job can not be resumed with the requested resume signal"},
    {ERR_NODE_EXISTS, 15066, "Node name already exists"},
    {ERR_NODE_STATE, 15067, "Illegal value for node state"},
    {ERR_HOOK, 15136, .terse = true},
    {ERR_HOOK_FAILED, 15136, "encountered an exception", .terse = true},
    {ERR_HOOK_TIMED_OUT, 15136, "got an alarm call", .terse = true},
    {ERR_STOP_REFUSED, 15169, "hook rejected request"},
};

static const struct wording *wording_of(const struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(wordings); i++)
        if (wordings[i].code == err->code)
            return &wordings[i];
    return &wordings[0];
}

int pbs_error_number(const struct error *err)
{
    return wording_of(err)->number;
}

/* PBS exits with the error's number, of which a shell sees the low byte. */
int pbs_exit_status(const struct error *err)
{
    return pbs_error_number(err) % 256;
}

char *pbs_error_text(const struct error *err)
{
    const struct wording *wording = wording_of(err);
    if (err->code == ERR_HOOK)
        return text_copy(err->text);
    if (err->code == ERR_HOOK_FAILED || err->code == ERR_HOOK_TIMED_OUT)
        return text_format("request rejected as filter hook '%s' %s. Please inform Admin",
                           err->subject, wording->text);
    if (wording->before_subject && *err->subject)
        return text_format("%s%s%s", wording->text, wording->before_subject, err->subject);
    return text_copy(wording->text);
}

int pbs_report_line(const struct error *err, const char *object)
{
    char *text = pbs_error_text(err);
    report("%s: %s%s%s", program_invocation_short_name, text, object ? " " : "",
           text_or(object, ""));
    free(text);
    return pbs_exit_status(err);
}

int pbs_report(const struct error *err, const char *object)
{
    int status = pbs_report_line(err, object);
    if (*err->text && !wording_of(err)->terse)
        report("%s: %s", program_invocation_short_name, err->text);
    return status;
}

void pbs_name_subject(struct error *err)
{
    const struct attr *attr = schema_find(&job_schema, err->subject);
    bool names_resource = err->code == ERR_READ_ONLY && !attr;
    char *name = NULL;
    if (text_equal(err->subject, "keeper"))
        err->code = ERR_WRONG_RESUME;
    else if (text_equal(err->subject, "demand"))
        name = text_copy("Resource_List.select");
    else if (*err->subject && (names_resource || strstr(err->subject, "_walltime")))
        name = text_format("Resource_List.%s", err->subject);
    else if (err->code == ERR_JOB_STARTED && attr)
        name = text_copy(attr_label(attr));
    if (err->code == ERR_JOB_STARTED && strstr(err->subject, "_path"))
        error_set(err, err->code, text_or(name, ""),
                  "the job has that file open: rename it with mv, and the job goes on writing it");
    else if (name)
        error_set(err, err->code, name, "%s", err->text);
    free(name);
}

bool pbs_unsupported(struct error *err, const char *what, const char *remedy)
{
    return FAIL(err, ERR_UNSUPPORTED, "this version of Berth has no %s: %s", what, remedy);
}
