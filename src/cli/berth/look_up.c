#include "cli/berth/look_up.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "command/report.h"

static unsigned id_of(const char *word)
{
    return (unsigned)strtoul(word, NULL, 10);
}

static bool print_user(const struct passwd *user)
{
    return !user || putpwent(user, stdout) == 0;
}

static bool print_group(const struct group *group)
{
    return !group || putgrent(group, stdout) == 0;
}

static bool print_groups(const char *user, gid_t gid)
{
    int count = NGROUPS_MAX;
    gid_t *groups = mem_alloc(NGROUPS_MAX, sizeof *groups);
    getgrouplist(user, gid, groups, &count);
    for (int i = 0; i < MIN_OF(count, NGROUPS_MAX); i++)
        printf("%u\n", groups[i]);
    free(groups);
    return true;
}

static bool answer(int count, char **words)
{
    if (count == 3 && text_equal(words[0], LOOK_UP_GROUPS))
        return print_groups(words[1], id_of(words[2]));
    if (count != 2)
        return false;
    if (text_equal(words[0], LOOK_UP_USER))
        return print_user(getpwnam(words[1]));
    if (text_equal(words[0], LOOK_UP_UID))
        return print_user(getpwuid(id_of(words[1])));
    if (text_equal(words[0], LOOK_UP_GROUP))
        return print_group(getgrnam(words[1]));
    return text_equal(words[0], LOOK_UP_GID) && print_group(getgrgid(id_of(words[1])));
}

int look_up_main(int count, char **words)
{
    if (answer(count, words) && putchar('\n') != EOF)
        return EXIT_SUCCESS;
    report("berth: cannot answer that look-up; " LOOK_UP_OPTION " is for qsub and sbatch");
    return EXIT_FAILURE;
}
