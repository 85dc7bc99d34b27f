#include "web/assets.h"

#include "base/text.h"

#define MODULE(name) FILE_AT(name##_js, "/" #name ".js", #name ".js", "text/javascript")
#define FILES \
    FILE_AT(index_html, "/", "index.html", "text/html") \
    FILE_AT(style_css, "/style.css", "style.css", "text/css") \
    FILE_AT(icon_svg, "/icon.svg", "icon.svg", "image/svg+xml") \
    MODULE(accounts) \
    MODULE(activity) \
    MODULE(api) \
    MODULE(canvas) \
    MODULE(details) \
    MODULE(dom) \
    MODULE(format) \
    MODULE(main) \
    MODULE(map) \
    MODULE(queue) \
    MODULE(summary) \
    MODULE(timeline)

#define FILE_AT(symbol, path, file, type) \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" PAGE_FOLDER "/" file \
            "\"\n.byte 0\n.popsection"); \
    extern const char(symbol)[] __attribute__((visibility("hidden")));
FILES
#undef FILE_AT

#define FILE_AT(symbol, path, file, type) {path, type "; charset=utf-8", symbol},
static const struct asset assets[] = {FILES};

const struct asset *asset_find(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(assets); i++)
        if (text_equal(assets[i].path, path))
            return &assets[i];
    return NULL;
}
