/* scontrol update, create and delete: reads the NAME=VALUE words, and finds what they are about. */

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/slurm/program.h"
#include "cli/slurm/reservation.h"
#include "cli/slurm/sacct_sheet.h"
#include "cli/slurm/scontrol.h"
#include "command/report.h"

enum verb { UPDATE, CREATE, DELETE };

static const char *const verbs[] = {"update", "create", "delete"};

static int refuse_step(const char *target, const struct assignments *changes)
{
    return complain("a step's time limit is fixed as it starts: change the job's, or use scancel");
}

static int refuse_front_end(const char *target, const struct assignments *changes)
{
    return complain("there are no front ends: each node runs its own jobs, so give NodeName");
}

static int refuse_new_node(const char *target, const struct assignments *changes)
{
    return complain("a node is made when its agent joins: see 'berth help token'");
}

/* A name may be shortened, though not so far that it could be one of another's attributes. */
static const struct {
    const char *name;
    size_t shortest;
    updater *apply[COUNT_OF(verbs)];
} entities[] = {
    {"JobId", 3, {update_job}},
    {"JobName", 4, {update_named_jobs}},
    {"Name", 4, {update_named_jobs}},
    {"StepId", 4, {refuse_step}},
    {"FrontendName", 5, {refuse_front_end}},
    {"ReservationName", 3, {update_reservation, create_reservation, delete_reservation}},
    {"NodeName", 4, {update_node, refuse_new_node, delete_node}},
    {"PartitionName", 3, {update_partition, create_partition, delete_partition}},
};

int answer_other_key(const struct unkept *table, const struct assignment *change)
{
    const struct unkept *row = unkept_find(table, change->name);
    if (row && text_equal(row->harmless, ANY_VALUE) && unkept_answer(row, change->name) == 0)
        return GO_ON;
    if (row && row->harmless &&
        (!*change->value || words_have(row->harmless, change->value, false)))
        return GO_ON;
    report("Update of this parameter is not supported: %s\nRequest aborted", change->word);
    if (row)
        report("%s", row->why);
    return 1;
}

int complain_of_value(const struct assignment *change, const char *cause)
{
    report("Invalid input: %s\nRequest aborted\n%s", change->word, cause);
    return 1;
}

/* As in `create reservation ReservationName=course ...`. */
static bool has_needless_keyword(const struct scontrol *scontrol)
{
    const char *first = scontrol->words[0];
    if (scontrol->count < 2 || !strchr(scontrol->words[1], '=') || strlen(first) < 3 ||
        !word_starts(first, "ReservationName"))
        return false;
    for (size_t i = 1; i < scontrol->count; i++)
        if (strncasecmp(scontrol->words[i], "res", strlen("res")) == 0)
            return true;
    return false;
}

/* A new reservation may lack its name. */
static bool needs_no_value(const struct scontrol *scontrol, size_t i)
{
    const char *word = scontrol->words[i];
    return words_have("Nice ResetAccrueTime", word, false) ||
           (i == 0 && (scontrol->count == 1 || strchr(scontrol->words[1], '=')) &&
            strlen(word) > 2 && word_starts(word, "ReservationName"));
}

/* The first word may lack its sign: `update job 12 ...`. */
static int read_assignments(const struct scontrol *scontrol, struct assignments *changes)
{
    for (size_t i = has_needless_keyword(scontrol); i < scontrol->count; i++) {
        const char *word = scontrol->words[i];
        const char *equals = strchr(word, '=');
        struct assignment *change = VEC_ADD(changes);
        change->word = word;
        if (equals && equals > word) {
            int sign = strchr("+-", equals[-1]) != NULL;
            change->name = mem_copy(word, (size_t)(equals - word - sign));
            change->value = text_format("%.*s%s", sign, equals - 1, equals + 1);
        } else if (needs_no_value(scontrol, i)) {
            change->name = text_copy(word);
            change->value = text_copy("");
        } else if (i == 0 && scontrol->count > 1) {
            change->name = text_copy(word);
            change->value = text_copy(scontrol->words[++i]);
        } else {
            return complain_of_value(change, "write each change as NAME=VALUE");
        }
    }
    return GO_ON;
}

static int apply_to_entity(enum verb verb, struct assignments *changes)
{
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        VEC_EACH (change, changes) {
            if (!entities[i].apply[verb] || strlen(change->name) < entities[i].shortest ||
                !word_starts(change->name, entities[i].name))
                continue;
            struct assignment target = *change;
            VEC_REMOVE(changes, (size_t)(change - changes->items));
            int status = entities[i].apply[verb](target.value, changes);
            *VEC_ADD(changes) = target;
            return status;
        }
    }
    report("No valid entity in %s command\nBerth can update a JobId, NodeName, PartitionName or "
           "ReservationName, and delete the last three",
           verbs[verb]);
    return 1;
}

static int change(const struct scontrol *scontrol, enum verb verb)
{
    struct assignments changes = {0};
    if (scontrol->count == 0) {
        report("too few arguments for %s keyword", verbs[verb]);
        return 1;
    }
    int status = read_assignments(scontrol, &changes);
    if (status == GO_ON)
        status = apply_to_entity(verb, &changes);
    VEC_EACH (each, &changes) {
        free(each->name);
        free(each->value);
    }
    VEC_FREE(&changes);
    return status;
}

int scontrol_update(const struct scontrol *scontrol)
{
    return change(scontrol, UPDATE);
}

int scontrol_create(const struct scontrol *scontrol)
{
    return change(scontrol, CREATE);
}

int scontrol_delete(const struct scontrol *scontrol)
{
    return change(scontrol, DELETE);
}
