/* The page's files, from web/page, which are built into the program. */
#pragma once

struct asset {
    const char *path;
    const char *media_type;
    const char *text;
};

/* NULL if there is none. */
const struct asset *asset_find(const char *path);
