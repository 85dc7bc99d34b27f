/* What is said of sacctmgr. */

#include "cli/slurm/commands.h"
#include "cli/slurm/sacctmgr.h"

static const struct entry commands[] = {
    {"add, create", "make an account, user, qos or coordinator"},
    {"modify, update", "change an account, user, qos or the cluster"},
    {"delete, remove", "remove an account, user, qos or coordinator"},
    {"show, list",
     "print each account, association, user, qos, tres, cluster or transaction; the configuration; "
     "or runawayjobs, of which there are never any"},
    {"dump CLUSTER [file=PATH]", "write the tree to a file"},
    {"load PATH [clean]", "read such a file; with clean, remove all that it lacks"},
    {0},
};

static const struct entry keywords[] = {
    {"Format=FIELDS", "NAME[%[-]WIDTH], between commas"},
    {"Tree", "indent each account beneath its parent"},
    {"WithAssoc, WithCoord", "add each one's associations, or coordinators"},
    {"WithSubAccounts", "also all that lies beneath the accounts named"},
    {"WithRawQOS", "each list of QoS as it was set"},
    {"WOLimits, WOPLimits", "leave out the limits, or those that are inherited"},
    {"OnlyDefaults", "only users' default associations"},
    {"Actor=, Start=, End=", "choose among transactions, as Accounts= and Users= do"},
    {"WithDeleted", "what is deleted is not kept", HAS_NO_EFFECT},
    {"WOPInfo", "parents are always shown", HAS_NO_EFFECT},
    {0},
};

static void list_terms(struct entries *entries)
{
    static const char *const owners[] = {"association", "account", "user", "qos"};
    for (const struct term *term = terms; term->name; term++) {
        struct buf text = {0};
        for (size_t i = 0; term->attribute && i < COUNT_OF(owners); i++)
            if (term->owners >> i & 1)
                buf_printf(&text, "%s%s", text.size ? ", " : "of ", owners[i]);
        buf_printf(&text, "%s%s", text.size ? ": " : "", term->help);
        entries_add(entries, term->name, text.data,
                    term->attribute              ? WORKS
                    : term->form == FORM_REFUSED ? IS_REFUSED
                                                 : HAS_NO_EFFECT);
        buf_free(&text);
    }
}

static const struct topic topics[] = {
    {"Commands", .rows = commands},
    {"Other commands and entities", .list = sacctmgr_describe_others},
    {"Settings", "Each may also be a condition. A value of -1 clears one.", .list = list_terms},
    {"Keywords of show", .rows = keywords},
    {"Fields of show", .list = sacctmgr_describe_fields},
    {0},
};

static const char *const differences[] = {
    "Deleting an association, user, account or QoS that has unfinished jobs is refused, and the "
    "jobs are listed, so that a slip ends nobody's work.",
    "A command's changes are made together or not at all, and are checked before they are "
    "described. So a refusal has no summary before it.",
    "The summary gives settings in the order and the form that they were written, and always names "
    "a new account's parent, so that it can be checked against the command.",
    "The cluster exists from the start, and its name is the server's cluster_name.",
    "show tres leaves out energy, fs/disk, vmem and pages, which are not measured.",
    "show transactions has qmgr's names for settings, since the journal serves both dialects.",
    "dump does not repeat the file on standard error, so that a nightly dump sends no mail.",
    "Names keep their case, since logins do. A job may write one that is in lower case in any.",
    NULL,
};

const struct manual sacctmgr_manual = {
    .usage = "add ENTITY NAMES [SETTING...]\n"
             "modify ENTITY [where] CONDITION... set SETTING...\n"
             "delete ENTITY [where] CONDITION...\n"
             "show ENTITY [CONDITION...] [format=FIELDS] [tree] [withassoc]\n"
             "dump CLUSTER [file=PATH]\n"
             "load PATH [clean]",
    .about = "Shows or changes the entities: account, user, association, qos and coordinator.\n"
             "With no command, it reads one from each line of its input.",
    .example = "sacctmgr -i modify account physics set GrpTRES=cpu=512,gres/gpu=8\n"
               "sacctmgr -i add user ada account=physics\n"
               "sacctmgr show assoc tree format=account,user,share,qos",
    .options = &sacctmgr_options,
    .common = "associations immediate noheader parsable parsable2 quiet readonly",
    .topics = topics,
    .differences = differences,
};
