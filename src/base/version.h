/* The version of Berth that this is. */
#pragma once

#define BERTH_VERSION "0.1.0"
