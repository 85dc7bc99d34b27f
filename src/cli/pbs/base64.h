/* Base64 in lines, as qmgr writes hooks' files. OpenSSL has it too, but the commands do not load
 * that library. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

void base64_encode(const struct buf *bytes, struct buf *out);
bool base64_decode(const struct buf *text, struct buf *bytes, struct error *err);
