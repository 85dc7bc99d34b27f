#include "cli/slurm/reservation_keys.h"

#include <string.h>
#include <strings.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/names.h"
#include "cli/slurm/program.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/times.h"

enum { UNLIMITED_TIME = 365 * 86400, USUAL_PURGE = 300 };

/* A value after += or -= begins with the sign. */
typedef bool key_reader(struct reservation_words *words, const char *value);

struct reservation *reservation_words_change(struct reservation_words *words, const char *attribute)
{
    if (!strings_contain(&words->request.changed, attribute))
        strings_add(&words->request.changed, attribute);
    return &words->request.reservation;
}
#define CHANGE(attribute) reservation_words_change(words, attribute)

static bool read_start(struct reservation_words *words, const char *value)
{
    return date_parse(value, DATE_NEXT, &CHANGE("start")->start);
}

static bool read_end(struct reservation_words *words, const char *value)
{
    return date_parse(value, DATE_NEXT, &CHANGE("end")->end);
}

static bool read_duration(struct reservation_words *words, const char *value)
{
    int64_t *duration = &CHANGE("duration")->duration;
    int64_t sign = *value == '+' ? 1 : *value == '-' ? -1 : 0;
    int64_t seconds = UNLIMITED_TIME;
    if (strcasecmp(value, "infinite") != 0 && strcasecmp(value, "unlimited") != 0 &&
        !span_parse(value + (sign != 0), &seconds))
        return false;
    *duration = sign ? *duration + sign * seconds : seconds;
    return *duration > 0;
}

/* With a sign before it, a name is added to the old list or taken from it. In a new list, a minus
 * refuses that name and allows all others. */
static bool read_names(struct strings *list, const char *value, bool is_new)
{
    struct strings names = {0};
    int sign = is_new || !*value || !strchr("+-", *value) ? 0 : (unsigned char)*value;
    bool only_refuses = is_new && *value;
    strings_split(&names, value, ",");
    if (!sign)
        strings_free(list);
    VEC_EACH (name, &names) {
        const char *bare = *name + (sign && **name && strchr("+-", **name));
        sign = bare == *name ? sign : (unsigned char)**name;
        only_refuses = only_refuses && *bare == '-';
        strings_remove(list, bare);
        if (sign != '-')
            strings_add(list, bare + (*bare == '+'));
    }
    if (only_refuses)
        strings_add(list, "*");
    strings_free(&names);
    return !strings_contain(list, "");
}

static bool is_new(const struct reservation_words *words)
{
    return words->request.kind == REQUEST_RESERVE;
}

static bool read_users(struct reservation_words *words, const char *value)
{
    return read_names(&CHANGE("users")->users, value, is_new(words));
}

static bool read_groups(struct reservation_words *words, const char *value)
{
    return read_names(&CHANGE("groups")->groups, value, is_new(words));
}

static bool read_accounts(struct reservation_words *words, const char *value)
{
    return read_names(&CHANGE("accounts")->accounts, value, is_new(words));
}

static bool read_nodes(struct reservation_words *words, const char *value)
{
    struct error err;
    struct strings named = {0};
    int sign = *value && strchr("+-", *value) ? (unsigned char)*value : 0;
    words->all_nodes = strcasecmp(value, "ALL") == 0;
    bool ok = words->all_nodes || hostlist_expand(value + (sign != 0), &named, &err);
    hostlist_sort(&named);
    strings_free(&words->hosts);
    VEC_EACH (part, &words->request.reservation.parts)
        if (sign && !hostlist_sorted_has(&named, part->node))
            strings_add(&words->hosts, part->node);
    VEC_EACH (host, &named)
        if (sign != '-')
            strings_add(&words->hosts, *host);
    hostlist_sort_unique(&words->hosts);
    strings_free(&named);
    return ok && (words->all_nodes || words->hosts.count);
}

static bool read_count(const char *value, int64_t *count)
{
    return number_scan(&value, count) && !*value && *count > 0 && *count <= MOST_CHUNKS;
}

static bool read_node_count(struct reservation_words *words, const char *value)
{
    return read_count(value, &words->nodes);
}

static bool read_core_count(struct reservation_words *words, const char *value)
{
    return read_count(value, &words->cores);
}

static bool read_partition(struct reservation_words *words, const char *value)
{
    struct error err;
    return set_text(&CHANGE("partition")->partition, value, &err);
}

static bool read_features(struct reservation_words *words, const char *value)
{
    struct error err;
    return set_constraint(&CHANGE("demand")->demand.constraint, value, &err);
}

static bool read_licenses(struct reservation_words *words, const char *value)
{
    struct error err;
    return set_licenses(&CHANGE("demand")->demand.resources, value, &err);
}

static bool read_comment(struct reservation_words *words, const char *value)
{
    struct error err;
    return set_text(&CHANGE("comment")->comment, value, &err);
}

static bool read_flag(struct reservation_words *words, const char *flag, bool on)
{
    struct reservation *reservation = &words->request.reservation;
    const char *rule = reservation_rule_of(flag);
    size_t purge = strncasecmp(flag, "PURGE_COMP", 10) == 0 ? 10 : 0;
    int64_t idle = USUAL_PURGE;
    if (rule) {
        text_set(&CHANGE("rule")->rule, on ? rule : NULL);
    } else if (purge && (!flag[purge] || (flag[purge] == '=' && span_parse(flag + 11, &idle)))) {
        CHANGE("idle_limit")->idle_limit = on ? idle : 0;
    } else if (strlen(flag) > 2 && word_starts(flag, "MAINTENANCE")) {
        if (reservation->maintenance != on)
            CHANGE("maintenance")->maintenance = on;
    } else if (word_starts(flag, "IGNORE_JOBS")) {
        words->ignores_jobs = on;
    } else {
        /* Every reservation does these. Only maintenance can overlap, which is checked later. */
        return on && (!strcasecmp(flag, "SPEC_NODES") || !strcasecmp(flag, "REPLACE_DOWN") ||
                      !strcasecmp(flag, "OVERLAP"));
    }
    return true;
}

static bool read_flags(struct reservation_words *words, const char *value)
{
    struct strings flags = {0};
    bool ok = true;
    bool on = true;
    strings_split(&flags, value, ",");
    VEC_EACH (flag, &flags) {
        bool is_signed = **flag && strchr("+-", **flag);
        on = is_signed ? **flag == '+' : on;
        ok = ok && read_flag(words, *flag + is_signed, on);
    }
    strings_free(&flags);
    return ok && (words->request.reservation.maintenance || !strcasestr(value, "OVERLAP"));
}

/* The first that starts with the user's word is meant. */
static const struct {
    const char *name;
    key_reader *read;
    const char *remedy;
} keys[] = {
    {"StartTime", read_start, "give a time such as now+1hour or 2030-01-02T09:00"},
    {"EndTime", read_end, "give a time such as now+1hour or 2030-01-02T17:00"},
    {"Duration", read_duration, "give a time such as 120 (minutes) or 1-12:00:00"},
    {"Nodes", read_nodes, "give a list of nodes, or ALL"},
    {"NodeCnt", read_node_count, "give a number of nodes"},
    {"NodeCount", read_node_count, "give a number of nodes"},
    {"CoreCnt", read_core_count, "give the number of cores in all"},
    {"CoreCount", read_core_count, "give the number of cores in all"},
    {"Users", read_users, "give names, between commas"},
    {"Groups", read_groups, "give names, between commas"},
    {"Accounts", read_accounts, "give names, between commas"},
    {"PartitionName", read_partition, "name a partition"},
    {"Flags", read_flags,
     "Berth has MAINT, IGNORE_JOBS, HOURLY, DAILY, WEEKDAY, WEEKEND, WEEKLY, PURGE_COMP[=TIME], "
     "REPLACE_DOWN, SPEC_NODES and, with MAINT, OVERLAP"},
    {"Features", read_features, "give features such as fast&ib"},
    {"Licenses", read_licenses, "give licences such as matlab:2"},
    {"Comment", read_comment, "give some text"},
};

static const struct unkept other_keys[] = {
    {"BurstBuffer Watts", "neither is counted, so leave it out", "(null) n/a"},
    {"MaxStartDelay", "a job starts there only if it ends in time, so leave it out", "(null) 0"},
    {"TRES", "give NodeCnt, CoreCnt or Licenses"},
    {"Skip", "no occurrence can be skipped: make it anew, with a later StartTime"},
    {0},
};

void describe_reservation_keys(struct entries *entries)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        entries_add(entries, keys[i].name,
                    text_or(text_after(keys[i].remedy, "give "), keys[i].remedy), WORKS);
    unkept_describe(other_keys, entries);
}

int reservation_words_read(struct reservation_words *words, const struct assignments *changes)
{
    VEC_EACH (change, changes) {
        size_t i = 0;
        while (i < COUNT_OF(keys) && !word_starts(change->name, keys[i].name))
            i++;
        if (i == COUNT_OF(keys) && answer_other_key(other_keys, change) != GO_ON)
            return 1;
        if (i < COUNT_OF(keys) && !keys[i].read(words, change->value))
            return complain_of_value(change, keys[i].remedy);
    }
    return GO_ON;
}
