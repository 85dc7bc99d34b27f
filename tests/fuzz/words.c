/* The small notations of commands' arguments, and the kernel's. The first byte says which. */

#include <string.h>

#include "agent/hierarchy.h"
#include "cli/pbs/base64.h"
#include "cli/pbs/checkpoint.h"
#include "cli/pbs/condition.h"
#include "cli/pbs/values.h"
#include "cli/shared/client.h"
#include "cli/shared/signals.h"
#include "cli/slurm/billing.h"
#include "cli/slurm/configure.h"
#include "cli/slurm/job_keys.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/names.h"
#include "cli/slurm/partition_keys.h"
#include "cli/slurm/preempt_mode.h"
#include "cli/slurm/prompt.h"
#include "cli/slurm/reservation_keys.h"
#include "cli/slurm/sacct_tres.h"
#include "cli/slurm/sacctmgr.h"
#include "cli/slurm/step_rows.h"
#include "link/address.h"
#include "link/certificate.h"
#include "mock/script.h"
#include "targets.h"
#include "web/query.h"

static void read_letters(const char *text, struct error *err)
{
    struct job job;
    struct comparison comparison;
    unsigned set = 0;
    int64_t number;
    object_init(&job_schema, &job);
    holds_parse(text, &set, err);
    mail_parse(text, &set, err);
    statuses_parse(text, &set, err);
    signal_parse(text, &number);
    step_id_parse(text, &number);
    checkpoint_parse(text, &job, err);
    comparison_scan(&text, &comparison);
    resource_text_compare("mem", text, "1gb");
    resource_text_compare("walltime", text, "1:00");
    object_free(&job_schema, &job);
}

static void read_lists(const char *text, struct error *err)
{
    struct strings items = {0};
    struct job_names names = {0};
    bool varies;
    list_split(text, ",", &items, err);
    VEC_EACH (item, &items)
        pair_cut(*item);
    free(per_host_choose(text, &varies));
    job_names_parse(text, &names, err);
    job_names_free(&names);
    strings_free(&items);
}

static void read_slurm_settings(const char *text, struct error *err)
{
    struct config_change change = {0};
    struct buf spelt = {0};
    tres_parse(text, "grp_tres", &change.edits, err);
    billing_weights_parse(text, &spelt);
    preempt_mode_parse(text, &spelt);
    object_free(&config_change_schema, &change);
    buf_free(&spelt);
}

static void read_sacctmgr(const char *text, struct error *err)
{
    struct strings words = {0};
    bool is_split = split_quoted(text, " ", &words, err);
    for (enum entity entity = ENTITY_ACCOUNT; is_split && entity <= ENTITY_FILE; entity++) {
        struct wish wish = {&(struct sacctmgr){.quiet = true}, entity};
        struct config_change change = {0};
        if (wish_parse(&wish, words.items, words.count, READ_EITHER, err))
            settings_edits(&wish.set, ~0U, &change.edits, err);
        object_free(&config_change_schema, &change);
        wish_free(&wish);
    }
    strings_free(&words);
}

static void read_job_key(const struct assignment *change, struct error *err)
{
    const struct job_key *key = job_key_find(change->name);
    struct job_edit draft = {0};
    object_init(&job_schema, &draft.job);
    struct chunk *chunk = objects_add(&chunk_schema, &draft.job.demand.chunks);
    chunk->count = chunk->cpus = 1;
    draft.job.state = JOB_RUNNING;
    draft.job.walltime = 600;
    draft.shape = shape_of(&draft.job);
    if (key && key->apply((char *)&draft + key->offset, change->value, err) && job_key_names(key))
        reshape(&draft.job, draft.shape, job_key_names(key), 0, err);
    object_free(&job_schema, &draft.job);
}

static void read_partition_key(const struct assignment *change, struct error *err)
{
    const char *key = partition_key_name(change->name);
    struct config_change config = {0};
    if (key)
        partition_key_edits(key, change->value, &config.edits, err);
    object_free(&config_change_schema, &config);
}

/* NAME=VALUE, as scontrol and the queries of URLs have it. */
static void read_pair(const char *text, struct error *err)
{
    struct reservation_words words = {0};
    struct query query;
    char *name = text_copy(text);
    struct assignment change = {name, pair_cut(name), text};
    request_init(&words.request, REQUEST_RESERVE);
    object_init(&query_schema, &query);
    if (change.value && !strchr(text, '/')) {
        reservation_words_read(&words, &(struct assignments){&change, 1});
        read_job_key(&change, err);
        read_partition_key(&change, err);
    }
    query_take(&query, name, name, change.value, err);
    object_free(&query_schema, &query);
    request_free(&words.request);
    strings_free(&words.hosts);
    free(name);
}

static void read_address(const char *text, struct error *err)
{
    char *parts[3] = {0};
    int port;
    address_split(text, &parts[0], &port, err);
    token_split(text, &parts[1], &parts[2], err);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        free(parts[i]);
}

static void read_script(const char *text, struct error *err)
{
    struct job_files files = {.script = {(char *)text, strlen(text)}};
    struct buf coded = {0};
    struct buf again = {0};
    script_sleep_ms(&files);
    base64_decode(&files.script, &again, err);
    buf_clear(&again);
    base64_encode(&files.script, &coded);
    REQUIRE(base64_decode(&coded, &again, err) && text_equal(buf_text(&again), text));
    buf_free(&coded);
    buf_free(&again);
}

/* A process's mounts, and after a bar its cgroups. */
static void read_kernels_files(const char *text, struct error *err)
{
    const char *bar = strchrnul(text, '|');
    char *mounts = mem_copy(text, (size_t)(bar - text));
    free(hierarchy_own_folder(mounts, bar + (*bar == '|'), NULL));
    free(hierarchy_own_folder(mounts, bar + (*bar == '|'), "cpu"));
    hierarchy_counter(text, "anon");
    free(mounts);
}

void fuzz_words(const struct buf *input)
{
    static void (*const readers[])(const char *, struct error *) = {
        read_letters, read_lists,   read_slurm_settings, read_sacctmgr,
        read_pair,    read_address, read_script,         read_kernels_files,
    };
    struct error err;
    size_t which = (unsigned char)(input->data[0] - '0') % COUNT_OF(readers);
    if (input->size && !is_crowded(input))
        readers[which](input->data + 1, &err);
}
