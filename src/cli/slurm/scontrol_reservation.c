/* scontrol create, update and delete reservation. */

#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "cli/shared/client.h"
#include "cli/slurm/program.h"
#include "cli/slurm/reservation_keys.h"
#include "command/report.h"

#define CREATE_REFUSED "Error creating the reservation: "
#define UPDATE_REFUSED "Error updating the reservation: "

static int refuse(const char *lead, const struct error *err)
{
    static const struct {
        enum error_code code;
        const char *words;
    } refusals[] = {
        {ERR_DENIED, "Invalid user id"},
        {ERR_NO_ROOM, "Requested nodes are busy"},
        {ERR_BAD_TIME, "Invalid time specified"},
        {ERR_BAD_RULE, "Invalid time specified"},
        {ERR_EXISTS, "Duplicate reservation name"},
        {ERR_BUSY, "Requested reservation is in use"},
        {ERR_UNKNOWN_NODE, "Invalid node name specified"},
        {ERR_UNKNOWN_RESERVATION, "Requested reservation is invalid"},
    };
    const char *words = refusal_words(err);
    bool is_for_jobs = err->code == ERR_NO_ROOM && text_equal(err->subject, "jobs");
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        words = refusals[i].code == err->code ? refusals[i].words : words;
    report("%s%s", lead, words);
    if (err->code != ERR_UNKNOWN_RESERVATION)
        complain("%s%s", err->text, is_for_jobs ? ": add Flags=IGNORE_JOBS, or start later" : "");
    return 1;
}

static bool changes(const struct reservation_words *words, const char *attribute)
{
    return strings_contain(&words->request.changed, attribute);
}

/* Whole nodes, unless it asks for cores. */
static void set_demand(struct reservation_words *words)
{
    struct reservation *reservation = reservation_words_change(words, "demand");
    struct demand *demand = &reservation->demand;
    struct demand old = *demand;
    int64_t nodes = words->nodes ? words->nodes : (int64_t)words->hosts.count;
    *demand = (struct demand){.min_nodes = nodes,
                              .max_nodes = nodes,
                              .exclusive = !words->cores,
                              .per_node = !words->cores,
                              .required_hosts = words->hosts};
    attr_copy(schema_find(&demand_schema, "resources"), demand, &old);
    attr_copy(schema_find(&demand_schema, "constraint"), demand, &old);
    object_free(&demand_schema, &old);
    struct chunk *chunk = objects_add(&chunk_schema, &demand->chunks);
    chunk->count = words->cores ? words->cores : nodes;
    chunk->cpus = 1;
    reservation_words_change(words, "any_node")->any_node =
        words->hosts.count && !reservation->partition;
    strings_free(&reservation_words_change(words, "spellings")->spellings);
    pairs_set(&reservation->spellings, "all_nodes", words->all_nodes ? "yes" : NULL);
    words->hosts = (struct strings){0};
}

static void set_maintenance_hosts(struct reservation_words *words)
{
    struct reservation *reservation = reservation_words_change(words, "hosts");
    strings_free(&reservation->hosts);
    strings_free(&reservation_words_change(words, "except")->except);
    reservation_words_change(words, "all_hosts")->all_hosts = !words->hosts.count;
    reservation->hosts = words->hosts;
    words->hosts = (struct strings){0};
}

/* ALL is those of the partition, if it has one. Only for maintenance does it follow the cluster. */
static int list_all_nodes(struct reservation_words *words, const struct reply *cluster)
{
    const char *partition = words->request.reservation.partition;
    const struct queue *found = NULL;
    VEC_EACH (queue, &cluster->queues)
        found = text_equal(queue->name, partition) ? queue : found;
    VEC_EACH (node, &cluster->nodes)
        if (partition ? found && queue_uses_node(found, node) : true)
            strings_add(&words->hosts, node->name);
    return words->hosts.count ? GO_ON : complain("there is no node to reserve: 'sinfo' lists them");
}

static int choose_nodes(struct reservation_words *words)
{
    struct reservation *reservation = &words->request.reservation;
    bool names_nodes = words->all_nodes || words->hosts.count;
    bool lists_all = words->all_nodes && (reservation->partition || !reservation->maintenance);
    struct reply cluster;
    if (!names_nodes && !words->nodes && !words->cores)
        return GO_ON;
    if (names_nodes && words->nodes)
        return complain("give Nodes or NodeCnt, and not both");
    if (reservation->maintenance && (words->cores || (names_nodes && changes(words, "demand"))))
        return complain("maintenance takes whole nodes: leave out CoreCnt, Features and Licenses");
    int status = client_list_cluster(lists_all, &cluster)
                     ? GO_ON
                     : complain_of_refusal("scontrol: error: ", &cluster.error);
    if (status == GO_ON && lists_all)
        status = list_all_nodes(words, &cluster);
    if (!names_nodes && !reservation->partition)
        text_set(&reservation_words_change(words, "partition")->partition,
                 cluster.settings.default_queue);
    if (reservation->maintenance && names_nodes)
        set_maintenance_hosts(words);
    else
        set_demand(words);
    reply_free(&cluster);
    return status;
}

static void set_overlap(struct reservation_words *words)
{
    if (words->request.reservation.maintenance)
        reservation_words_change(words, "running")->running =
            words->ignores_jobs ? OVERLAP_LEAVE : OVERLAP_REFUSE;
    else
        reservation_words_change(words, "ignore_jobs")->ignore_jobs = words->ignores_jobs;
}

/* NULL if nothing is missing. */
static const char *lacking(const struct reservation_words *words)
{
    const struct reservation *reservation = &words->request.reservation;
    if (!reservation->start)
        return "A start time must be given.";
    if (!reservation->end && !reservation->duration)
        return "An end time or duration must be given.";
    if (!words->all_nodes && !words->hosts.count && !words->nodes && !words->cores)
        return "CoreCnt, Nodes or NodeCnt must be specified.";
    if (!reservation->users.count && !reservation->groups.count && !reservation->accounts.count)
        return "Either Users/Groups and/or Accounts must be specified.";
    return NULL;
}

static void words_free(struct reservation_words *words)
{
    request_free(&words->request);
    strings_free(&words->hosts);
}

/* Only a warning, since the nodes may know names that this host does not. */
static void warn_of_strangers(const struct reservation_words *words)
{
    const struct reservation *reservation = &words->request.reservation;
    VEC_EACH (user, &reservation->users)
        if (changes(words, "users") && !strpbrk(*user, "*@") && !getpwnam(*user + (**user == '-')))
            report("scontrol: warning: this host has no user '%.80s': check the name", *user);
}

static int send_new(struct request *request)
{
    struct reply reply;
    struct buf name = {0};
    int status = client_call(request, &reply) ? 0 : refuse(CREATE_REFUSED, &reply.error);
    /* The answer to a retry has only the id. */
    if (status == 0 && reply.reservations.count == 0) {
        char *queue =
            text_format("%c%d", reservation_letter(&request->reservation), (int)reply.job_id);
        reply_free(&reply);
        reservations_fetch(queue, &reply);
        free(queue);
    }
    VEC_EACH (made, &reply.reservations)
        buf_add_printable(&name, reservation_label(made));
    if (status == 0)
        printf("Reservation created: %s\n", buf_text(&name));
    buf_free(&name);
    reply_free(&reply);
    return status;
}

int create_reservation(const char *target, const struct assignments *changes)
{
    struct reservation_words words = {0};
    struct reservation *reservation = &words.request.reservation;
    request_init(&words.request, REQUEST_RESERVE);
    reservation->dialect = DIALECT_SLURM;
    reservation->name = *target ? text_copy(target) : NULL;
    int status = reservation_words_read(&words, changes);
    /* A partition alone means all its nodes. */
    words.all_nodes |= reservation->partition && !words.hosts.count && !words.nodes && !words.cores;
    if (status == GO_ON && lacking(&words))
        status = complain("%s  No reservation created.", lacking(&words));
    if (status == GO_ON)
        status = choose_nodes(&words);
    set_overlap(&words);
    if (status == GO_ON)
        status = send_new(&words.request);
    if (status == 0)
        warn_of_strangers(&words);
    words_free(&words);
    return status;
}

/* A new start keeps the duration. The times of one that repeats by a flag are for all its
 * occurrences. */
static void complete_times(struct reservation_words *words)
{
    struct reservation *reservation = &words->request.reservation;
    bool has_end = changes(words, "end");
    bool has_duration = changes(words, "duration");
    if (!has_end && !has_duration && !changes(words, "start") && !changes(words, "rule"))
        return;
    reservation_words_change(words, "start");
    reservation_words_change(words, has_end ? "end" : "duration");
    reservation->end = has_end ? reservation->end : 0;
    reservation->duration = has_end && !has_duration ? 0 : reservation->duration;
    if (reservation->rule && reservation->dialect == DIALECT_SLURM)
        reservation_words_change(words, "rule");
    else if (!changes(words, "rule"))
        text_set(&reservation->rule, NULL);
}

static int send_update(struct reservation_words *words, const struct assignments *assignments)
{
    struct reservation *reservation = &words->request.reservation;
    struct reply reply;
    bool ignored_jobs = words->ignores_jobs = reservation->maintenance
                                                  ? reservation->running != OVERLAP_REFUSE
                                                  : reservation->ignore_jobs;
    int status = reservation_words_read(words, assignments);
    if (status == GO_ON)
        status = choose_nodes(words);
    if (status != GO_ON)
        return status;
    if (words->ignores_jobs != ignored_jobs)
        set_overlap(words);
    complete_times(words);
    status = client_call(&words->request, &reply) ? 0 : refuse(UPDATE_REFUSED, &reply.error);
    if (status == 0) {
        puts("Reservation updated.");
        warn_of_strangers(words);
    }
    reply_free(&reply);
    return status;
}

int update_reservation(const char *target, const struct assignments *changes)
{
    struct reservation_words words = {0};
    struct reply old;
    if (changes->count == 0)
        return complain("No changes specified");
    request_init(&words.request, REQUEST_RESERVE_ALTER);
    int status = reservations_fetch(target, &old) ? GO_ON : refuse(UPDATE_REFUSED, &old.error);
    if (status == GO_ON) {
        object_copy(&reservation_schema, &words.request.reservation, old.reservations.items);
        status = send_update(&words, changes);
    }
    words_free(&words);
    reply_free(&old);
    return status;
}

int delete_reservation(const char *target, const struct assignments *changes)
{
    struct request request;
    struct reply reply;
    if (changes->count)
        return complain_of_value(changes->items, "name only the reservation");
    char *lead = text_format("delete_reservation reservation=%s: ", target);
    request_init(&request, REQUEST_UNRESERVE);
    request.reservation.queue = text_copy(target);
    int status = client_call(&request, &reply) ? 0 : refuse(lead, &reply.error);
    request_free(&request);
    reply_free(&reply);
    free(lead);
    return status;
}
