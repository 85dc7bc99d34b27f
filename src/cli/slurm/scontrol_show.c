/* The subcommands of scontrol that only read: show, ping and write. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/ranges.h"
#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/shared/report.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/program.h"
#include "cli/slurm/reservation.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/step_rows.h"
#include "cli/slurm/tables.h"
#include "cli/slurm/times.h"

enum { HOST_FILE_LIMIT = 16 << 20 };

static int say_none(const struct scontrol *scontrol, const char *things)
{
    if (!scontrol->quiet)
        printf("No %s in the system\n", things);
    return 0;
}

static int say_not_found(const char *kind, const char *name)
{
    struct buf safe = {0};
    buf_add_printable(&safe, name);
    printf("%s %s not found\n", kind, buf_text(&safe));
    buf_free(&safe);
    return 1;
}

static void print_record(const struct scontrol *scontrol, const struct field_table *table,
                         const struct row *row)
{
    struct buf text = {0};
    record_format(table, row, scontrol->style, &text);
    printf(scontrol->style.one_line ? "%s\n" : "%s\n\n", buf_text(&text));
    buf_free(&text);
}

static void print_job(const struct scontrol *scontrol, const struct row *row)
{
    const char *line = scontrol->style.one_line ? " " : "\n   ";
    struct buf text = {0};
    record_format(&job_record, row, scontrol->style, &text);
    for (size_t i = 0; scontrol->style.details && i < row->run->parts.count; i++) {
        const struct part *part = &row->run->parts.items[i];
        if (i == 0) {
            buf_printf(&text, "%sJOB_GRES=", line);
            field_value(&(struct field){.text = job_gres, .absent = "(null)"}, row, &text);
        }
        buf_printf(&text, "%s  Nodes=%s CPU_IDs=", line, part->node);
        spans_format(&part->slots, &text);
        buf_printf(&text, " Mem=%" PRId64 " GRES=", part->mem / MIB);
        gres_format_part(part, &text);
    }
    printf("%s%s\n%s", buf_text(&text), line, scontrol->style.one_line ? "" : "\n");
    buf_free(&text);
}

static int show_jobs(const struct scontrol *scontrol, const char *name)
{
    static const struct error unknown = {.code = ERR_UNKNOWN_JOB};
    struct selection selection = {.with_estimates = true};
    struct rows rows = {0};
    struct reply reply;
    struct error err;
    if (name && !job_names_parse(name, &selection.jobs, &err)) {
        selection_free(&selection);
        return complain_of_refusal("slurm_load_jobs error: ", &unknown);
    }
    int status = 0;
    bool fetched = selection_fetch(&selection, time(NULL) - MIN_JOB_AGE, &reply);
    for (size_t i = 0; fetched && i < reply.jobs.count; i++)
        selection_add_rows(&selection, job_row(&reply, &reply.jobs.items[i]), false, &rows);
    rows_sort(&rows, &squeue_fields, "A");
    VEC_EACH (row, &rows)
        print_job(scontrol, row);
    if (!fetched || (name && !rows.count))
        status = complain_of_refusal("slurm_load_jobs error: ", fetched ? &unknown : &reply.error);
    else if (!rows.count)
        say_none(scontrol, "jobs");
    VEC_FREE(&rows);
    reply_free(&reply);
    selection_free(&selection);
    return status;
}

static int show_steps(const struct scontrol *scontrol, const char *name)
{
    struct selection selection = {0};
    struct step_listing steps = {0};
    struct rows rows = {0};
    struct reply reply;
    struct error err;
    if (name && !job_names_parse(name, &selection.jobs, &err)) {
        selection_free(&selection);
        return say_not_found("Job step", name);
    }
    int status = 0;
    if (!step_rows_running(&selection, &reply, &steps, &rows))
        status = complain_of_refusal("slurm_get_job_steps error: ", &reply.error);
    else if (!rows.count)
        status = name ? say_not_found("Job step", name) : say_none(scontrol, "job steps");
    VEC_EACH (row, &rows)
        print_record(scontrol, &step_record, row);
    VEC_FREE(&rows);
    step_listing_free(&steps);
    reply_free(&reply);
    selection_free(&selection);
    return status;
}

static void print_node(const struct scontrol *scontrol, const struct reply *reply,
                       const struct node *node)
{
    struct row row = {.reply = reply, .nodes = {&node, 1}, .node = node};
    print_record(scontrol, &node_record, &row);
}

static int compare_node(const void *name, const void *node)
{
    return host_compare(name, ((const struct node *)node)->name);
}

static int show_nodes(const struct scontrol *scontrol, const struct reply *reply, const char *name)
{
    const struct nodes *nodes = &reply->nodes;
    struct strings hosts = {0};
    struct error err;
    int status = name && !hostlist_expand(name, &hosts, &err) ? complain_of(&err) : 0;
    if (!name && !nodes->count)
        say_none(scontrol, "nodes");
    for (size_t i = 0; !name && i < nodes->count; i++)
        print_node(scontrol, reply, &nodes->items[i]);
    VEC_EACH (host, &hosts) {
        const struct node *node =
            nodes->count ? bsearch(*host, nodes->items, nodes->count, sizeof *node, compare_node)
                         : NULL;
        if (node)
            print_node(scontrol, reply, node);
        else
            status = say_not_found("Node", *host);
    }
    strings_free(&hosts);
    return status;
}

static int show_partitions(const struct scontrol *scontrol, const struct reply *reply,
                           const char *name)
{
    struct row row = {.reply = reply};
    VEC_EACH (queue, &reply->queues) {
        if (queue->reservation || (name && !text_equal(name, queue->name)))
            continue;
        row.queue = queue;
        row.nodes.count = 0;
        VEC_EACH (node, &reply->nodes)
            if (queue_uses_node(queue, node))
                *VEC_ADD(&row.nodes) = node;
        print_record(scontrol, &partition_record, &row);
    }
    VEC_FREE(&row.nodes);
    if (row.queue)
        return 0;
    return name ? say_not_found("Partition", name) : say_none(scontrol, "partitions");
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
    buf_add_text(&text, "Configuration data as of ");
    date_format(reply->now, &text);
    FIELD_EACH (field, &config_record) {
        buf_printf(&text, "\n%-23s = ", field->name);
        field_value(field, &row, &text);
    }
    puts(buf_text(&text));
    buf_free(&text);
    return 0;
}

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
    bool ok = (!in_file || file_read(list, HOST_FILE_LIMIT, &file, &err)) &&
              hostlist_expand(in_file ? buf_text(&file) : list, hosts, &err);
    if (!ok) {
        complain_of(&err);
        report("Invalid hostlist: %s", list);
    }
    buf_free(&file);
    return ok;
}

static int show_hostnames(const struct scontrol *scontrol, const char *list)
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

static int show_hostlist(const struct scontrol *scontrol, const char *list)
{
    return fold_hosts(list, false);
}

static int show_sorted_hostlist(const struct scontrol *scontrol, const char *list)
{
    return fold_hosts(list, true);
}

/* The first that starts with the user's word is meant. Each has one of the two functions. */
static const struct subject {
    const char *name;
    int (*show)(const struct scontrol *scontrol, const char *name);
    int (*show_of_cluster)(const struct scontrol *scontrol, const struct reply *reply,
                           const char *name);
} subjects[] = {
    {"jobs", show_jobs},
    {"jobid", show_jobs},
    {"steps", show_steps},
    {"nodes", NULL, show_nodes},
    {"nodename", NULL, show_nodes},
    {"partitions", NULL, show_partitions},
    {"partitionname", NULL, show_partitions},
    {"config", NULL, show_config},
    {"licenses", NULL, show_licenses},
    {"reservations", reservations_show},
    {"reservationname", reservations_show},
    {"hostnames", show_hostnames},
    {"hostlist", show_hostlist},
    {"hostlistsorted", show_sorted_hostlist},
};

static int show_subject(const struct scontrol *scontrol, const struct subject *subject,
                        const char *name)
{
    struct reply reply;
    if (subject->show)
        return subject->show(scontrol, name);
    int status = client_list_cluster(true, &reply)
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
        return scontrol_show_assoc(scontrol);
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
    report("invalid entity:%s for keyword:show \n"
           "Berth shows job, step, node, partition, licenses, config, hostnames and hostlist",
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
    const char *number = scontrol->words[1];
    struct context context;
    struct reply reply;
    int64_t id;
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
