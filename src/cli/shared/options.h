/* Moved. */
#pragma once

#include "command/options.h"
