#include "agent/hook_set.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/spool.h"
#include "base/log.h"

#define HOOKS_FILE "hook-set"

enum { DETAIL_LIMIT = 4096 };

static struct stat look_at(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? file : (struct stat){0};
}

struct hook_set *hook_set_open(const char *folder)
{
    struct hook_set *set = mem_alloc(1, sizeof *set);
    *set = (struct hook_set){
        .pool = hook_pool_new(folder),
        .path = text_format("%s/" HOOKS_FILE, folder),
    };
    object_init(&order_schema, &set->order);
    hook_set_refresh(set);
    return set;
}

void hook_set_close(struct hook_set *set)
{
    if (!set)
        return;
    hook_pool_free(set->pool);
    object_free(&order_schema, &set->order);
    free(set->path);
    free(set);
}

void hook_set_replace(struct hook_set *set, const struct order *order)
{
    struct error err;
    object_free(&order_schema, &set->order);
    object_copy(&order_schema, &set->order, order);
    if (!spool_save(set->path, &order_schema, order, &err))
        log_line("running jobs keep their old hooks: %s", err.text);
    set->seen = look_at(set->path);
}

/* A file that a crash has spoilt reads as no hooks and no hash, and so is sent again. */
void hook_set_refresh(struct hook_set *set)
{
    struct stat now = look_at(set->path);
    if (now.st_ino == set->seen.st_ino && now.st_size == set->seen.st_size &&
        now.st_mtim.tv_sec == set->seen.st_mtim.tv_sec &&
        now.st_mtim.tv_nsec == set->seen.st_mtim.tv_nsec)
        return;
    set->seen = now;
    object_free(&order_schema, &set->order);
    spool_load(set->path, &order_schema, &set->order);
}

/* The end of a traceback says most. */
struct hook_result *hook_set_add_report(struct hook_results *list, const struct hook_result *result)
{
    struct hook_result told = *result;
    size_t detail = strlen(text_or(told.detail, ""));
    told.log = told.summary = told.argv = told.env = (struct strings){0};
    told.edits.context = (struct buf){0};
    told.progname = NULL;
    told.relaunch = false;
    if (detail > DETAIL_LIMIT)
        told.detail += detail - DETAIL_LIMIT;
    struct hook_result *added = VEC_ADD(list);
    object_copy(&hook_result_schema, added, &told);
    return added;
}
