/* A cluster's state folder: which one is meant, and the names of what is in it. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

#define HOME_SOCKET "berth.sock"
#define HOME_SERVER_PID "server.pid"
#define HOME_RELAY_PID "relay.pid" /* the agent that has the socket, on a host with no server */
#define HOME_SERVER_LOG "server.log"
#define HOME_STORE "store"           /* a folder that only the owner can enter */
#define HOME_ACCOUNTING "accounting" /* another such, with the accounting log */
#define HOME_NODES "nodes"           /* holds a folder for each agent on this host, with these: */
#define HOME_AGENT_PID "agent.pid"
#define HOME_AGENT_LOG "agent.log"

/* The folder of the cluster that a command talks to: $BERTH_HOME, else the user's private cluster
 * if there is one, else the system's. The path is absolute, and the caller frees it. */
char *home_find(void);

/* The folder for a cluster that this user starts, made if missing. Root's can be entered by every
 * user, and anyone else's by that user alone. NULL on failure. */
char *home_make(struct error *err);

/* Locks the file for the life of this process, and writes its id there. ERR_BUSY if another holds
 * it. Children do not inherit the lock; opening the file again in this process would drop it. */
bool pidfile_claim(const char *path, struct error *err);
/* The live process that holds the file, or 0. Unlike the number inside, it is never stale. */
pid_t pidfile_holder(const char *path);
