/* Importing and exporting hooks' scripts and configuration files. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/pbs/base64.h"
#include "cli/pbs/qmgr_hook.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"
#include "command/report.h"

#define BLANKS " \t\r"

const char *const hook_script_types[] = {
    [HOOK_PYTHON] = "application/x-python",
    [HOOK_EXECUTABLE] = "application/x-executable",
    [HOOK_SLURM] = "application/x-slurm",
};

struct transfer {
    bool imports;
    bool is_config;
    bool base64;
    enum hook_kind kind;
    const char *path; /* NULL: the standard stream */
};

static void print_file(const struct hook *hook, const char *type, const struct hook_file *file)
{
    struct buf text = {0};
    base64_encode(&file->bytes, &text);
    if (text.size)
        printf("import hook %s %s base64 -\n%s\n", hook->name, type, text.data);
    buf_free(&text);
}

void hook_print_files(const struct hook *hook)
{
    print_file(hook, hook_script_types[MIN_OF(hook->kind, HOOK_SLURM)], &hook->script);
    print_file(hook, HOOK_CONFIG_TYPE, &hook->config);
}

static bool abbreviates(const char *word, size_t size, const char *whole, size_t least)
{
    return size >= least && strncasecmp(word, whole, size) == 0;
}

bool hook_transfer_follows(const char *text)
{
    size_t size = strcspn(text, BLANKS ";");
    /* Anything shorter than "exp" is "exit". */
    return abbreviates(text, size, "import", 1) || abbreviates(text, size, "export", 3);
}

static void read_words(const char **c, struct strings *words)
{
    while (*(*c += strspn(*c, BLANKS)) && **c != ';' && **c != '#') {
        const char *close = strchr("\"'", **c) ? strchr(*c + 1, **c) : NULL;
        size_t size = close ? (size_t)(close - *c) + 1 : strcspn(*c, BLANKS ";");
        strings_give(words, close ? mem_copy(*c + 1, size - 2) : mem_copy(*c, size));
        *c += size;
    }
}

static bool parse(const struct strings *words, struct transfer *transfer, struct error *err)
{
    char *const *word = words->items;
    transfer->imports = word && strncasecmp(word[0], "i", 1) == 0;
    if (!word || words->count < (transfer->imports ? 6U : 5U) || words->count > 6 ||
        !abbreviates(word[1], strlen(word[1]), "hook", 1))
        return FAIL(err, ERR_USAGE, "write: %s hook NAME application/x-python default FILE",
                    transfer->imports ? "import" : "export");
    transfer->path = words->count == 6 && !text_equal(word[5], "-") ? word[5] : NULL;
    transfer->base64 = text_equal(word[4], "base64");
    transfer->is_config = text_equal(word[3], HOOK_CONFIG_TYPE);
    if (!transfer->base64 && !text_equal(word[4], "default"))
        return FAIL(err, ERR_USAGE, "give the encoding as default or base64");
    for (transfer->kind = 0; transfer->kind < COUNT_OF(hook_script_types); transfer->kind++)
        if (transfer->is_config || text_equal(word[3], hook_script_types[transfer->kind]))
            return true;
    return FAIL_ABOUT(err, ERR_UNSUPPORTED, "content-type",
                      "Berth also takes application/x-executable and application/x-slurm");
}

static void read_from_script(FILE *script, bool to_empty_line, struct buf *text)
{
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, script)) > 0;) {
        if (to_empty_line && !line[strspn(line, BLANKS "\n")])
            break;
        buf_add(text, line, (size_t)size);
    }
    free(line);
}

static bool read_file(const struct transfer *transfer, FILE *script, struct buf *bytes,
                      struct error *err)
{
    struct buf encoded = {0};
    struct buf *text = transfer->base64 ? &encoded : bytes;
    size_t limit = (size_t)2 * HOOK_FILE_LIMIT;
    bool ok = true;
    if (transfer->path)
        ok = file_read(transfer->path, limit, text, err);
    else if (script)
        read_from_script(script, transfer->base64, text);
    else
        ok = fd_read_all(STDIN_FILENO, "standard input", limit, text, err);
    ok = ok && (!transfer->base64 || base64_decode(&encoded, bytes, err));
    buf_free(&encoded);
    return ok;
}

/* As in PBS it is imported all the same, since only the hook reads it. */
static void warn_of_bad_json(const struct hook_file *file)
{
    json_error_t fault;
    if (!text_equal(file->suffix, ".json") || !file->bytes.size)
        return;
    json_t *value = json_loadb(file->bytes.data, file->bytes.size, JSON_DECODE_ANY, &fault);
    if (!value)
        report("qmgr: warning: the file is not valid JSON, at line %d: %s", fault.line, fault.text);
    json_decref(value);
}

static bool write_file(const struct transfer *transfer, const struct hook *hook, struct error *err)
{
    const struct buf *bytes = transfer->is_config ? &hook->config.bytes : &hook->script.bytes;
    struct buf encoded = {0};
    if (transfer->base64) {
        base64_encode(bytes, &encoded);
        bytes = &encoded;
    }
    FILE *out = transfer->path ? fopen(transfer->path, "we") : stdout;
    bool ok = out && fwrite(buf_text(bytes), 1, bytes->size, out) == bytes->size;
    ok = out && (transfer->path ? fclose(out) : fflush(out)) == 0 && ok;
    if (!ok)
        error_set_errno(err, "cannot write %s", text_or(transfer->path, "the output"));
    buf_free(&encoded);
    return ok;
}

static struct hook_outcome exchange(const struct transfer *transfer, struct request *request,
                                    bool silent)
{
    struct hook_outcome outcome = {.status = EXIT_FAILURE};
    struct reply reply;
    if (!client_call(request, &reply))
        outcome = hook_refuse(request, &reply, silent);
    else if (reply.hook.hooks.count)
        write_file(transfer, reply.hook.hooks.items, &outcome.error);
    else if (!silent && reply.hook.replaced)
        report("hook '%s' contents overwritten", request->hook.name);
    if (!silent && outcome.error.code == ERR_NONE)
        warn_of_bad_json(&request->hook.file);
    reply_free(&reply);
    return outcome;
}

static void describe(const struct transfer *transfer, struct request *request)
{
    struct hook_request *asked = &request->hook;
    const char *name = transfer->path ? basename(transfer->path) : "";
    request->kind = transfer->imports ? REQUEST_CHANGE_HOOK : REQUEST_READ_HOOKS;
    asked->with_files = !transfer->imports;
    asked->kind = transfer->kind;
    if (!transfer->imports)
        asked->verb = HOOK_LIST;
    else
        asked->verb = transfer->is_config ? HOOK_IMPORT_CONFIG : HOOK_IMPORT_SCRIPT;
    if (transfer->imports && transfer->is_config && !transfer->base64)
        asked->file.suffix = text_copy(strrchr(name, '.'));
}

struct hook_outcome hook_transfer(const char **text, FILE *script, bool check_only, bool silent)
{
    struct hook_outcome outcome = {.status = EXIT_FAILURE};
    struct strings words = {0};
    struct transfer transfer = {0};
    struct request request;
    request_init(&request, REQUEST_CHANGE_HOOK);
    read_words(text, &words);
    request.hook.name = text_copy(words.count > 2 ? words.items[2] : NULL);
    bool ok = parse(&words, &transfer, &outcome.error);
    if (!ok && outcome.error.code == ERR_UNSUPPORTED)
        outcome = hook_refuse(&request, &(struct reply){outcome.error}, silent);
    if (ok && transfer.imports &&
        !read_file(&transfer, script, &request.hook.file.bytes, &outcome.error)) {
        ok = false;
        if (!silent && transfer.path && outcome.error.code == ERR_SYSTEM)
            report("%s - %s", transfer.path, strerror(errno));
    }
    if (ok && !check_only) {
        describe(&transfer, &request);
        outcome = exchange(&transfer, &request, silent);
    }
    request_free(&request);
    strings_free(&words);
    return outcome;
}
