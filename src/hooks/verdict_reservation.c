/* A verdict's changes to a reservation. */

#include <stdlib.h>

#include "hooks/verdict.h"
#include "hooks/views.h"

static const char *reservation_row(const char *name)
{
    static const char *const rows[][2] = {
        {"Reserve_Name", "title"},       {"reserve_start", "start"},
        {"reserve_end", "end"},          {"reserve_duration", "duration"},
        {"reserve_rrule", "rule"},       {"reserve_timezone", "zone"},
        {"Authorized_Users", "users"},   {"Authorized_Groups", "groups"},
        {"Authorized_Hosts", "origins"}, {"delete_idle_time", "idle_limit"},
        {"walltime", "duration"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (text_equal(name, rows[i][0]))
            return rows[i][1];
    return name;
}

/* Two of its three times settle the other, so the one that was not set gives way. */
static void free_a_time(const struct reservation *reservation, struct edits *edits)
{
    bool start = false;
    bool end = false;
    bool duration = false;
    VEC_EACH (edit, edits) {
        start |= text_equal(edit->name, "start");
        end |= text_equal(edit->name, "end");
        duration |= text_equal(edit->name, "duration");
    }
    if (end && !duration && (start || reservation->start))
        edits_add(edits, "duration", EDIT_UNSET, NULL);
    else if (!end && (duration || (start && reservation->duration)) &&
             (start || reservation->start))
        edits_add(edits, "end", EDIT_UNSET, NULL);
}

static bool edit_reservation(struct stage *stage, const char *name, json_t *value,
                             struct error *err)
{
    struct edits *edits = &stage->result->reservation;
    char *text;
    if (!verdict_text(name, value, &text, err))
        return false;
    edits_add(edits, reservation_row(name), text ? EDIT_SET : EDIT_UNSET, text);
    verdict_note(stage, "resv", name, text);
    free(text);
    return verdict_edit_is_sound(&reservation_schema, &edits->items[edits->count - 1], err);
}

/* Its demand is written as a job's is, and travels in the result as the edit of a job. */
static bool reshape(struct stage *stage, json_t *changes, struct error *err)
{
    const struct reservation *reservation = &stage->input->reservation;
    struct job old = {.demand = reservation->demand, .spellings = reservation->spellings};
    struct job *job = &stage->result->edits.job;
    json_t *shown = view_reservation(stage, reservation);
    struct context unused = {0};
    object_free(&job_schema, job);
    object_copy(&job_schema, job, &old);
    bool ok =
        verdict_resources(stage, changes, json_object_get(shown, RESOURCE_LIST), job, &unused, err);
    strings_split(&stage->result->edits.changed, "demand spellings", " ");
    object_free(&context_schema, &unused);
    json_decref(shown);
    return ok && (stage->input->event == HOOK_RESVSUB ||
                  FAIL(err, ERR_READ_ONLY, "a reservation's resources are set only at resvsub"));
}

bool verdict_reservation(struct stage *stage, json_t *values, struct error *err)
{
    json_t *resources = json_deep_copy(json_object_get(values, RESOURCE_LIST));
    json_t *walltime = json_object_get(resources, "walltime");
    const char *name;
    json_t *value;
    bool ok = verdict_is_object("resv", values, err) &&
              (!walltime || edit_reservation(stage, "walltime", walltime, err));
    json_object_foreach (values, name, value)
        ok = ok && (text_equal(name, RESOURCE_LIST) || edit_reservation(stage, name, value, err));
    free_a_time(&stage->input->reservation, &stage->result->reservation);
    json_object_del(resources, "walltime");
    ok = ok && (!json_object_size(resources) || reshape(stage, resources, err));
    json_decref(resources);
    return ok;
}
