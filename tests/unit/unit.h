/* cmocka, with the headers that it needs before it. */
#pragma once

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

#include "base/buf.h"

/* Checks what was built in a buffer, and frees it. */
#define assert_built(buf, expected) \
    do { \
        assert_string_equal(buf_text(buf), expected); \
        buf_free(buf); \
    } while (0)
