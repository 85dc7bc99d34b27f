/* The door of a job: a socket in its part's folder, by which its shepherd takes in processes that
 * it did not start. It belongs to the job's owner, and only that user and root can connect.
 *
 * A caller sends one packet, "VERB UID PID", where UID is the user whom it speaks for. The answer
 * is one packet of texts that each end in a NUL:
 *
 *   a verdict
 *   the job, as 12 or 12[3]
 *   with LOGIN_SHUT, why; else the path of the job's mount namespace, or nothing
 *   NAME=VALUE, any number of times, for the environment of an adopted process
 *
 * The PAM module includes this and nothing else of the model. */
#pragma once

#define LOGIN_DOOR "door"

#define LOGIN_LOOK "look"     /* would the job take a process in? */
#define LOGIN_ENTER "enter"   /* the caller itself, which is root, on the user's behalf */
#define LOGIN_ATTACH "attach" /* one of the user's processes, with its descendants */

#define LOGIN_OPEN "open"
#define LOGIN_INSIDE "inside" /* the process is in this job */
#define LOGIN_SHUT "shut"

enum { LOGIN_PACKET_LIMIT = 8192 };
