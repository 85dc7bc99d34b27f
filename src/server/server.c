#include "server/server.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/home.h"
#include "base/log.h"
#include "base/system_user.h"
#include "base/version.h"
#include "link/heap.h"
#include "link/link.h"
#include "link/loop.h"
#include "server/clock.h"
#include "server/copy_pairs.h"
#include "server/daemon.h"
#include "server/hooks.h"
#include "server/listen.h"
#include "server/location.h"
#include "server/mail.h"
#include "server/options.h"
#include "server/term.h"
#include "server/values.h"

enum { LONGEST_SLEEP_MS = 60000, LONGEST_HOLD_MS = 10 };

/* Waking the loop is enough. */
static void on_wake(uv_timer_t *timer)
{
}

/* Returns how long the loop may sleep. */
static int64_t turn_engine(struct daemon *daemon)
{
    int64_t now_ms = daemon_now_ms();
    int64_t held_ms = daemon->held_at ? clock_steady_ms() - daemon->held_at : 0;
    int64_t wake = engine_turn(daemon->engine, now_ms / 1000, held_ms < LONGEST_HOLD_MS);
    int64_t sleep_ms = MAX_OF(1000 * wake - now_ms, 0);
    bool is_holding = engine_is_holding(daemon->engine);
    daemon->held_at = is_holding ? clock_steady_ms() - held_ms : 0;
    return is_holding ? MIN_OF(sleep_ms, MAX_OF(LONGEST_HOLD_MS - held_ms, 0)) : sleep_ms;
}

/* Runs just before the loop sleeps, when every event that was ready has been delivered. */
static void on_turn(uv_prepare_t *turn)
{
    struct daemon *daemon = turn->data;
    term_check(daemon->term);
    if (!daemon->engine)
        return;
    int64_t rest_ms = MIN_OF(peers_serve_listing(daemon), LONGEST_SLEEP_MS);
    size_t listings = daemon->lane.line.places.count;
    int64_t sleep_ms = turn_engine(daemon);
    links_flush();
    /* A reply lets in its client's next request, which may be a listing. */
    if (daemon->lane.line.places.count > listings)
        rest_ms = 0;
    uv_timer_start(&daemon->wake, on_wake, (uint64_t)MIN_OF(sleep_ms, rest_ms), 0);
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

static void stop(struct daemon *daemon)
{
    http_close();
    unlink(HOME_SOCKET);
    term_close(daemon->term);
    server_hooks_close(daemon);
    copies_close(daemon);
    mail_close(daemon);
    values_close(daemon->values);
    loop_end(&daemon->loop);
    names_free(&daemon->names);
    if (!daemon->has_failed) /* `berth up` quotes the last line */
        log_line("stopped");
}

static void prepare_process(struct daemon *daemon)
{
    loop_prepare_process();
    signal(SIGXFSZ, SIG_IGN);
    gethostname(daemon->host, sizeof daemon->host - 1);
    *strchrnul(daemon->host, '.') = '\0';
}

static bool start(struct daemon *daemon, const struct server_options *options, struct error *err)
{
    prepare_process(daemon);
    daemon->home = home_make(err);
    if (!daemon->home || !system_user_become(daemon->home, err))
        return false;
    daemon->is_system = system_user_is_self(daemon->home);
    if (chdir(daemon->home) != 0)
        return FAIL_ERRNO(err, "cannot enter %s", daemon->home);
    daemon->store_folder = text_format("%s/" HOME_STORE, daemon->home);
    daemon->location = location_choose(daemon->store_folder, options->store, err);
    if (!daemon->location)
        return false;
    int status = uv_loop_init(&daemon->loop);
    if (status != 0)
        return FAIL(err, ERR_SYSTEM, "cannot start the event loop: %s", uv_strerror(status));
    watch(daemon);
    if (!pidfile_claim(HOME_SERVER_PID, err))
        return false;
    server_hooks_open(daemon);
    mail_open(daemon);
    copies_open(daemon);
    location_warn(daemon->store_folder, daemon->location);
    /* Listening comes first, so that commands wait while a large store loads. */
    if (peers_listen(daemon, err) && http_open(daemon, err) &&
        location_make_folder(daemon->store_folder, daemon->location, err) &&
        values_open(daemon, err) && term_open(daemon, options->lease_ms, err))
        return true;
    unlink(HOME_SOCKET);
    return false;
}

int server_main(int argc, char **argv)
{
    static struct daemon daemon;
    struct error err;
    struct server_options options;
    heap_tune(argv);
    server_options_parse(argc, argv, &options);
    daemon.closing = options.closing;
    daemon.listen = options.listen;
    bool started = start(&daemon, &options, &err);
    free(options.store);
    if (!started) {
        log_line("%s", err.text);
        return 1;
    }
    log_line("Berth " BERTH_VERSION " is serving %s", daemon.home);
    uv_run(&daemon.loop, UV_RUN_DEFAULT);
    stop(&daemon);
    return daemon.has_failed;
}
