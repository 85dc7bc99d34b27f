/* Moved. */
#pragma once

#include "command/command.h"
