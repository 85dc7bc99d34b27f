/* sacctmgr dump: the tree as a file that `load` reads. */

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "cli/slurm/program.h"
#include "cli/slurm/sacctmgr.h"
#include "command/report.h"

#define HEADING \
    "# Load this with: sacctmgr load FILE\n" \
    "# Each Account or User lies under the last Parent line, which must name an account that\n" \
    "# exists or has been defined. Settings follow in any order, each after a colon.\n"

struct dumper {
    const struct directory *directory;
    FILE *out;
};

static void write_quoted(const struct dumper *dumper, const char *text)
{
    struct buf quoted = {0};
    struct buf safe = {0};
    for (const char *c = text; *c; c++) {
        if (*c == '\'' || *c == '\\')
            buf_printf(&quoted, "\\x%02x", *c);
        else
            buf_add_char(&quoted, *c);
    }
    buf_add_printable(&safe, buf_text(&quoted));
    fprintf(dumper->out, "'%s'", buf_text(&safe));
    buf_free(&quoted);
    buf_free(&safe);
}

static void write_terms(const struct dumper *dumper, enum owner owner, const void *object)
{
    const struct schema *schema = owner == OF_USER ? &user_schema : &account_schema;
    for (const struct term *term = terms; term->name; term++) {
        struct buf value = {0};
        if (!(term->owners & owner) || !term->title || term->form == FORM_ONE_TRES ||
            !term_is_set(term, schema, object))
            continue;
        term_format(term, schema, object, &dumper->directory->cluster.resources, true, &value);
        fprintf(dumper->out, ":%s=", term->name);
        if (term->form == FORM_WORDS || term->form == FORM_LIST || term->form == FORM_ADMIN)
            write_quoted(dumper, buf_text(&value));
        else
            fputs(buf_text(&value), dumper->out);
        buf_free(&value);
    }
}

/* `coordinated` has the accounts that have any coordinator. */
static void write_user(const struct dumper *dumper, const char *name,
                       const struct account_list *coordinated)
{
    const struct user_def *user = directory_user(dumper->directory, name);
    struct buf accounts = {0};
    fprintf(dumper->out, "User - '%s'", name);
    if (user)
        write_terms(dumper, OF_USER, user);
    VEC_EACH (account, coordinated) {
        if (strings_contain(&account->coordinators, name)) {
            buf_separate(&accounts, ",");
            buf_add_text(&accounts, account->name);
        }
    }
    if (accounts.size)
        fprintf(dumper->out, ":Coordinator='%s'", accounts.data);
    buf_free(&accounts);
}

static void write_children(const struct dumper *dumper, const struct branch *parent,
                           const struct account_list *coordinated)
{
    const struct branch *end = dumper->directory->tree.items + dumper->directory->tree.count;
    for (const struct branch *child = parent + 1; child < end && child->depth > parent->depth;
         child++) {
        const char *user = association_user(child->account->name);
        if (child == parent + 1)
            fprintf(dumper->out, "Parent - '%s'\n", parent->account->name);
        if (child->depth > parent->depth + 1)
            continue;
        if (user) {
            write_user(dumper, user, coordinated);
        } else {
            struct account_def described = account_described(child->account);
            fprintf(dumper->out, "Account - '%s'", described.name);
            write_terms(dumper, OF_ACCOUNT, &described);
        }
        write_terms(dumper, OF_ASSOCIATION, child->account);
        fputc('\n', dumper->out);
    }
}

static void write_tree(const struct dumper *dumper, const struct account_def *root)
{
    struct account_list coordinated = {0};
    VEC_EACH (account, &dumper->directory->all.accounts)
        if (account->coordinators.count)
            *VEC_ADD(&coordinated) = *account;
    fprintf(dumper->out, HEADING "Cluster - '%s'", cluster_name(&dumper->directory->cluster));
    write_terms(dumper, OF_ASSOCIATION, root);
    fputc('\n', dumper->out);
    VEC_EACH (branch, &dumper->directory->tree)
        write_children(dumper, branch, &coordinated);
    VEC_FREE(&coordinated);
}

int sacctmgr_dump(const struct wish *wish)
{
    const struct account_def *root = directory_account(&wish->directory, ROOT_ACCOUNT);
    const char *cluster = cluster_name(&wish->directory.cluster);
    char usual[NAME_MAX];
    snprintf(usual, sizeof usual, "./%s.cfg", cluster);
    const char *path = text_or(wish->file, usual);
    if (wish->operand && !text_equal(wish->operand, cluster))
        return complain("Cluster %s doesn't exist: write dump %s file=PATH", wish->operand,
                        cluster);
    if (wish->directory.cluster.role < ROLE_OPERATOR || !root)
        return complain("Access/permission denied: only an operator or a manager may dump");
    if (!wish->file)
        report(" No filename given, using %s.", path);
    struct dumper dumper = {&wish->directory, fopen(path, "we")};
    if (dumper.out)
        write_tree(&dumper, root);
    bool failed = !dumper.out || ferror(dumper.out);
    if ((dumper.out && fclose(dumper.out) != 0) || failed)
        return complain("cannot write %s: %s", path, strerror(errno));
    return 0;
}
