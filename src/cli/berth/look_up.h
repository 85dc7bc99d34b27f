/* `berth --look-up KIND KEY...`: asks the name services on behalf of the static qsub and sbatch. */
#pragma once

#define LOOK_UP_OPTION "--look-up"

#define LOOK_UP_USER "user"     /* by name; the answer is a line as in /etc/passwd */
#define LOOK_UP_UID "uid"       /* likewise, by number */
#define LOOK_UP_GROUP "group"   /* by name; a line as in /etc/group */
#define LOOK_UP_GID "gid"       /* likewise, by number */
#define LOOK_UP_GROUPS "groups" /* of a user and a gid, as initgroups() has them; one to a line */

/* Prints the answer, if there is one, and then an empty line. `words` starts at the kind. */
int look_up_main(int count, char **words);
