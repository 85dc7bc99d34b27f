/* The far end of a copy. It becomes the job's owner before it connects, and only then learns what
 * is wanted. It ends in _exit, and frees nothing. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/account.h"
#include "agent/copy.h"
#include "agent/detach.h"
#include "base/units.h"
#include "wire/socket.h"
#include "wire/transfer.h"

void copy_serve(int fd, const struct copy_message *call, const char *user_home)
{
    struct copy_end end = {fd, call->appends, call->landing};
    struct copy_message next = {COPY_BROKEN};
    const char *path = text_or(call->path, "");
    path = text_or(text_after(path, "~/"), path);
    path = *path && !text_equal(path, "~") ? path : ".";
    if (*path != '/' && chdir(user_home) != 0) {
        copy_fail(&next.error, "enter", user_home);
        transfer_send(fd, FRAME_COPY, &next, &end.fault);
    } else if (call->purpose != COPY_STAGE_IN) {
        copy_receive(&end, path);
    } else if (copy_exchange(&end, &(struct copy_message){COPY_REPLY}, &next)) {
        copy_send(&end, path);
    }
    strings_free(&end.files);
}

static _Noreturn void answer(const char *berth_home, const struct identity *owner, int64_t ticket,
                             int64_t seconds)
{
    struct copy_message answer = {COPY_ANSWER, .ticket = ticket};
    struct copy_message call;
    struct account account = {0};
    alarm((unsigned)MIN_OF(seconds, INT32_MAX));
    account_become(owner, &account, &answer.error);
    struct copy_end end = {socket_connect(berth_home)};
    if (end.fd >= 0 && copy_exchange(&end, &answer, &call) && answer.error.code == ERR_NONE)
        copy_serve(end.fd, &call, account.home);
    _exit(EXIT_SUCCESS);
}

void copy_start_far_end(const char *berth_home, const struct order *order)
{
    if (detach_fork_deaf() != 0)
        return;
    detach_descriptors(STDERR_FILENO + 1, -1);
    detach_signal_actions();
    detach_signal_mask();
    detach_title("berth-copy", text_or(order->job.owner.user, ""));
    answer(berth_home, &order->job.owner, order->ticket, order->copying.timeout);
}

int copy_main(int argc, char **argv)
{
    enum { TICKET = 1, SECONDS, UID, GID, USER, HOME, WORDS };
    struct identity owner = {0};
    int64_t ticket;
    int64_t seconds;
    if (argc != WORDS || !number_parse(argv[TICKET], &ticket) ||
        !number_parse(argv[SECONDS], &seconds) || !number_parse(argv[UID], &owner.uid) ||
        !number_parse(argv[GID], &owner.gid)) {
        fputs("berthd copy: only a server starts this\n", stderr);
        return 2;
    }
    owner.user = argv[USER];
    detach_descriptors(STDERR_FILENO + 1, -1);
    answer(argv[HOME], &owner, ticket, seconds);
}
