#pragma once

#include "link/names.h"
