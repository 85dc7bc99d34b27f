/* Moved. */
#pragma once

#include "command/manual.h"
