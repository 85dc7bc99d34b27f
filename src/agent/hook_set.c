#include "agent/hook_set.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/spool.h"
#include "base/log.h"

#define HOOKS_FILE "hook-set"
#define SETTINGS_FILE "settings"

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
        .order_file.path = text_format("%s/" HOOKS_FILE, folder),
        .settings_file.path = text_format("%s/" SETTINGS_FILE, folder),
    };
    object_init(&order_schema, &set->order);
    object_init(&order_schema, &set->settings);
    hook_set_refresh(set);
    return set;
}

void hook_set_close(struct hook_set *set)
{
    if (!set)
        return;
    hook_pool_free(set->pool);
    object_free(&order_schema, &set->order);
    object_free(&order_schema, &set->settings);
    free(set->order_file.path);
    free(set->settings_file.path);
    free(set);
}

static void keep(struct order_file *file, struct order *kept, const struct order *order)
{
    struct error err;
    if (object_compare(&order_schema, kept, order) == 0)
        return;
    object_free(&order_schema, kept);
    object_copy(&order_schema, kept, order);
    if (!spool_save(file->path, &order_schema, order, &err))
        log_line("running jobs keep their old hooks and settings: %s", err.text);
    file->seen = look_at(file->path);
}

void hook_set_replace(struct hook_set *set, const struct order *order)
{
    if (order->kind == ORDER_NODE)
        keep(&set->settings_file, &set->settings, order);
    else
        keep(&set->order_file, &set->order, order);
}

/* A file that a crash has spoilt reads as no hooks and no hash, and so is sent again. */
static void refresh(struct order_file *file, struct order *kept)
{
    struct stat now = look_at(file->path);
    const struct stat *seen = &file->seen;
    if (now.st_ino == seen->st_ino && now.st_size == seen->st_size &&
        now.st_mtim.tv_sec == seen->st_mtim.tv_sec && now.st_mtim.tv_nsec == seen->st_mtim.tv_nsec)
        return;
    file->seen = now;
    object_free(&order_schema, kept);
    spool_load(file->path, &order_schema, kept);
}

void hook_set_refresh(struct hook_set *set)
{
    refresh(&set->order_file, &set->order);
}

const struct order *hook_set_settings(struct hook_set *set)
{
    refresh(&set->settings_file, &set->settings);
    return &set->settings;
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
