#include "cli/berth/local_mocks.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "base/home.h"
#include "base/units.h"
#include "cli/berth/local_daemon.h"
#include "cli/shared/client.h"
#include "model/mock.h"

/* For commands, real agents and the store. */
enum { SPARE_DESCRIPTORS = 256 };

/* 0 if it is not one of the mock nodes. */
static int64_t number_of(const struct local_mocks *mocks, const struct node *node)
{
    const char *digits = text_after(node->name, MOCK_PREFIX);
    int64_t number;
    bool is_mock = digits && *digits >= '1' && number_parse(digits, &number);
    return is_mock && number <= mocks->count ? number : 0;
}

/* Each daemon raises its own limit as far as the hard one. A `pid` of 0 is this process. */
static bool check_descriptors(pid_t pid, int64_t count, struct error *err)
{
    struct rlimit files;
    int64_t needed = count + SPARE_DESCRIPTORS;
    if (!count || prlimit(pid, RLIMIT_NOFILE, NULL, &files) != 0 ||
        files.rlim_max >= (rlim_t)needed)
        return true;
    return FAIL(err, ERR_SYSTEM,
                "%" PRId64 " mock nodes need %" PRId64 " open files, and %s hard limit is %" PRId64
                ": raise it with 'ulimit -n %" PRId64 "' as root, or in limits.conf, and then run "
                "'berth down' and 'berth up'",
                count, needed, pid ? "the server's" : "the", (int64_t)files.rlim_max, needed);
}

static bool delete_past(const struct local_mocks *mocks, int64_t count, struct error *err)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_CONFIGURE);
    request.change.verb = CONFIG_DELETE;
    request.change.kind = CONFIG_NODE;
    bool ok = client_list_cluster(true, &reply);
    VEC_EACH (node, &reply.nodes)
        if (number_of(mocks, node) > count)
            strings_add(&request.change.names, node->name);
    if (ok && request.change.names.count) {
        reply_free(&reply);
        ok = client_call(&request, &reply);
    }
    *err = reply.error;
    reply_free(&reply);
    request_free(&request);
    return ok;
}

bool local_prepare_mocks(const struct local_mocks *mocks, int64_t count, struct error *err)
{
    return check_descriptors(0, count, err) &&
           check_descriptors(pidfile_holder(HOME_SERVER_PID), count, err) &&
           (count >= mocks->count || delete_past(mocks, count, err));
}

bool local_start_mocks(struct local_mocks *mocks, struct error *err)
{
    if (!daemon_check_alive(&mocks->started, "the mock nodes' process", MOCK_LOG, err))
        return false;
    if (!mocks->count || mocks->started || pidfile_holder(MOCK_PID))
        return true;
    if (!local_prepare_mocks(mocks, mocks->count, err))
        return false;
    struct strings args = {0};
    strings_add(&args, "mock");
    strings_give(&args, text_format("--nodes=%" PRId64, mocks->count));
    if (mocks->cpus)
        strings_give(&args, text_format("--cpus=%" PRId64, mocks->cpus));
    if (mocks->mem)
        strings_give(&args, text_format("--mem=%" PRId64 "b", mocks->mem));
    return daemon_spawn(&args, MOCK_LOG, &mocks->started, err);
}

void local_stop_mocks(void)
{
    daemon_await_stop(daemon_ask_to_stop(pidfile_holder(MOCK_PID)));
}

/* A node that an admin deletes stays away until its process is started again. */
bool local_mocks_are_up(const struct local_mocks *mocks, const struct nodes *nodes)
{
    int64_t up = 0;
    VEC_EACH (node, nodes) {
        if (!number_of(mocks, node))
            continue;
        if (!node->connected || (mocks->cpus && node->facts.cpus != mocks->cpus) ||
            (mocks->mem && node->facts.mem != mocks->mem))
            return false;
        up++;
    }
    return mocks->started ? up == mocks->count : !mocks->count || pidfile_holder(MOCK_PID);
}
