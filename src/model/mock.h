/* What `berth up` and `berthd mock` agree on. The server knows nothing of mock nodes. */
#pragma once

#define MOCK_PREFIX "mock" /* of their names */
#define MOCK_PID "mock.pid"
#define MOCK_LOG "mock.log"

enum { MOST_MOCK_NODES = 1000000 };
