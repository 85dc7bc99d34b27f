#include "web/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/mem.h"

/* Those that an architecture lacks are left out. */
static const char allowed[][24] = {
    /* Descriptors that it has. */
    "accept",
    "accept4",
    "close",
    "eventfd2",
    "getpeername",
    "getsockname",
    "getsockopt",
    "pipe2",
    "poll",
    "ppoll",
    "ppoll_time64",
    "read",
    "readv",
    "recv",
    "recvfrom",
    "recvmsg",
    "send",
    "sendmsg",
    "sendto",
    "setsockopt",
    "shutdown",
    "write",
    "writev",
    /* Memory, threads and signals. */
    "brk",
    "madvise",
    "mmap",
    "mmap2",
    "mprotect",
    "mremap",
    "munmap",
    "exit",
    "exit_group",
    "futex",
    "futex_time64",
    "getpid",
    "gettid",
    "restart_syscall",
    "rseq",
    "rt_sigaction",
    "rt_sigprocmask",
    "rt_sigreturn",
    "sched_getaffinity",
    "sched_yield",
    "set_robust_list",
    "sigaltstack",
    "sigreturn",
    /* Time and chance. */
    "clock_gettime",
    "clock_gettime64",
    "clock_nanosleep",
    "getrandom",
    "getrusage",
    "gettimeofday",
    "nanosleep",
    "time",
};

static int add_rules(scmp_filter_ctx filter)
{
    enum { SOCKET_TYPE_MASK = 0xf };
    const struct {
        int call;
        struct scmp_arg_cmp condition;
    } narrowed[] = {
        {SCMP_SYS(clone), SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD)},
        /* A datagram socket could be aimed at any other. */
        {SCMP_SYS(socketpair), SCMP_A1(SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_STREAM)},
        /* F_SETOWN would be a way to signal. */
        {SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_LE, F_SETFL)},
        {SCMP_SYS(fcntl64), SCMP_A1(SCMP_CMP_LE, F_SETFL)},
        {SCMP_SYS(tgkill), SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid())},
    };
    int status = 0;
    for (size_t i = 0; status == 0 && i < COUNT_OF(allowed); i++)
        status =
            seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(allowed[i]), 0);
    for (size_t i = 0; status == 0 && i < COUNT_OF(narrowed); i++)
        status =
            seccomp_rule_add(filter, SCMP_ACT_ALLOW, narrowed[i].call, 1, narrowed[i].condition);
    return status;
}

/* ENOSYS makes libc try an older call, as clone() in place of clone3(). */
bool sandbox_enter(struct error *err)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int status = filter ? add_rules(filter) : -ENOMEM;
    if (status == 0)
        status = seccomp_load(filter);
    seccomp_release(filter);
    return status == 0 || FAIL(err, ERR_SYSTEM, "berth-web needs a kernel with seccomp filters: %s",
                               strerror(-status));
}
