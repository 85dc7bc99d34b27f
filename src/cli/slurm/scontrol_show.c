/* The subcommands of scontrol that only read: show, ping and write. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/shared/nodes.h"
#include "cli/slurm/json_rows.h"
#include "cli/slurm/program.h"
#include "cli/slurm/reservation.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/tables.h"
#include "cli/slurm/times.h"
#include "command/report.h"

#define NO_JSON "--json shows only jobs, nodes and partitions: use --oneliner"

int say_none(const struct scontrol *scontrol, const char *things)
{
    if (!scontrol->quiet && !scontrol->json)
        printf("No %s in the system\n", things);
    return 0;
}

int say_not_found(const char *kind, const char *name)
{
    struct buf safe = {0};
    buf_add_printable(&safe, name);
    printf("%s %s not found\n", kind, buf_text(&safe));
    buf_free(&safe);
    return 1;
}

void show_record(const struct scontrol *scontrol, const struct field_table *table,
                 const struct row *row)
{
    struct buf text = {0};
    record_format(table, row, scontrol->style, &text);
    printf(scontrol->style.one_line ? "%s\n" : "%s\n\n", buf_text(&text));
    buf_free(&text);
}

static void print_and_free(const struct scontrol *scontrol, const struct field_table *table,
                           struct rows *rows)
{
    if (scontrol->json && table == &node_record)
        json_rows_print("nodes", node_members, rows);
    else if (scontrol->json)
        json_rows_print("partitions", partition_members, rows);
    VEC_EACH (row, rows) {
        if (!scontrol->json)
            show_record(scontrol, table, row);
        VEC_FREE(&row->nodes);
    }
    VEC_FREE(rows);
}

static void add_node(const struct reply *reply, const struct node *node, struct rows *rows)
{
    struct row *row = VEC_ADD(rows);
    *row = (struct row){.reply = reply, .node = node};
    *VEC_ADD(&row->nodes) = node;
}

static int print_nodes(const struct scontrol *scontrol, const struct reply *reply, bool all,
                       const struct strings *hosts)
{
    struct rows rows = {0};
    int status = 0;
    if (all && !reply->nodes.count)
        say_none(scontrol, "nodes");
    for (size_t i = 0; all && i < reply->nodes.count; i++)
        add_node(reply, &reply->nodes.items[i], &rows);
    VEC_EACH (host, hosts)
        if (node_named(reply, *host))
            add_node(reply, node_named(reply, *host), &rows);
    print_and_free(scontrol, &node_record, &rows);
    VEC_EACH (host, hosts)
        if (!node_named(reply, *host))
            status = say_not_found("Node", *host);
    return status;
}

static int show_nodes(const struct scontrol *scontrol, const char *name)
{
    struct strings hosts = {0};
    struct reply reply;
    struct error err;
    int status = name && !hostlist_expand(name, &hosts, &err) ? complain_of(&err) : GO_ON;
    if (status == GO_ON) {
        status = client_list_cluster(!name, &reply) && nodes_fetch(&hosts, &reply)
                     ? print_nodes(scontrol, &reply, !name, &hosts)
                     : complain_of_refusal("scontrol: error: ", &reply.error);
        reply_free(&reply);
    }
    strings_free(&hosts);
    return status;
}

/* A node has its host's name. */
static int show_aliases(const struct scontrol *scontrol, const struct reply *reply,
                        const char *name)
{
    char own[HOST_NAME_LIMIT + 1] = "";
    if (!name && gethostname(own, HOST_NAME_LIMIT) == 0)
        own[strcspn(own, ".")] = '\0';
    const struct node *node = node_named(reply, text_or(name, own));
    if (node)
        puts(node->name);
    return 0;
}

static int show_partitions(const struct scontrol *scontrol, const struct reply *reply,
                           const char *name)
{
    struct rows rows = {0};
    VEC_EACH (queue, &reply->queues) {
        if (queue->reservation || (name && !text_equal(name, queue->name)))
            continue;
        struct row *row = VEC_ADD(&rows);
        *row = (struct row){.reply = reply, .queue = queue};
        VEC_EACH (node, &reply->nodes)
            if (queue_uses_node(queue, node))
                *VEC_ADD(&row->nodes) = node;
    }
    if (!rows.count)
        return name ? say_not_found("Partition", name) : say_none(scontrol, "partitions");
    print_and_free(scontrol, &partition_record, &rows);
    return 0;
}

/* A pool of a resource that nodes offer, such as GPUs, is a limit and not a licence. */
static int show_licenses(const struct scontrol *scontrol, const struct reply *reply,
                         const char *name)
{
    const struct job_rules *pool = &reply->settings.rules;
    bool found = false;
    VEC_EACH (used, &pool->resources_assigned) {
        const struct resource_def *def = resource_def_named(&reply->resources, used->name);
        int64_t total = resources_get(&pool->resources_available, used->name);
        if (!def || def->type != RESOURCE_LONG || def->flag & RESOURCE_HOST ||
            (name && !text_equal(name, used->name)))
            continue;
        printf("LicenseName=%s%sTotal=%" PRId64 " Used=%" PRId64 " Free=%" PRId64
               " Reserved=0 Remote=no\n",
               used->name, scontrol->style.one_line ? " " : "\n    ", total, used->amount,
               MAX_OF(total - used->amount, 0));
        found = true;
    }
    if (found)
        return 0;
    return name ? say_not_found("License", name) : say_none(scontrol, "licenses");
}

static int show_config(const struct scontrol *scontrol, const struct reply *reply, const char *name)
{
    const struct row row = {.reply = reply};
    struct buf text = {0};
    struct buf value = {0};
    buf_add_text(&text, "Configuration data as of ");
    date_format(reply->now, &text);
    FIELD_EACH (field, &config_record) {
        buf_printf(&text, "\n%-23s = ", field->name);
        buf_clear(&value);
        field_value(field, &row, &value);
        buf_add_printable(&text, value.data);
    }
    puts(buf_text(&text));
    buf_free(&value);
    buf_free(&text);
    return 0;
}

/* The first that starts with the user's word is meant. Each has one of the two functions. */
static const struct subject {
    const char *name;
    shower *show;
    int (*show_of_cluster)(const struct scontrol *scontrol, const struct reply *reply,
                           const char *name);
    const char *help;
    bool has_json;
    bool needs_nodes;
} subjects[] = {
    {"jobs", show_jobs, NULL, "all that wait, run or have just ended; or the one named", true},
    {"jobid", show_jobs, .has_json = true},
    {"steps", show_steps, NULL, "those that run"},
    {"nodes", show_nodes, NULL, "all, or those of a host list", true},
    {"nodename", show_nodes, .has_json = true},
    {"partitions", NULL, show_partitions, "all, or one", true, true},
    {"partitionname", NULL, show_partitions, .has_json = true, .needs_nodes = true},
    {"config", NULL, show_config, "the settings that have a name in slurm.conf"},
    {"configuration", NULL, show_config},
    {"licenses", NULL, show_licenses, "each pool, with what is in use"},
    {"reservations", reservations_show, NULL, "all, or one"},
    {"reservationname", reservations_show},
    {"hostnames", show_hostnames, NULL, "each name in a host list, or in the job's own"},
    {"hostlist", show_hostlist, NULL, "names, or a file of them, folded into a host list"},
    {"hostlistsorted", show_sorted_hostlist, NULL, "the same, sorted"},
    {"aliases", NULL, show_aliases, "the node of a host, which has the same name",
     .needs_nodes = true},
};

static const struct unkept others[] = {
    {"federation", "there is one cluster", ANY_VALUE},
    {"burstbuffer bbstat dwstat", "there are no burst buffers", ANY_VALUE},
    {"frontend", "each node runs its own jobs", ANY_VALUE},
    {"topology", "switches are not known; group nodes by a resource, as qsub's place=group does"},
    {"daemons slurmd", "'berth status' shows the server and each agent"},
    {0},
};

void describe_subjects(struct entries *entries)
{
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        if (subjects[i].help)
            entries_add(entries, subjects[i].name, subjects[i].help, WORKS);
    entries_add(entries, "assoc_mgr [accounts=] [users=] [qos=] [flags=assoc,qos]",
                "the group limits of accounts and QoS, with their use", WORKS);
    unkept_describe(others, entries);
}

static int show_subject(const struct scontrol *scontrol, const struct subject *subject,
                        const char *name)
{
    struct reply reply;
    if (scontrol->json && !subject->has_json)
        return complain(NO_JSON);
    if (subject->show)
        return subject->show(scontrol, name);
    int status = client_list_cluster(subject->needs_nodes, &reply)
                     ? subject->show_of_cluster(scontrol, &reply, name)
                     : complain_of_refusal("scontrol: error: ", &reply.error);
    reply_free(&reply);
    return status;
}

int scontrol_show(const struct scontrol *scontrol)
{
    char *word = scontrol->words[0];
    char *equals = strchr(word, '=');
    const char *name = scontrol->count > 1 ? scontrol->words[1] : NULL;
    if (word_starts(word, "assoc_mgr"))
        return scontrol->json ? complain(NO_JSON) : scontrol_show_assoc(scontrol);
    if (scontrol->count > (equals ? 1U : 2U)) {
        report("too many arguments for keyword:show");
        return 1;
    }
    if (equals) {
        *equals = '\0';
        name = equals + 1;
    }
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        if (word_starts(word, subjects[i].name))
            return show_subject(scontrol, &subjects[i], name);
    if (unkept_find(others, word))
        return unkept_answer(unkept_find(others, word), word);
    report("invalid entity:%s for keyword:show \n"
           "Berth shows job, step, node, partition, reservation, licenses, assoc_mgr, config, "
           "hostnames and hostlist",
           word);
    return 1;
}

int scontrol_ping(const struct scontrol *scontrol)
{
    struct reply reply;
    bool up = client_list_cluster(false, &reply);
    printf("Slurmctld(primary) at %s is %s\n", text_or(reply.server, "localhost"),
           up ? "UP" : "DOWN");
    if (!up)
        refusal_explain(&reply.error);
    reply_free(&reply);
    return !up;
}

static int write_script(const struct buf *script, const char *path)
{
    struct error err;
    if (text_equal(path, "-"))
        return fwrite(buf_text(script), 1, script->size, stdout) != script->size;
    return file_replace(path, 0600, buf_text(script), script->size, &err) ? 0 : complain_of(&err);
}

int scontrol_write(const struct scontrol *scontrol)
{
    const char *number = scontrol->count > 1 ? scontrol->words[1] : "";
    struct context context;
    struct reply reply;
    int64_t id;
    if (word_starts(scontrol->words[0], "config"))
        return complain("there is no slurm.conf: use 'berth config export'");
    if (!word_starts(scontrol->words[0], "batch_script") || !number_scan(&number, &id))
        return complain("give 'scontrol write batch_script JOB [FILE]'");
    char *usual = text_format("slurm-%" PRId64 ".sh", id);
    const char *path = scontrol->count > 2 ? scontrol->words[2] : usual;
    int status = client_read_files(id, &reply, &context)
                     ? write_script(&reply.files.script, path)
                     : complain_of_refusal("job script retrieval failed: ", &reply.error);
    if (status == 0 && !text_equal(path, "-") && !scontrol->quiet)
        printf("batch script for job %" PRId64 " written to %s\n", id, path);
    free(usual);
    object_free(&context_schema, &context);
    reply_free(&reply);
    return status;
}
