#include "hooks/python.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "hooks/parcel.h"

enum { START_MS = 15000, TIDY_MS = 2000, WEIGH_EVERY = 16, MOST_SCRIPTS = 256 };
#define IDLE_MEMORY (128 * MIB)

/* In the order that they import each other. */
#define MODULES(X) \
    X(link, "pbs._link", "pbs/_link.py") \
    X(constants, "pbs._constants", "pbs/_constants.py") \
    X(values, "pbs._values", "pbs/_values.py") \
    X(records, "pbs._records", "pbs/_records.py") \
    X(objects, "pbs._objects", "pbs/_objects.py") \
    X(event, "pbs._event", "pbs/_event.py") \
    X(package, "pbs", "pbs/__init__.py") \
    X(tidy, "pbs._tidy", "pbs/_tidy.py") \
    X(runner, "pbs._runner", "pbs/_runner.py")

#define EMBED(symbol, name, file) \
    __asm__(".pushsection .rodata\nsource_" #symbol ": .incbin \"" PYTHON_FOLDER "/" file \
            "\"\n.byte 0\n.popsection"); \
    extern const char source_##symbol[] __attribute__((visibility("hidden")));
MODULES(EMBED)

/* Makes the modules from the first line that it is sent. */
static const char loader[] =
    "import json, sys\n"
    "line = open(3, 'rb', closefd=False)\n"
    "sources = json.loads(line.readline())\n"
    "for name in sources: sys.modules[name] = type(sys)(name)\n"
    "sys.modules['pbs'].__path__ = []\n"
    "for name in sources: exec(compile(sources[name], f'<{name}>', 'exec'), "
    "vars(sys.modules[name]))\n"
    "sys.modules['pbs._runner'].serve(line)\n";

static json_t *sources(void)
{
    json_t *all = json_object();
#define ADD(symbol, name, file) json_object_set_new(all, name, json_string(source_##symbol));
    MODULES(ADD)
    return all;
}

static const char *find_python(void)
{
    const char *chosen = getenv("BERTH_PYTHON");
    if (chosen)
        return chosen;
    return access("/usr/bin/python3", X_OK) == 0 || access("/usr/local/bin/python3", X_OK) != 0
               ? "/usr/bin/python3"
               : "/usr/local/bin/python3";
}

static bool is_ready(struct python *python, int64_t wait_ms)
{
    json_t *ready = NULL;
    struct leash leash = {clock_steady_ms() + wait_ms, -1};
    enum wait_end end = child_serve(&python->child, NULL, &leash, "ready", &ready);
    json_decref(ready);
    return end == WAIT_MESSAGE;
}

bool python_start(struct python *python, struct error *err)
{
    struct child *child = &python->child;
    if (child->pid && waitpid(child->pid, NULL, WNOHANG) == 0)
        return true;
    child->pid = 0;
    child_free(child);
    strings_free(&python->compiled);
    const char *argv[] = {find_python(), "-I", "-B", "-c", loader, NULL};
    if (access(argv[0], X_OK) != 0)
        return FAIL(err, ERR_UNSUPPORTED,
                    "a Python hook needs %s: install Python 3, or start Berth with BERTH_PYTHON "
                    "set to its path",
                    argv[0]);
    if (!child_start(child, &(struct birth){argv, &(struct strings){0}, -1}, err))
        return false;
    child_tell(child, sources(), &(struct leash){clock_steady_ms() + START_MS, -1});
    if (is_ready(python, START_MS))
        return true;
    struct buf said = {0};
    parcel_read(child->errors, 300, &said);
    error_set(err, ERR_SYSTEM, "", "%s did not start: %s", argv[0], buf_text(&said));
    buf_free(&said);
    child_free(child);
    return false;
}

/* A character for each byte, since a script declares its own encoding. */
static json_t *json_from_bytes(const struct buf *bytes)
{
    struct buf text = {0};
    for (size_t i = 0; i < bytes->size; i++) {
        unsigned char byte = (unsigned char)bytes->data[i];
        if (byte >= 0x80)
            buf_add_char(&text, (char)(0xc0 | byte >> 6));
        buf_add_char(&text, (char)(byte >= 0x80 ? 0x80 | (byte & 0x3f) : byte));
    }
    json_t *value = json_stringn_nocheck(buf_text(&text), text.size);
    buf_free(&text);
    return value;
}

static json_t *make_task(struct python *python, struct stage *stage, bool check_only)
{
    const struct hook *hook = stage->hook;
    const struct identity *owner = &stage->input->job.owner;
    json_t *task = json_pack("{so}", "name", json_from_text(text_or(hook->name, "hook")));
    char *key = text_format("%s/%s", text_or(hook->name, ""), text_or(hook->script.hash, ""));
    bool known = strings_contain(&python->compiled, key);
    json_object_set_new(task, "key", json_from_text(check_only ? NULL : key));
    if (check_only || !known)
        json_object_set_new(task, "source", json_from_bytes(&hook->script.bytes));
    if (!check_only && !known && hook->script.hash)
        strings_add(&python->compiled, key);
    if (!check_only)
        json_object_set_new(task, "event", stage_event(stage, false));
    if (stage->as_owner && geteuid() == 0)
        json_object_set_new(task, "owner",
                            json_pack("[oII]", json_from_text(text_or(owner->user, "")),
                                      (json_int_t)owner->uid, (json_int_t)owner->gid));
    free(key);
    return task;
}

json_t *python_run(struct python *python, struct stage *stage, const struct leash *leash,
                   bool check_only)
{
    struct child *child = &python->child;
    json_t *message = NULL;
    python->runs++;
    child_tell(child, make_task(python, stage, check_only), leash);
    enum wait_end end = child_serve(child, stage, leash, "verdict", &message);
    json_t *verdict = json_incref(json_object_get(message, "verdict"));
    if (end != WAIT_MESSAGE) {
        child_blame(child, stage, end);
    } else if (json_text(message, "error")) {
        stage_fail(stage, ENDING_FAILED, "%s", json_text(message, "error"));
        stage->result->detail = text_copy(json_text(message, "traceback"));
        json_decref(verdict);
        verdict = NULL;
    }
    json_decref(message);
    child_take_output(child, stage);
    return verdict;
}

bool python_tidy(struct python *python)
{
    return python->child.pid && is_ready(python, TIDY_MS) &&
           python->compiled.count < MOST_SCRIPTS &&
           (python->runs % WEIGH_EVERY || child_memory(&python->child) < IDLE_MEMORY);
}
