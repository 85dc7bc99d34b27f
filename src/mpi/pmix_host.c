#include "mpi/pmix_host.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "mpi/pmix_setup.h"

/* A call of the library's that waits for the hub. It has one of the two functions. */
struct waiter {
    enum pmi_verb verb; /* of the reply */
    uint64_t subject;
    pmix_op_cbfunc_t done;
    pmix_modex_cbfunc_t deliver;
    void *data;
};

static struct {
    const struct pmi_plan *plan;
    int bell;
    pthread_mutex_t lock; /* over the rest; never held while the library is called */
    struct buf to_hub;
    struct {
        VEC_FIELDS(struct waiter);
    } waiters;
} host = {.bell = -1, .lock = PTHREAD_MUTEX_INITIALIZER};

/* `waiter` may be NULL. */
static pmix_status_t post(const struct pmi_message *message, const struct waiter *waiter)
{
    pthread_mutex_lock(&host.lock);
    pmi_encode(message, &host.to_hub);
    if (waiter)
        *VEC_ADD(&host.waiters) = *waiter;
    pthread_mutex_unlock(&host.lock);
    eventfd_write(host.bell, 1);
    return PMIX_SUCCESS;
}

static bool is_ours(const pmix_proc_t *proc)
{
    return text_equal(proc->nspace, host.plan->name) &&
           (proc->rank == PMIX_RANK_WILDCARD || proc->rank < host.plan->homes.count);
}

static pmix_status_t on_connected(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t done,
                                  void *data)
{
    post(&(struct pmi_message){PMI_JOIN, proc->rank}, NULL);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_finalized(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t done,
                                  void *data)
{
    return post(&(struct pmi_message){PMI_LEAVE, proc->rank, .subject = proc->rank},
                &(struct waiter){PMI_LEAVE, proc->rank, done, .data = data});
}

/* The rank gets no answer, and so waits to be killed with the rest. */
static pmix_status_t on_abort(const pmix_proc_t *proc, void *object, int status, const char text[],
                              pmix_proc_t procs[], size_t count, pmix_op_cbfunc_t done, void *data)
{
    const char *why = text && !text_equal(text, "N/A") ? text : "";
    return post(&(struct pmi_message){PMI_ABORT, proc->rank, (uint32_t)status, 0, why, strlen(why)},
                NULL);
}

/* Summed, these name a set of ranks in any order. */
static uint64_t scatter(uint64_t rank)
{
    uint64_t bits = (rank + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
    return bits ^ bits >> 29;
}

static pmix_status_t on_fence(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                              size_t info_count, char *bytes, size_t size,
                              pmix_modex_cbfunc_t deliver, void *data)
{
    const struct pmi_plan *plan = host.plan;
    struct pmi_message message = {PMI_FENCE, .data = bytes, .size = size};
    for (size_t i = 0; i < count; i++)
        if (!is_ours(&procs[i]))
            return PMIX_ERR_NOT_SUPPORTED;
    bool *met = mem_alloc(plan->nodes.count, sizeof *met);
    for (size_t i = 0; i < count; i++) {
        message.subject = (message.subject + scatter(procs[i].rank)) & INT64_MAX;
        if (procs[i].rank == PMIX_RANK_WILDCARD)
            memset(met, true, plan->nodes.count);
        else
            met[plan->homes.items[procs[i].rank]] = true;
    }
    for (size_t node = 0; node < plan->nodes.count; node++)
        message.number += met[node];
    free(met);
    return post(&message, &(struct waiter){PMI_FENCE, message.subject, NULL, deliver, data});
}

/* The library asks once at a time for each rank, so the rank serves as the ticket. */
static pmix_status_t on_question(const pmix_proc_t *proc, const pmix_info_t info[], size_t count,
                                 pmix_modex_cbfunc_t deliver, void *data)
{
    if (!is_ours(proc) || proc->rank == PMIX_RANK_WILDCARD)
        return PMIX_ERR_NOT_FOUND;
    uint32_t home = (uint32_t)host.plan->homes.items[proc->rank];
    return post(&(struct pmi_message){PMI_ASK, proc->rank, home, proc->rank},
                &(struct waiter){PMI_ANSWER, proc->rank, NULL, deliver, data});
}

static void on_found(pmix_status_t status, char *bytes, size_t size, void *data)
{
    struct pmi_message *answer = data;
    answer->data = bytes;
    answer->size = status == PMIX_SUCCESS ? size : 0;
    post(answer, NULL);
    free(answer);
}

bool host_start(const struct pmi_plan *plan, struct sockaddr_in *address, struct error *err)
{
    static pmix_server_module_t module = {
        .client_connected = on_connected,
        .client_finalized = on_finalized,
        .abort = on_abort,
        .fence_nb = on_fence,
        .direct_modex = on_question,
    };
    host.plan = plan;
    host.bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    return host.bell >= 0 ? setup_pmix(plan, &module, address, err)
                          : FAIL_ERRNO(err, "cannot make an eventfd");
}

int host_fd(void)
{
    return host.bell;
}

void host_take_calls(struct buf *to_hub)
{
    eventfd_t rings = 0;
    eventfd_read(host.bell, &rings);
    pthread_mutex_lock(&host.lock);
    buf_add(to_hub, buf_text(&host.to_hub), host.to_hub.size);
    buf_clear(&host.to_hub);
    pthread_mutex_unlock(&host.lock);
}

static void answer(const struct pmi_message *question)
{
    pmix_proc_t proc = {.rank = question->rank};
    struct pmi_message *reply = mem_copy(question, sizeof *question);
    reply->verb = PMI_ANSWER;
    strncpy(proc.nspace, host.plan->name, PMIX_MAX_NSLEN);
    pmix_status_t status = PMIx_server_dmodex_request(&proc, on_found, reply);
    if (status != PMIX_SUCCESS)
        on_found(status, NULL, 0, reply);
}

static struct waiter take_waiter(const struct pmi_message *message)
{
    struct waiter found = {0};
    pthread_mutex_lock(&host.lock);
    for (size_t i = 0; i < host.waiters.count && !found.verb; i++) {
        const struct waiter *waiter = &host.waiters.items[i];
        if (waiter->verb == message->verb && waiter->subject == message->subject) {
            found = *waiter;
            VEC_REMOVE(&host.waiters, i);
        }
    }
    pthread_mutex_unlock(&host.lock);
    return found;
}

void host_hear_hub(const struct pmi_message *message)
{
    struct waiter waiter = take_waiter(message);
    if (message->verb == PMI_ASK) {
        answer(message);
    } else if (waiter.done) {
        waiter.done(PMIX_SUCCESS, waiter.data);
    } else if (waiter.deliver) {
        char *copy = message->size ? mem_copy(message->data, message->size) : NULL;
        waiter.deliver(copy || message->verb == PMI_FENCE ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, copy,
                       message->size, waiter.data, free, copy);
    }
}
