#include "core/list_brief.h"

/* It drops each attribute in which jobs of one cohort may differ, but for those that an echo has or
 * that brief_echo() compares. */
void brief_abridge(struct job *view)
{
    view->script_hash = view->context_hash = view->submit_line = view->command = NULL;
    view->submit_dir = view->workdir = view->input_path = view->output_path = NULL;
    view->error_path = view->stagein = view->stageout = view->comment = view->held_by = NULL;
    view->submitted = job_is_array(view) ? view->submitted : 0; /* its tasks are found by this */
    view->modified = view->held_at = view->aged_from = view->eligible = 0;
    view->spellings = view->no_effect = (struct strings){0};
    view->earlier_runs = (struct runs){0};
    view->incidents = (struct incidents){0};
    view->depend.dependents = (struct ints){0};
}

bool brief_echo(struct call *call, const struct job_entry *shown, const struct job_entry *entry)
{
    if (!shown || !entry || shown->awake || entry->awake || shown->cohort != entry->cohort ||
        shown->stamp.begin != entry->stamp.begin || !scale_equal(&shown->scale, &entry->scale))
        return false;
    const struct dependencies *depend = &call->reply.jobs.items[call->reply.jobs.count - 1].depend;
    if (depend->list.count || depend->awaited)
        return false;
    struct echo echo = {entry->stamp.id, entry->stamp.position, .after = shown->stamp.id};
    if (!unpack_name_if_free(&entry->cohort->model, entry->packed, &echo.name))
        return false;
    *VEC_ADD(&call->reply.echoes) = echo;
    return true;
}
