#include "cli/pbs/job_context.h"

#include <string.h>

#include "cli/shared/client.h"

static void describe_context(json_t *record, const struct context *context, bool has_script)
{
    json_t *variables = json_object();
    struct buf text = {0};
    VEC_EACH (pair, &context->env) {
        size_t size = strcspn(*pair, "=");
        const char *value = *pair + size + ((*pair)[size] != '\0');
        json_object_setn_new(variables, *pair, size, json_from_text(value));
    }
    json_object_set_new(record, "Variable_List", variables);
    VEC_EACH (word, &context->args) {
        bool program = !has_script && word == context->args.items;
        const char *tag = program ? "jsdl-hpcpa:Executable" : "jsdl-hpcpa:Argument";
        buf_printf(&text, "<%s>%s</%s>", tag, *word, tag);
        if (program)
            record_take(record, "executable", &text);
    }
    record_take(record, "argument_list", &text);
}

json_t *record_of_context(const struct job *job, json_t *contexts)
{
    json_t *record = json_object_get(contexts, job->context_hash);
    if (record)
        return record;
    struct reply reply;
    struct context context;
    record = json_object();
    if (client_read_files(job->id, &reply, &context))
        describe_context(record, &context, reply.files.script.size);
    object_free(&context_schema, &context);
    reply_free(&reply);
    json_object_set_new(contexts, job->context_hash, record);
    return record;
}
