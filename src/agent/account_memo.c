#include "agent/account_memo.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"

enum { MEMOS = 16, KEPT_MS = 1000, TEXT_SIZE = 256, MOST_GROUPS = 768 };

struct memo {
    /* No one waits for this. If its holder is killed, the memo is only of no more use. */
    atomic_flag busy;
    int64_t until;
    int64_t stamp;
    int64_t uid, gid;
    char user[TEXT_SIZE], group[TEXT_SIZE], home[TEXT_SIZE], shell[TEXT_SIZE];
    size_t group_count;
    gid_t groups[MOST_GROUPS];
};

static struct memo *memos;

void account_memo_open(void)
{
    void *shared = mmap(NULL, MEMOS * sizeof *memos, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    memos = shared == MAP_FAILED ? NULL : shared;
}

void account_memo_close(void)
{
    if (memos)
        munmap(memos, MEMOS * sizeof *memos);
    memos = NULL;
}

static struct memo *seize(const struct identity *owner)
{
    struct memo *memo = memos ? &memos[(uint64_t)owner->uid % MEMOS] : NULL;
    return memo && !atomic_flag_test_and_set(&memo->busy) ? memo : NULL;
}

static int64_t changed_at(const char *path)
{
    struct stat file = {0};
    stat(path, &file);
    return file.st_ctim.tv_sec * 1000000 + file.st_ctim.tv_nsec / 1000;
}

bool account_memo_recall(const struct identity *owner, struct account *account, int64_t *stamp)
{
    *stamp = changed_at("/etc/passwd") + changed_at("/etc/group");
    struct memo *memo = seize(owner);
    if (!memo)
        return false;
    bool holds = clock_steady_ms() < memo->until && memo->stamp == *stamp &&
                 memo->uid == owner->uid && memo->gid == owner->gid &&
                 text_equal(memo->user, owner->user) &&
                 text_equal(memo->group, text_or(owner->group, ""));
    if (holds) {
        text_set(&account->home, memo->home);
        text_set(&account->shell, memo->shell);
        for (size_t i = 0; i < memo->group_count; i++)
            *VEC_ADD(&account->groups) = memo->groups[i];
    }
    atomic_flag_clear(&memo->busy);
    return holds;
}

static bool put(char field[TEXT_SIZE], const char *text)
{
    return snprintf(field, TEXT_SIZE, "%s", text_or(text, "")) < TEXT_SIZE;
}

void account_memo_keep(const struct identity *owner, const struct account *account, int64_t stamp)
{
    struct memo *memo = account->groups.count <= MOST_GROUPS ? seize(owner) : NULL;
    if (!memo)
        return;
    bool fits = put(memo->user, owner->user) && put(memo->group, owner->group) &&
                put(memo->home, account->home) && put(memo->shell, account->shell);
    memo->until = fits ? clock_steady_ms() + KEPT_MS : 0;
    memo->stamp = stamp;
    memo->uid = owner->uid;
    memo->gid = owner->gid;
    memo->group_count = account->groups.count;
    for (size_t i = 0; i < account->groups.count; i++)
        memo->groups[i] = account->groups.items[i];
    atomic_flag_clear(&memo->busy);
}
