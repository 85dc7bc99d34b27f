#include "cli/berth/web_wish.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/home.h"

#define KEPT_FILE "http" /* the options, each ending in a NUL, as in /proc/PID/cmdline */

enum { WORDS_LIMIT = 65536 };

bool web_wish_set_file(void *path, const char *value, struct error *err)
{
    char *folder = *value == '/' ? NULL : get_current_dir_name();
    text_give(path, folder ? text_format("%s/%s", folder, value) : text_copy(value));
    free(folder);
    return access(value, R_OK) == 0 || FAIL_ERRNO(err, "cannot read %.200s", value);
}

void web_wish_free(struct web_wish *wish)
{
    free(wish->address);
    free(wish->certificate);
    free(wish->key);
}

static void read_words(const char *path, struct strings *words)
{
    struct buf bytes = {0};
    struct error absent;
    if (file_read(path, WORDS_LIMIT, &bytes, &absent))
        for (size_t at = 0; at < bytes.size; at += strlen(bytes.data + at) + 1)
            strings_add(words, bytes.data + at);
    buf_free(&bytes);
}

static bool keep(const struct strings *words, struct error *err)
{
    struct buf bytes = {0};
    VEC_EACH (word, words)
        buf_add(&bytes, *word, strlen(*word) + 1);
    bool ok = file_replace(KEPT_FILE, 0600, buf_text(&bytes), bytes.size, err);
    buf_free(&bytes);
    return ok;
}

void web_wish_add_kept(struct strings *words)
{
    read_words(KEPT_FILE, words);
}

/* What follows "berthd server". False if there is no server. */
static bool read_running(struct strings *words)
{
    pid_t pid = pidfile_holder(HOME_SERVER_PID);
    char *path = text_format("/proc/%d/cmdline", pid);
    struct strings all = {0};
    read_words(path, &all);
    for (size_t i = 2; i < all.count; i++)
        strings_add(words, all.items[i]);
    strings_free(&all);
    free(path);
    return pid;
}

static bool spell(const struct web_wish *wish, struct strings *words, struct error *err)
{
    bool is_on = wish->address && !text_equal(wish->address, "off");
    if (!wish->certificate != !wish->key || (wish->key && !is_on))
        return FAIL(err, ERR_USAGE, "--http-cert and --http-key go together, and with --http");
    if (is_on)
        strings_give(words, text_format("--http=%s", wish->address));
    if (wish->key) {
        strings_give(words, text_format("--http-cert=%s", wish->certificate));
        strings_give(words, text_format("--http-key=%s", wish->key));
    }
    return true;
}

static bool are_same(const struct strings *a, const struct strings *b)
{
    bool same = a->count == b->count;
    VEC_EACH (word, a)
        same = same && strings_contain(b, *word);
    return same;
}

/* A restart from here would lose its other options, such as the port that its agents use. */
static bool check_ours(const struct strings *running, struct error *err)
{
    VEC_EACH (word, running)
        if (!text_after(*word, "--http") && !text_equal(*word, "--closing"))
            return FAIL(err, ERR_BUSY,
                        "the server was not started by 'berth up': give --http to its own command, "
                        "'berthd server', and restart it");
    return true;
}

static bool restart(const struct strings *wanted, bool was_running, struct local *local,
                    struct error *err)
{
    struct strings before = {0};
    struct error ignored;
    web_wish_add_kept(&before);
    bool ok = keep(wanted, err);
    if (ok) {
        local_stop_server(local);
        ok = local_start_server(local, false, err);
    }
    if (!ok && keep(&before, &ignored) && was_running)
        local_start_server(local, false, &ignored);
    strings_free(&before);
    return ok;
}

bool web_wish_grant(const struct web_wish *wish, struct local *local, struct error *err)
{
    struct strings wanted = {0};
    struct strings running = {0};
    bool ok = spell(wish, &wanted, err);
    if (ok && wish->address) {
        bool is_running = read_running(&running);
        ok = is_running && are_same(&wanted, &running)
                 ? keep(&wanted, err)
                 : check_ours(&running, err) && restart(&wanted, is_running, local, err);
    }
    strings_free(&wanted);
    strings_free(&running);
    return ok;
}

void web_wish_announce(void)
{
    struct strings running = {0};
    read_running(&running);
    if (pairs_get(&running, "--http"))
        printf("Its page is at http%s://%s/, and 'berth api-token' prints a token for it.\n",
               pairs_get(&running, "--http-key") ? "s" : "", pairs_get(&running, "--http"));
    strings_free(&running);
}
