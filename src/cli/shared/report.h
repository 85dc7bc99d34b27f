/* Moved. */
#pragma once

#include "command/report.h"
