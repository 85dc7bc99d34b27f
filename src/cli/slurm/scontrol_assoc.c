/* scontrol show assoc_mgr: each limit of accounts and QoS as LIMIT(USED), where N is no limit. */

#include <inttypes.h>
#include <string.h>

#include "base/units.h"
#include "cli/shared/account_directory.h"
#include "cli/slurm/names.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sacct_tres.h"
#include "cli/slurm/scontrol.h"

struct wanted {
    struct strings accounts, users, qos, flags;
};

struct sheet {
    const struct directory *directory;
    const char *line; /* what begins a record's later lines */
    struct buf text;
};

static void add_limit(struct sheet *sheet, int64_t limit, int64_t used)
{
    if (limit == UNSET)
        buf_add_char(&sheet->text, 'N');
    else
        buf_printf(&sheet->text, "%" PRId64, limit);
    buf_printf(&sheet->text, "(%" PRId64 ")", used);
}

/* Sizes are in megabytes, as a figure already is if it is multiplied by seconds. */
static void add_tres(struct sheet *sheet, const char *label, const struct resources *limits,
                     const struct figure_list *used, bool in_minutes)
{
    const struct resource_defs *defs = &sheet->directory->cluster.resources;
    struct strings names = {0};
    tres_resources(defs, &names);
    buf_printf(&sheet->text, "%s%s=", sheet->line, label);
    VEC_EACH (name, &names) {
        const struct resource_def *def = resource_def_named(defs, *name);
        const struct resource *limit = resources_find(limits, *name);
        int64_t unit = !def                          ? 1
                       : def->type == RESOURCE_SIZE  ? MIB
                       : def->type == RESOURCE_FLOAT ? FLOAT_UNIT
                                                     : 1;
        buf_add_text(&sheet->text, name == names.items ? "" : ",");
        tres_add_name(defs, *name, &sheet->text);
        buf_add_char(&sheet->text, '=');
        add_limit(sheet, limit ? limit->amount / unit : UNSET,
                  figures_get(used, *name) / (in_minutes ? 60 : unit));
    }
    strings_free(&names);
}

static void print_record(struct sheet *sheet, const struct caps *caps, const struct load *load)
{
    buf_printf(&sheet->text, "%sGrpJobs=", sheet->line);
    add_limit(sheet, caps->grp_jobs, load->jobs);
    buf_printf(&sheet->text, "%sGrpSubmitJobs=", sheet->line);
    add_limit(sheet, caps->grp_submit_jobs, load->submitted);
    buf_add_text(&sheet->text, " GrpWall=");
    add_limit(sheet, caps->grp_wall == UNSET ? UNSET : caps->grp_wall / 60,
              figures_get(&load->used_seconds, "walltime") / 60);
    add_tres(sheet, "GrpTRES", &caps->grp_tres, &load->tres, false);
    add_tres(sheet, "GrpTRESMins", &caps->grp_tres_mins, &load->used_seconds, true);
    add_tres(sheet, "GrpTRESRunMins", &caps->grp_tres_run_mins, &load->run_seconds, true);
    puts(buf_text(&sheet->text));
    buf_free(&sheet->text);
}

static bool allows(const struct strings *names, const char *name)
{
    return names->count == 0 || strings_contain(names, name);
}

static void print_associations(struct sheet *sheet, const struct wanted *wanted)
{
    puts("Association Records\n");
    VEC_EACH (branch, &sheet->directory->tree) {
        const struct account_def *account = branch->account;
        const char *user = association_user(account->name);
        if (!allows(&wanted->accounts, account_of(account)) ||
            (user && !allows(&wanted->users, user)))
            continue;
        buf_printf(&sheet->text,
                   "ClusterName=%s Account=%s UserName=%s Partition= Priority=%" PRId64
                   "%sParentAccount=%s",
                   cluster_name(&sheet->directory->cluster), account_of(account), text_or(user, ""),
                   account->priority == UNSET ? 0 : account->priority, sheet->line,
                   user ? "" : text_or(account->parent, ""));
        print_record(sheet, &account->caps, &account->load);
    }
    putchar('\n');
}

static void print_qos(struct sheet *sheet, const struct wanted *wanted)
{
    puts("QOS Records\n");
    VEC_EACH (qos, &sheet->directory->all.qos) {
        if (!allows(&wanted->qos, qos->name))
            continue;
        buf_printf(&sheet->text, "QOS=%s", qos->name);
        print_record(sheet, &qos->caps, &qos->load);
    }
}

static bool read_filter(char *word, struct wanted *wanted)
{
    const struct {
        const char *name;
        struct strings *list;
    } filters[] = {
        {"accounts", &wanted->accounts},
        {"users", &wanted->users},
        {"qos", &wanted->qos},
        {"flags", &wanted->flags},
    };
    char *value = strchr(word, '=');
    if (!value)
        return false;
    *value++ = '\0';
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        if (word_starts(word, filters[i].name)) {
            strings_split(filters[i].list, value, ",");
            return true;
        }
    }
    return false;
}

static int show(const struct scontrol *scontrol, const struct wanted *wanted)
{
    struct directory directory;
    struct sheet sheet = {&directory, scontrol->style.one_line ? " " : "\n    "};
    VEC_EACH (flag, &wanted->flags)
        if (!text_equal(*flag, "assoc") && !text_equal(*flag, "qos"))
            return complain("flags takes assoc and qos; for users, see 'sacctmgr show user'");
    int status = 0;
    if (directory_read(&directory, WHOLE_TREE, &(struct account_query){.with_usage = true})) {
        puts("Current Association Manager state\n");
        if (allows(&wanted->flags, "assoc"))
            print_associations(&sheet, wanted);
        if (allows(&wanted->flags, "qos"))
            print_qos(&sheet, wanted);
    } else {
        status = complain_of_refusal("scontrol: error: ", &directory.cluster.error);
    }
    directory_free(&directory);
    return status;
}

int scontrol_show_assoc(const struct scontrol *scontrol)
{
    struct wanted wanted = {0};
    bool ok = true;
    for (size_t i = 1; i < scontrol->count; i++)
        ok = ok && read_filter(scontrol->words[i], &wanted);
    int status = ok ? show(scontrol, &wanted)
                    : complain("assoc_mgr takes accounts=, users=, qos= and flags=assoc,qos");
    strings_free(&wanted.accounts);
    strings_free(&wanted.users);
    strings_free(&wanted.qos);
    strings_free(&wanted.flags);
    return status;
}
