#include "agent/hierarchy.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

/* Fields of a mountinfo line. The type and its options come after a variable number of others. */
enum { MOUNT_ROOT = 3, MOUNT_POINT = 4, MOUNT_FEWEST_FIELDS = 10 };

bool hierarchy_lists(const char *list, const char *word)
{
    struct strings words = {0};
    strings_split(&words, list, ", \n");
    bool found = strings_contain(&words, word);
    strings_free(&words);
    return found;
}

int64_t hierarchy_counter(const char *text, const char *key)
{
    for (const char *line = text; *line; line += strspn(line, "\n")) {
        const char *rest = text_after(line, key);
        int64_t number = 0;
        if (rest && *rest == ' ') {
            rest += strspn(rest, " ");
            return number_scan(&rest, &number) ? number : 0;
        }
        line += strcspn(line, "\n");
    }
    return 0;
}

/* Each line is ID:CONTROLLERS:PATH, and v2's has no controllers. */
static char *own_path(const char *membership, const char *controller)
{
    struct strings lines = {0};
    char *found = NULL;
    strings_split(&lines, membership, "\n");
    VEC_EACH (line, &lines) {
        char *names = strchr(*line, ':');
        char *path = names ? strchr(++names, ':') : NULL;
        if (!path)
            continue;
        *path++ = '\0';
        if (controller ? hierarchy_lists(names, controller) : *names == '\0')
            text_set(&found, path);
    }
    strings_free(&lines);
    return found;
}

/* The kernel writes white space and backslashes as \ooo. */
static void unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from; to++) {
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
            from += 4;
        } else {
            *to = *from++;
        }
    }
    *to = '\0';
}

static bool is_hierarchy(const struct strings *fields, const char *controller)
{
    if (fields->count < MOUNT_FEWEST_FIELDS)
        return false;
    const char *type = fields->items[fields->count - 3];
    const char *options = fields->items[fields->count - 1];
    return controller ? text_equal(type, "cgroup") && hierarchy_lists(options, controller)
                      : text_equal(type, "cgroup2");
}

/* In a container, a mount may show only a branch of the hierarchy. */
static char *folder_under(char *root, char *point, const char *path)
{
    unescape(root);
    unescape(point);
    const char *rest = text_equal(root, "/") ? path : text_after(path, root);
    if (!rest || (*rest && *rest != '/') || text_after(rest, "/../") || text_equal(rest, "/.."))
        return NULL;
    return text_format("%s%s", point, text_equal(rest, "/") ? "" : rest);
}

char *hierarchy_own_folder(const char *mountinfo, const char *membership, const char *controller)
{
    char *path = own_path(membership, controller);
    char *folder = NULL;
    struct strings lines = {0};
    strings_split(&lines, mountinfo, "\n");
    for (size_t i = 0; path && !folder && i < lines.count; i++) {
        struct strings fields = {0};
        strings_split(&fields, lines.items[i], " ");
        if (is_hierarchy(&fields, controller))
            folder = folder_under(fields.items[MOUNT_ROOT], fields.items[MOUNT_POINT], path);
        strings_free(&fields);
    }
    strings_free(&lines);
    free(path);
    return folder;
}
