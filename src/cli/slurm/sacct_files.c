#include "cli/slurm/sacct_files.h"

#include <stdio.h>

#include "cli/shared/client.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/program.h"

#define RULE "--------------------------------------------------------------------------------"

static void print_title(enum sacct_file which, const struct row *row)
{
    struct buf id = {0};
    job_id(row, &id);
    if (which == FILE_SCRIPT)
        printf("Batch Script for %s\n" RULE "\n", id.data);
    else
        printf("Environment used for %s (must be batch to display)\n" RULE "\n", id.data);
    buf_free(&id);
}

static void print_file(enum sacct_file which, const struct buf *script, const struct strings *env)
{
    if (which == FILE_SCRIPT ? !script->size : !env->count)
        puts("NONE");
    else if (which == FILE_SCRIPT)
        fwrite(script->data, 1, script->size, stdout);
    for (size_t i = 0; which == FILE_VARIABLES && i < env->count; i++) {
        struct buf line = {0};
        buf_add_printable(&line, env->items[i]);
        puts(buf_text(&line));
        buf_free(&line);
    }
}

int sacct_files_print(enum sacct_file which, bool with_titles, const struct rows *rows)
{
    int status = 0;
    VEC_EACH (row, rows) {
        struct context context;
        struct reply reply;
        if (!client_read_files(row->job->id, &reply, &context)) {
            status = complain_of_refusal("sacct: error: ", &reply.error);
        } else {
            if (with_titles)
                print_title(which, row);
            print_file(which, &reply.files.script, &context.env);
            fputs(with_titles ? "\n" : "", stdout);
        }
        object_free(&context_schema, &context);
        reply_free(&reply);
    }
    return status;
}
