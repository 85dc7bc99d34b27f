#include "hooks/program.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hooks/parcel.h"
#include "values/reader.h"

static json_t *read_verdict(const struct child *child, struct stage *stage)
{
    struct buf text = {0};
    json_error_t fault;
    parcel_read(child->output, SIZE_MAX, &text);
    bool blank = strspn(buf_text(&text), " \t\r\n") == text.size;
    json_t *verdict = blank ? json_object() : json_loadb(text.data, text.size, 0, &fault);
    if (!verdict)
        stage_fail(stage, ENDING_FAILED,
                   "its standard output is not a verdict in JSON (line %d: %s): print other things "
                   "to standard error",
                   fault.line, fault.text);
    buf_free(&text);
    return verdict;
}

static json_t *run(const struct birth *birth, struct stage *stage, const struct leash *leash)
{
    struct child child;
    struct error err;
    json_t *verdict = NULL;
    if (child_start(&child, birth, &err)) {
        enum wait_end end = child_serve(&child, stage, leash, NULL, NULL);
        if (end != WAIT_EXITED || child.status != 0)
            child_blame(&child, stage, end);
        else
            verdict = birth->split_output ? read_verdict(&child, stage) : json_object();
        child_take_output(&child, stage);
    } else {
        stage_fail(stage, ENDING_FAILED, "%s", err.text);
    }
    child_free(&child);
    return verdict;
}

static int event_file(struct stage *stage)
{
    json_t *event = stage_event(stage, true);
    char *json = json_dumps(event, JSON_COMPACT);
    char *line = text_format("%s\n", json);
    int file = parcel_make(line, strlen(line));
    free(line);
    free(json);
    json_decref(event);
    return file;
}

json_t *program_run(const char *path, struct stage *stage, const struct leash *leash)
{
    bool speaks_json = stage->hook->kind == HOOK_EXECUTABLE;
    const char *argv[] = {path, NULL};
    struct strings env = {0};
    VEC_EACH (pair, &stage->input->variables)
        strings_add(&env, *pair);
    pairs_set(&env, "BERTH_HOOK_EVENT", hook_event_words[stage->input->event]);
    pairs_set(&env, VALUES_VARIABLE, stage->as_owner ? NULL : stage->input->values_path);
    pairs_set(&env, "PBS_HOOK_CONFIG_FILE", stage->config_path);
    struct birth birth = {argv, &env, speaks_json ? event_file(stage) : -1, speaks_json,
                          stage->as_owner ? &stage->input->job.owner : NULL};
    json_t *verdict = run(&birth, stage, leash);
    if (birth.input >= 0)
        close(birth.input);
    strings_free(&env);
    return verdict;
}

/* The shell that a #! line names, directly or through env; NULL if it names something else. */
static const char *shell_of(const char *script)
{
    static const char *const shells[] = {"/bin/sh", "/bin/bash"};
    struct strings words = {0};
    char *line = mem_copy(script + 2, strcspn(script + 2, "\n"));
    const char *found = NULL;
    strings_split(&words, line, " \t");
    VEC_EACH (word, &words)
        for (size_t i = 0; i < COUNT_OF(shells); i++)
            if (text_equal(basename(*word), basename(shells[i])) && access(shells[i], X_OK) == 0)
                found = shells[i];
    strings_free(&words);
    free(line);
    return found;
}

void program_check(const char *path, struct stage *stage, const struct leash *leash)
{
    const char *script = buf_text(&stage->hook->script.bytes);
    if (text_after(script, ELFMAG))
        return;
    if (!text_after(script, "#!")) {
        stage_fail(stage, ENDING_FAILED,
                   "it is neither a binary nor a script: start it with a line such as #!/bin/sh");
        return;
    }
    /* With extglob, since a script may turn that on before it uses it. */
    const char *shell = shell_of(script);
    const char *plain[] = {shell, "-n", path, NULL};
    const char *bash[] = {shell, "-n", "-O", "extglob", path, NULL};
    struct birth birth = {text_equal(shell, "/bin/bash") ? bash : plain, &(struct strings){0}, -1};
    json_decref(shell ? run(&birth, stage, leash) : NULL);
    const char *complaint = strstr(text_or(stage->result->detail, ""), path);
    if (complaint) {
        complaint += strlen(path) + strspn(complaint + strlen(path), ": ");
        text_give(&stage->result->message, text_format("%s%.*s", *complaint == 'l' ? "" : "line ",
                                                       (int)strcspn(complaint, "\n"), complaint));
    }
}
