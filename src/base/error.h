/* Errors. A function that can fail returns false and fills a `struct error`. The code lets each
 * dialect print its own message and exit status; the text names the cause and the remedy. */
#pragma once

#include <stdbool.h>

#include "base/mem.h"

/* These numbers are stored and sent: add new ones at the end. */
enum error_code {
    ERR_NONE,
    ERR_SYSTEM,      /* a system call failed */
    ERR_PROTOCOL,    /* a message could not be understood */
    ERR_UNREACHABLE, /* no answer from the server */
    ERR_STORE,       /* the server cannot record changes */
    ERR_USAGE,       /* a bad command line or directive */
    ERR_UNSUPPORTED, /* well formed, but Berth does not do it */
    ERR_TOO_LARGE,
    ERR_DENIED,
    ERR_BAD_USER, /* this user cannot run jobs here */
    ERR_BAD_VALUE,
    ERR_BAD_NAME,
    ERR_READ_ONLY,
    ERR_EXISTS,
    ERR_BUSY,
    ERR_UNKNOWN_ATTRIBUTE,
    ERR_UNKNOWN_RESOURCE,
    ERR_UNKNOWN_JOB,
    ERR_UNKNOWN_QUEUE,
    ERR_UNKNOWN_NODE,
    ERR_JOB_FINISHED,
    ERR_JOB_STATE,   /* the action makes no sense in the job's state */
    ERR_JOB_STARTED, /* the attribute is fixed while the job runs */
    ERR_NOT_RERUNNABLE,
    ERR_NO_DEFAULT_QUEUE,
    ERR_QUEUE_DISABLED,
    ERR_QUEUE_INCOMPLETE,
    ERR_OVER_LIMIT,
    ERR_ARRAY_TOO_LARGE,
    ERR_UNFIT,              /* no node is large enough; the subject is the resource */
    ERR_MISPLACED_RESOURCE, /* it exists, but not at that level */
    ERR_UNKNOWN_FEATURE,
    ERR_BAD_DEPENDENCY,
    ERR_NO_ROUTE, /* every destination of a routing queue refuses the job */
    ERR_NO_ROOM,  /* the job cannot be run now */
    ERR_IS_ARRAY, /* the action needs one job or task */
    ERR_UNKNOWN_RESERVATION,
    ERR_BAD_TIME,
    ERR_BAD_RULE,        /* of recurrence; the subject is "rule", "zone" or "duration" */
    ERR_UNKNOWN_ACCOUNT, /* or the user has no association with it */
    ERR_UNKNOWN_QOS,     /* or the job may not use it */
    ERR_UNKNOWN_USER,
    ERR_ACCOUNT_LIMIT, /* a cap or a quota; the subject is its word, as in `reason_limit` */
    ERR_HOOK,          /* one refused the request, in its own words; the subject is its name */
    ERR_UNKNOWN_HOOK,
    ERR_HOOK_FAILED, /* these three have the same subject as ERR_HOOK */
    ERR_HOOK_TIMED_OUT,
    ERR_STOP_REFUSED, /* by an execjob_preterm hook */
    ERR_UNKNOWN_STEP,
};

struct error {
    enum error_code code;
    char subject[96]; /* the attribute, resource or object at fault; may be empty */
    char text[512];   /* may quote users' text: print it with buf_add_printable() */
};

PRINTF_LIKE(4)
void error_set(struct error *err, enum error_code code, const char *subject, const char *format,
               ...);
/* ERR_SYSTEM, with ": " and errno's text appended. */
PRINTF_LIKE(2) void error_set_errno(struct error *err, const char *format, ...);
/* Puts context in front of the text. */
PRINTF_LIKE(2) void error_prefix(struct error *err, const char *format, ...);

/* Each sets the error and is false: `return FAIL(err, ERR_BUSY, "...")`. They are macros so that
 * static analysis sees the result. */
#define FAIL(err, code, ...) (error_set(err, code, "", __VA_ARGS__), false)
#define FAIL_ABOUT(err, code, subject, ...) (error_set(err, code, subject, __VA_ARGS__), false)
#define FAIL_ERRNO(err, ...) (error_set_errno(err, __VA_ARGS__), false)
