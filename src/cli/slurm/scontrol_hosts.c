/* scontrol show hostnames, hostlist and hostlistsorted, which need no server. */

#include <stdlib.h>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/limits.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scontrol.h"
#include "command/report.h"

/* A list that begins with a slash names a file. Slurm exits with 0 after these errors, which lets a
 * job go on with no hosts; here they are failures. */
static bool read_hosts(const char *list, struct strings *hosts)
{
    struct buf file = {0};
    struct error err;
    if (!list) {
        complain("host list is empty");
        return false;
    }
    bool in_file = *list == '/';
    bool ok = (!in_file || file_read(list, LIST_FILE_LIMIT, &file, &err)) &&
              hostlist_expand(in_file ? buf_text(&file) : list, hosts, &err);
    if (!ok) {
        complain_of(&err);
        report("Invalid hostlist: %s", list);
    }
    buf_free(&file);
    return ok;
}

int show_hostnames(const struct scontrol *scontrol, const char *list)
{
    struct strings hosts = {0};
    list = text_or(list, text_or(getenv("SLURM_NODELIST"), getenv("SLURM_JOB_NODELIST")));
    bool ok = read_hosts(list, &hosts);
    for (size_t i = 0; ok && i < hosts.count; i++)
        puts(hosts.items[i]);
    strings_free(&hosts);
    return !ok;
}

static int fold_hosts(const char *list, bool sorted)
{
    struct strings hosts = {0};
    struct buf text = {0};
    bool ok = read_hosts(list, &hosts);
    if (sorted)
        hostlist_sort(&hosts);
    hostlist_format(&hosts, &text);
    if (ok)
        puts(buf_text(&text));
    strings_free(&hosts);
    buf_free(&text);
    return !ok;
}

int show_hostlist(const struct scontrol *scontrol, const char *list)
{
    return fold_hosts(list, false);
}

int show_sorted_hostlist(const struct scontrol *scontrol, const char *list)
{
    return fold_hosts(list, true);
}
