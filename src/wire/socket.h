/* The Unix socket in a cluster's folder, however long the folder's path is. */
#pragma once

/* Each returns a blocking, close-on-exec descriptor, or -1 with errno set. */
int socket_connect(const char *home);
/* Replaces any old socket, so hold the server's pid file first. Everyone who can enter the folder
 * can connect. */
int socket_listen(const char *home);
