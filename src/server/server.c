#include "server/server.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/home.h"
#include "base/log.h"
#include "base/version.h"
#include "server/clock.h"
#include "server/daemon.h"
#include "server/fence.h"
#include "server/hooks.h"
#include "server/listen.h"
#include "server/options.h"
#include "server/values.h"

#define STORE_FILE "berth.db"

enum { REOPEN_AFTER_MS = 1000, LONGEST_SLEEP_MS = 60000 };

static void start_write(void *context, struct batch *batch)
{
    struct daemon *daemon = context;
    writer_write(&daemon->writer, daemon->writing, batch);
}

static void log_for_core(void *context, const char *line)
{
    log_line("%s", line);
}

static void close_state(struct daemon *daemon)
{
    server_hooks_cancel(daemon);
    fences_cancel();
    engine_close(daemon->engine);
    if (daemon->writing)
        accounting_log_settle(&daemon->writer.accounting, daemon->writing);
    store_close(daemon->reading);
    store_close(daemon->writing);
    daemon->engine = NULL;
    daemon->reading = daemon->writing = NULL;
}

static bool open_state(struct daemon *daemon, struct error *err)
{
    struct engine_driver driver = {daemon,
                                   peers_send,
                                   start_write,
                                   log_for_core,
                                   server_hooks_raise,
                                   server_hooks_raise_stored,
                                   .fence = fence_start};
    struct core_options options = {daemon->host, geteuid(), daemon->closing};
    char *path = text_format("%s/" STORE_FILE, daemon->store_folder);
    daemon->writing = store_open(path, STORE_WRITE, err);
    if (daemon->writing)
        daemon->reading = store_open(path, STORE_READ, err);
    if (daemon->reading)
        daemon->engine = engine_open(options, &driver, daemon->reading, daemon_now(), err);
    if (daemon->engine) {
        accounting_log_settle(&daemon->writer.accounting, daemon->writing);
        server_hooks_warm(daemon);
        peers_lead(daemon);
    } else {
        close_state(daemon);
    }
    free(path);
    return daemon->engine;
}

static void on_wake(uv_timer_t *timer)
{
    struct daemon *daemon = timer->data;
    struct error err;
    if (daemon->engine)
        return;
    if (open_state(daemon, &err)) {
        log_line("rebuilt the state from the store");
    } else {
        log_line("%s", err.text);
        uv_timer_start(timer, on_wake, REOPEN_AFTER_MS, 0);
    }
}

/* Memory is ahead of the disk, so it is dropped. Commands retry with their keys, and agents say
 * HELLO again, just as after a crash. */
static void start_over(struct daemon *daemon, const struct error *cause)
{
    log_line("%s; dropping what was not stored", cause->text);
    daemon->absence = *cause;
    writer_settle(&daemon->writer);
    peers_close_all(daemon);
    close_state(daemon);
    uv_timer_start(&daemon->wake, on_wake, REOPEN_AFTER_MS, 0);
}

static void on_written(struct writer *writer, struct batch *batch)
{
    struct daemon *daemon = CONTAINER_OF(writer, struct daemon, writer);
    if (batch->error.code == ERR_NONE)
        engine_written(daemon->engine, daemon_now());
    else
        start_over(daemon, &batch->error);
}

/* Runs just before the loop sleeps, when every event that was ready has been delivered. */
static void on_turn(uv_prepare_t *turn)
{
    struct daemon *daemon = turn->data;
    if (!daemon->engine)
        return;
    int64_t now_ms = daemon_now_ms();
    int64_t sleep_ms = 1000 * engine_turn(daemon->engine, now_ms / 1000) - now_ms;
    if (engine_fault(daemon->engine))
        start_over(daemon, engine_fault(daemon->engine));
    else
        uv_timer_start(&daemon->wake, on_wake, (uint64_t)MIN_OF(sleep_ms, LONGEST_SLEEP_MS), 0);
}

static void on_signal(uv_signal_t *signal, int number)
{
    uv_stop(signal->loop);
}

static void watch(struct daemon *daemon)
{
    static const int stop_signals[] = {SIGTERM, SIGINT};
    uv_prepare_init(&daemon->loop, &daemon->turn);
    uv_timer_init(&daemon->loop, &daemon->wake);
    daemon->turn.data = daemon->wake.data = daemon;
    uv_prepare_start(&daemon->turn, on_turn);
    daemon_start_ticking(daemon);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(&daemon->loop, &daemon->signals[i]);
        uv_signal_start(&daemon->signals[i], on_signal, stop_signals[i]);
    }
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void stop(struct daemon *daemon)
{
    unlink(HOME_SOCKET);
    writer_stop(&daemon->writer);
    peers_close_all(daemon);
    close_state(daemon);
    server_hooks_close(daemon);
    values_close(daemon->values);
    uv_walk(&daemon->loop, close_handle, NULL);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    uv_loop_close(&daemon->loop);
    names_free(&daemon->names);
    log_line("stopped");
}

static void prepare_process(struct daemon *daemon)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    gethostname(daemon->host, sizeof daemon->host - 1);
    *strchrnul(daemon->host, '.') = '\0';
}

static bool start(struct daemon *daemon, struct error *err)
{
    prepare_process(daemon);
    daemon->home = home_make(err);
    if (!daemon->home)
        return false;
    if (chdir(daemon->home) != 0)
        return FAIL_ERRNO(err, "cannot enter %s", daemon->home);
    daemon->store_folder = text_format("%s/" HOME_STORE, daemon->home);
    daemon->writer.on_written = on_written;
    daemon->writer.accounting.folder = HOME_ACCOUNTING;
    int status = uv_loop_init(&daemon->loop);
    if (status != 0)
        return FAIL(err, ERR_SYSTEM, "cannot start the event loop: %s", uv_strerror(status));
    watch(daemon);
    if (!pidfile_claim(HOME_SERVER_PID, err))
        return false;
    server_hooks_open(daemon);
    /* Listening comes first, so that commands wait while a large store loads. */
    if (peers_listen(daemon, err) && folder_make(daemon->store_folder, 0700, err) &&
        open_state(daemon, err) && values_open(daemon, STORE_FILE, err) &&
        writer_start(&daemon->writer, &daemon->loop, err))
        return true;
    unlink(HOME_SOCKET);
    return false;
}

int server_main(int argc, char **argv)
{
    static struct daemon daemon;
    struct error err;
    struct server_options options;
    if (!server_options_parse(argc, argv, &options, &err)) {
        fprintf(stderr, "berthd server: %s\n" SERVER_USAGE, err.text);
        return 2;
    }
    daemon.closing = options.closing;
    daemon.listen = options.listen;
    if (!start(&daemon, &err)) {
        log_line("%s", err.text);
        return 1;
    }
    log_line("Berth " BERTH_VERSION " is serving %s", daemon.home);
    uv_run(&daemon.loop, UV_RUN_DEFAULT);
    stop(&daemon);
    return 0;
}
