/* `berth value`: the whole of one of a job's custom resources. */

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/berth/commands.h"
#include "cli/berth/job_name.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"
#include "wire/transfer.h"

static const struct option_def options[] = {
    {0, "json", OPTION_FLAG, option_set_flag, .help = "print it as JSON"},
};

const struct manual berth_value_manual = {
    .usage = "[--json] JOB RESOURCE",
    .about = "Prints a job's value of a custom resource, exactly and however long it is.",
    .example = "berth value 12 mesh",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static bool read_value(int64_t id, char *name, struct buf *text, struct error *err)
{
    struct reply reply;
    bool ok = client_get_job(id, &reply);
    const struct resource *in_record = ok ? demand_find(&reply.jobs.items->demand, name) : NULL;
    *err = reply.error;
    if (in_record)
        resource_format(in_record, text);
    else if (ok)
        ok = client_fetch(&(struct fetch){FETCH_VALUE, id, .names = {&name, 1}}, text, err);
    reply_free(&reply);
    return ok;
}

int berth_value(int argc, char **argv)
{
    bool json = false;
    struct strings words = {0};
    struct buf text = {0};
    struct error err;
    int64_t id;
    berth_parse(&berth_value_manual, argc, argv, &json, &words);
    bool ok = (words.count == 2 ||
               FAIL(&err, ERR_USAGE, "name a job and a resource, as in: berth value 12 notes")) &&
              job_name_resolve(words.items[0], &id, &err) &&
              read_value(id, words.items[1], &text, &err);
    if (ok && json)
        json_print(json_pack("{s:I,s:o,s:o}", "job", (json_int_t)id, "resource",
                             json_from_text(words.items[1]), "value",
                             json_from_text(buf_text(&text))));
    else if (ok)
        ok = fd_write_all(STDOUT_FILENO, text.data, text.size) || FAIL_ERRNO(&err, "cannot print");
    buf_free(&text);
    strings_free(&words);
    return ok ? EXIT_SUCCESS : berth_fail(&err);
}
