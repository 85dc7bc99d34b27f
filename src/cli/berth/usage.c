/* berth usage: what was used, by account, user and period, as a table, CSV or JSON. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/units.h"
#include "cli/berth/commands.h"
#include "cli/berth/table.h"
#include "cli/shared/account_usage.h"
#include "cli/shared/json.h"

enum { HOUR = 3600, DAY = 24 * HOUR, MOST_DAYS = 36500, TEXT_LABELS = 4 };

/* In the order of enum usage_label. */
static const char *const labels[] = {"account", "user", "queue", "qos", "hour",
                                     "day",     "week", "month", "year"};

struct usage_command {
    struct usage_choice choice;
    unsigned by;
    bool csv, json;
};

static bool add_labels(void *target, const char *value, struct error *err)
{
    unsigned *by = target;
    struct strings words = {0};
    bool ok = true;
    strings_split(&words, value, ",");
    VEC_EACH (word, &words) {
        size_t i = 0;
        while (i < COUNT_OF(labels) && !text_equal(labels[i], *word))
            i++;
        ok = ok && i < COUNT_OF(labels);
        *by |= 1U << i;
    }
    strings_free(&words);
    return (ok && *by && __builtin_popcount(*by & BY_PERIOD) <= 1) ||
           FAIL(err, ERR_USAGE,
                "--by takes account, user, queue and qos, and one of hour, day, week, month and "
                "year");
}

static bool set_time(void *target, const char *value, struct error *err)
{
    static const char *const forms[] = {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d", "%Y-%m"};
    int64_t *when = target;
    int64_t count;
    const char *unit = value;
    if (number_scan(&unit, &count) && count <= MOST_DAYS && *unit && strchr("hd", *unit) &&
        !unit[1]) {
        *when = MAX_OF(time(NULL) - count * (*unit == 'h' ? HOUR : DAY), 1);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm parts = {.tm_mday = 1, .tm_isdst = -1};
        const char *end = strptime(value, forms[i], &parts);
        int date = parts.tm_mday;
        if (end && !*end && (*when = mktime(&parts)) >= 0 && parts.tm_mday == date)
            return true;
    }
    return FAIL(err, ERR_USAGE,
                "'%.80s' is not a time: write 2030-01-31 or 2030-01-31T16:00, or 7d or 12h for so "
                "long ago",
                value);
}

#define OWN(field) offsetof(struct usage_command, field)
#define LIST(field) OPTION_SETS_LIST(struct usage_command, choice.field)

static const struct option_def defs[] = {
    {0, "by", OPTION_VALUE, add_labels, OWN(by), "account,user",
     "a row for each account, user, queue, qos, and hour, day, week, month or year"},
    {0, "since", OPTION_VALUE, set_time, OWN(choice.since), "2030-01-01", "or 7d, for a week ago"},
    {0, "until", OPTION_VALUE, set_time, OWN(choice.until), "2030-02-01", "up to this time"},
    {'A', "account", LIST(accounts), "physics", "only these, and the accounts beneath them"},
    {'u', "user", LIST(users), "root", "only these users"},
    {0, "queue", LIST(queues), "workq", "only these queues"},
    {0, "qos", LIST(qos), "normal", "only these QoS"},
    {0, "csv", OPTION_SETS_FLAG(struct usage_command, csv), NULL, "print CSV, in seconds"},
    {0, "json", OPTION_SETS_FLAG(struct usage_command, json), NULL, "print JSON, in seconds"},
};

const struct manual berth_usage_manual = {
    .usage = "[--by LABELS] [--since TIME] [--until TIME] [--csv | --json]",
    .about = "Shows what jobs were given, times how long they held it.",
    .example = "berth usage --by account,user --csv",
    .options = &(const struct option_table)OPTION_TABLE(defs),
};

struct statement {
    const struct usage_command *command;
    const struct directory *directory;
    struct strings resources;
};

static void find_resources(struct statement *statement)
{
    strings_split(&statement->resources, "ncpus mem nodect " BILLING, " ");
    VEC_EACH (def, &statement->directory->cluster.resources)
        if (!def->built_in && limit_check_resource(def, &(struct error){0}))
            strings_add(&statement->resources, def->name);
    /* One that has since been deleted was still used. */
    VEC_EACH (row, &statement->directory->all.usage)
        VEC_EACH (figure, &row->seconds)
            if (!strings_contain(&statement->resources, figure->name) &&
                !text_equal(figure->name, "walltime"))
                strings_add(&statement->resources, figure->name);
}

static bool is_size(const struct statement *statement, const char *resource)
{
    const struct resource_def *def =
        resource_def_named(&statement->directory->cluster.resources, resource);
    return def && def->type == RESOURCE_SIZE;
}

static json_t *period_of(const struct usage_row *row, unsigned by)
{
    struct tm parts;
    char text[32];
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M", localtime_r(&(time_t){row->start}, &parts));
    return json_stringn(text, strlen(by & BY_YEAR    ? "2030"
                                     : by & BY_MONTH ? "2030-01"
                                     : by & BY_HOUR  ? text
                                                     : "2030-01-31"));
}

/* A table has hours and gb, and the other forms have exact seconds and mb. */
static json_t *record_of(const struct statement *statement, const struct usage_row *row)
{
    const struct usage_command *command = statement->command;
    const char *texts[TEXT_LABELS] = {row->account, row->user, row->queue, row->qos};
    bool exact = command->csv || command->json;
    json_t *record = json_object();
    if (command->by & BY_PERIOD)
        json_object_set_new(record, labels[__builtin_ctz(command->by & BY_PERIOD)],
                            period_of(row, command->by));
    for (size_t i = 0; i < TEXT_LABELS; i++)
        if (command->by >> i & 1)
            json_object_set_new(record, labels[i], json_from_text(texts[i]));
    json_object_set_new(record, "runs", json_integer(row->runs));
    VEC_EACH (resource, &statement->resources) {
        int64_t seconds = figures_get(&row->seconds, *resource);
        bool sized = is_size(statement, *resource);
        const char *noun = text_equal(*resource, "ncpus")    ? "cpu"
                           : text_equal(*resource, "nodect") ? "node"
                                                             : *resource;
        char *key = exact ? text_format("%s_%sseconds", noun, sized ? "mb_" : "")
                          : text_format("%s-%shours", noun, sized ? "gb-" : "");
        json_object_set_new(record, key,
                            exact ? json_integer(seconds)
                                  : json_real((double)seconds / HOUR / (sized ? 1024.0 : 1.0)));
        free(key);
    }
    return record;
}

/* A spreadsheet would run text that starts as a formula does, so that gets an apostrophe. */
static void print_csv_text(const char *text)
{
    bool quoted = strpbrk(text, "\",\r\n");
    printf("%s%s", quoted ? "\"" : "", *text && strchr("=+-@\t\r", *text) ? "'" : "");
    for (; *text; text++)
        printf(*text == '"' ? "%c\"" : "%c", *text);
    fputs(quoted ? "\"" : "", stdout);
}

static void print_csv_line(json_t *record, bool titles)
{
    const char *key;
    json_t *value;
    const char *comma = "";
    json_object_foreach (record, key, value) {
        fputs(comma, stdout);
        comma = ",";
        if (titles || !json_is_integer(value))
            print_csv_text(titles ? key : text_or(json_string_value(value), ""));
        else
            printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    }
    putchar('\n');
}

static void print_table(json_t *titles, json_t *records)
{
    struct buf headings = {0};
    const char *key;
    json_t *value;
    json_object_foreach (titles, key, value) {
        buf_separate(&headings, " ");
        buf_add_text(&headings, key);
    }
    struct table table = table_new(text_upper(headings.data));
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_object_foreach (json_array_get(records, i), key, value) {
            if (json_is_number(value))
                table_cell(&table, "%.*f", json_is_real(value) ? 2 : 0, json_number_value(value));
            else
                table_cell(&table, "%s", text_or(json_string_value(value), "-"));
        }
    }
    table_print(&table);
    buf_free(&headings);
}

static void print(const struct usage_command *command, const struct directory *directory)
{
    struct statement statement = {command, directory};
    find_resources(&statement);
    json_t *titles = record_of(&statement, &(struct usage_row){0});
    json_t *records = json_array();
    VEC_EACH (row, &directory->all.usage)
        json_array_append_new(records, record_of(&statement, row));
    if (command->json) {
        int64_t until = command->choice.until ? command->choice.until : directory->cluster.now;
        json_print(json_pack("{sIsIsO}", "since", (json_int_t)command->choice.since, "until",
                             (json_int_t)until, "usage", records));
    } else if (command->csv) {
        print_csv_line(titles, true);
        for (size_t i = 0; i < json_array_size(records); i++)
            print_csv_line(json_array_get(records, i), false);
    } else {
        print_table(titles, records);
    }
    json_decref(titles);
    json_decref(records);
    strings_free(&statement.resources);
}

int berth_usage(int argc, char **argv)
{
    struct usage_command command = {0};
    struct usage_choice *choice = &command.choice;
    struct directory directory = {0};
    struct error *err = &directory.cluster.error;
    berth_parse(&berth_usage_manual, argc, argv, &command, NULL);
    command.by = command.by ? command.by : BY_ACCOUNT | BY_USER;
    bool ok = (!(command.csv && command.json) ||
               FAIL(err, ERR_USAGE, "give --csv or --json, not both")) &&
              (!choice->until || choice->until > choice->since ||
               FAIL(err, ERR_USAGE, "--until must be later than --since")) &&
              usage_read(choice, &directory);
    int status = ok ? 0 : berth_fail(err);
    if (ok) {
        usage_add_up(&directory.all.usage, command.by);
        print(&command, &directory);
    }
    directory_free(&directory);
    usage_choice_free(choice);
    return status;
}
