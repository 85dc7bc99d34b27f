#include "fiber.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "base/mem.h"
#include "base/vec.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#define IF_SANITIZED(call) call
#else
#define IF_SANITIZED(call) (void)0
#endif

enum { STACK_SIZE = 512 << 10 };

struct fiber {
    void (*run)(void *argument);
    void *argument;
    void *stack;
    ucontext_t context;
    ucontext_t caller;
    const void *caller_stack;
    size_t caller_stack_size;
    bool has_ended;
};

static struct fiber *running;
/* A stack that has been used costs no page faults. */
static struct {
    VEC_FIELDS(void *);
} spare_stacks;

static void arrive(void)
{
    IF_SANITIZED(
        __sanitizer_finish_switch_fiber(NULL, &running->caller_stack, &running->caller_stack_size));
}

static void enter(void)
{
    arrive();
    running->run(running->argument);
    fiber_end();
}

static void *take_stack(void)
{
    void *stack = spare_stacks.count ? spare_stacks.items[--spare_stacks.count]
                                     : mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        abort();
    IF_SANITIZED(__asan_unpoison_memory_region(stack, STACK_SIZE));
    return stack;
}

struct fiber *fiber_new(void (*run)(void *argument), void *argument)
{
    struct fiber *volatile fiber = mem_alloc(1, sizeof(struct fiber));
    fiber->run = run;
    fiber->argument = argument;
    fiber->stack = take_stack();
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_SIZE};
    makecontext(&fiber->context, enter, 0);
    return fiber;
}

/* Not swapcontext(), of which ASan warns. */
static void jump(ucontext_t *from, const ucontext_t *to)
{
    volatile bool is_back = false;
    getcontext(from);
    if (is_back)
        return;
    is_back = true;
    setcontext(to);
}

bool fiber_resume(struct fiber *fiber)
{
    running = fiber;
    IF_SANITIZED(__lsan_disable());
    IF_SANITIZED(__sanitizer_start_switch_fiber(NULL, fiber->stack, STACK_SIZE));
    jump(&fiber->caller, &fiber->context);
    IF_SANITIZED(__sanitizer_finish_switch_fiber(NULL, NULL, NULL));
    IF_SANITIZED(__lsan_enable());
    running = NULL;
    return !fiber->has_ended;
}

void fiber_free(struct fiber *fiber)
{
    if (fiber)
        *VEC_ADD(&spare_stacks) = fiber->stack;
    free(fiber);
}

void *fiber_argument(void)
{
    return running ? running->argument : NULL;
}

void fiber_pause(void)
{
    IF_SANITIZED(
        __sanitizer_start_switch_fiber(NULL, running->caller_stack, running->caller_stack_size));
    jump(&running->context, &running->caller);
    arrive();
}

void fiber_end(void)
{
    running->has_ended = true;
    for (;;)
        fiber_pause();
}

#ifdef __SANITIZE_ADDRESS__
/* ASan's stacks of its own do not outlast a switch unless each is kept, which a kill cannot do. */
const char *__asan_default_options(void) // NOLINT
{
    return "detect_stack_use_after_return=0";
}
#endif
