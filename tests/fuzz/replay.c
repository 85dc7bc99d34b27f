/* usage: fuzz_replay FOLDER
 *
 * Runs each target on every input of its corpus. */

#include <stdio.h>
#include <string.h>

#include "targets.h"

static void unescape(const char *line, struct buf *input)
{
    buf_add_text(input, "");
    while (*line && *line != '\n') {
        if (strncmp(line, "\\x", 2) == 0 && strnlen(line, 4) == 4) {
            buf_add_char(input, (char)strtol((char[]){line[2], line[3], 0}, NULL, 16));
            line += 4;
        } else {
            buf_add_char(input, *line++);
        }
    }
}

static int replay(const struct target *target, const char *folder)
{
    char *path = text_format("%s/%s", folder, target->name);
    FILE *corpus = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    int count = 0;
    for (; corpus && getline(&line, &capacity, corpus) > 0; count++) {
        struct buf input = {0};
        unescape(line, &input);
        target->run(&input);
        buf_free(&input);
    }
    if (corpus)
        fclose(corpus);
    free(line);
    free(path);
    return count;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    targets_prepare();
    for (const struct target *target = targets; target->name; target++) {
        printf("%s: ", target->name);
        fflush(stdout);
        int count = replay(target, argv[1]);
        printf("%d inputs\n", count);
        if (count == 0)
            return 1;
    }
    return 0;
}
