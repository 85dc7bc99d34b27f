/* Every limit on what users may give or hold. docs/limits.md has a row for each, and a test keeps
 * the two alike. Sizes are in bytes. Figures that only tune an algorithm stay beside it. */
#pragma once

#include <stdint.h>

/* High enough for any machine, and low enough that sums and products of them cannot overflow. */
#define MOST_NODE_CPUS INT64_C(1048576)
#define MOST_CHUNKS INT64_C(10000000)
#define MOST_MEM (INT64_C(1) << 53)
#define MOST_MEM_PER_CPU (INT64_C(1) << 41)
#define MOST_SECONDS (INT64_C(100) * 365 * 86400)

enum {
    /* Files and messages */
    SCRIPT_LIMIT = 16 << 20,
    CONTEXT_LIMIT = 8 << 20,
    VALUE_LIMIT = 16 << 20,
    JOB_VALUES_LIMIT = 256 << 20,
    RECORD_VALUE_LIMIT = 4096,
    HOOK_FILE_LIMIT = 4 << 20,
    HOOKS_SIZE_LIMIT = 16 << 20,
    LIST_FILE_LIMIT = 16 << 20,
    INPUT_LINE_LIMIT = 32 << 20,
    TRACE_LINE_LIMIT = 64 << 10,
    FRAME_LIMIT = 64 << 20,
    DECODED_LIMIT = 256 << 20,

    /* Names and other text */
    JOB_NAME_LIMIT = 1024,
    JOB_PATH_LIMIT = 4096,
    COMMAND_LINE_LIMIT = 1 << 20,
    HOST_NAME_LIMIT = 255,
    CONFIG_NAME_LIMIT = 64,
    HOOK_NAME_LIMIT = 128,
    RESERVATION_NAME_LIMIT = 255,
    RESERVATION_TEXT_LIMIT = 4096,
    DEFAULT_TEXT_LIMIT = 64 << 10,

    /* Counts */
    MOST_ARRAY_TASKS = 1000001,
    MOST_ARRAY_INDICES = 4000001,
    MOST_SPLIT = 10000,
    MOST_DEPENDENCIES = 100000,
    MOST_NAMED_TASKS = 10000,
    HOSTLIST_LIMIT = 200000,
    MOST_CHUNK_GROUPS = 10000,
    MOST_JOB_RESOURCES = 2000,
    MOST_STEP_TASKS = 1 << 22,
    MOST_NODE_TASKS = 4096,
    MOST_NODE_GPUS = 1024,
    MOST_OCCURRENCES = 1000,
    MOST_MAIL_ADDRESSES = 20,
    MOST_IMPORTED_FILES = 10000,

    /* Nesting */
    DEEPEST_EXPRESSION = 64,
    DEEPEST_INCLUDE = 16,
    MOST_HOPS = 8,

    /* What one user may hold of a daemon */
    MOST_USER_DESCRIPTORS = 32768,
    USER_BYTES_LIMIT = 256 << 20,
    MOST_USER_CHANGES = 1024,
    MOST_USER_REQUESTS = 20000, /* in a second */
    USER_TURN_MS = 4,
    MOST_USER_COPIES = 32,
    MOST_USER_READERS = 32,
    MOST_API_TOKENS = 64,

    /* Between hosts */
    MOST_CHANNELS = 16384,
    MOST_STRANGERS = 1024,
    STRANGER_BYTES = 16 << 10,
};
