#include "cli/import/files.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "cli/import/format.h"
#include "cli/import/slurm.h"
#include "cli/shared/script.h"

struct source {
    const char *path;
    struct buf text;
    enum format format;
};

struct sources {
    VEC_FIELDS(struct source);
};

struct gathering {
    struct import *import;
    struct slurm_site site;
    struct strings open;  /* the real paths of the files that are being read, */
    struct strings taken; /* and of all that have been */
};

bool text_file_read(const char *path, struct buf *text, struct error *err)
{
    struct place place = {path, 1};
    bool ok = script_read(text_equal(path, "-") ? NULL : path, text, err);
    if (ok ? strlen(buf_text(text)) == text->size : err->code != ERR_BAD_VALUE)
        return ok;
    for (const char *c = buf_text(text); *c; c++)
        place.line += *c == '\n';
    error_set(err, ERR_BAD_VALUE, "", "it is not plain text, and may be UTF-16: save it as UTF-8");
    place_blame(place, err);
    return false;
}

/* Text that was copied from a web page has spaces that do not break. */
static bool read_foreign(const char *path, struct buf *text, struct error *err)
{
    bool ok = text_file_read(path, text, err);
    size_t kept = 0;
    for (size_t i = 0; ok && i < text->size; i++) {
        bool is_space = text_after(text->data + i, "\xc2\xa0");
        text->data[kept++] = (char)(is_space ? ' ' : text->data[i]);
        i += is_space;
    }
    if (kept)
        buf_resize(text, kept);
    return ok;
}

char *path_beside(const char *path, const char *name)
{
    const char *slash = *name == '/' ? NULL : strrchr(path, '/');
    return text_format("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static const char *keep_name(struct import *import, const char *path)
{
    strings_add(&import->files, path);
    return import->files.items[import->files.count - 1];
}

static void gather_text(struct gathering *all, const char *path, const char *text);

// NOLINTBEGIN(misc-no-recursion): DEEPEST_INCLUDE bounds it
static void include_file(struct gathering *all, const char *path)
{
    struct import *import = all->import;
    struct buf text = {0};
    struct error err;
    char *real = realpath(path, NULL);
    if (!real || !is_file(real))
        import_fault(import, "%s is not a file: put a copy beside this one", path);
    else if (strings_contain(&all->open, real))
        import_fault(import, "%s includes itself: take that line out", path);
    else if (all->open.count > DEEPEST_INCLUDE || import->files.count > MOST_IMPORTED_FILES)
        import_fault(import, "too many files are included: join some");
    else if (!read_foreign(path, &text, &err))
        import_fault(import, "%s", err.text);
    else
        gather_text(all, keep_name(import, path), buf_text(&text));
    buf_free(&text);
    free(real);
}

/* %c stands for the cluster's name. */
static char *included_path(const struct gathering *all, const char *from, const char *written)
{
    const char *mark = strstr(written, "%c");
    const char *cluster = text_or(slurm_setting(&all->site, "ClusterName").value, "%c");
    char *name = mark ? text_format("%.*s%s%s", (int)(mark - written), written, cluster, mark + 2)
                      : text_copy(written);
    char *path = path_beside(from, name);
    char *beside = path_beside(from, basename(name));
    /* The files may have been copied from the host that their paths are for. */
    if (!is_file(path) && is_file(beside))
        text_set(&path, beside);
    free(beside);
    free(name);
    return path;
}

static void include(struct gathering *all, struct place place, const char *written)
{
    char *path = included_path(all, place.file, written);
    glob_t found = {0};
    import_about(all->import, "Include");
    import_note(all->import, TRANSLATED, "its lines are read in its place");
    if (is_file(path) || !strchr(written, '*'))
        include_file(all, path);
    else if (glob(path, 0, NULL, &found) != 0)
        import_note(all->import, NOT_NEEDED, "no file fits the pattern");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        all->import->place = place;
        import_about(all->import, "Include");
        include_file(all, found.gl_pathv[i]);
    }
    globfree(&found);
    free(path);
}

static void gather_line(struct gathering *all, struct place place, const char *text)
{
    struct record record = {place};
    struct error err;
    all->import->place = place;
    text_set(&all->import->setting, NULL);
    if (!slurm_parse_line(text, &record.pairs, &err)) {
        import_fault(all->import, "%s", err.text);
    } else if (record_is(&record, "Include")) {
        include(all, place, record.pairs.items[0].value);
    } else {
        *VEC_ADD(&all->site) = record;
        return;
    }
    slurm_pairs_free(&record.pairs);
}

/* A file that is both named and included counts once. */
static void gather_text(struct gathering *all, const char *path, const char *text)
{
    struct lines lines = {0};
    char *real = realpath(path, NULL);
    strings_add(&all->open, text_or(real, path));
    if (!real || !strings_contain(&all->taken, real))
        lines_split(text, COMMENTS_ANYWHERE, &lines);
    strings_add(&all->taken, text_or(real, path));
    VEC_EACH (line, &lines)
        gather_line(all, (struct place){path, line->number}, line->text);
    free(all->open.items[--all->open.count]);
    lines_free(&lines);
    free(real);
}
// NOLINTEND(misc-no-recursion)

/* Slurm looks for it beside slurm.conf. */
static void find_gres_conf(struct gathering *all)
{
    struct found types = slurm_setting(&all->site, "GresTypes");
    VEC_EACH (record, &all->site)
        if (record_is_gres(record))
            return;
    char *path = types.value ? path_beside(types.place.file, "gres.conf") : NULL;
    all->import->place = types.place;
    if (path && is_file(path))
        include_file(all, path);
    free(path);
}

static void read_source(struct import *import, const char *path, struct sources *sources)
{
    struct source *source = VEC_ADD(sources);
    struct error err;
    source->path = keep_name(import, path);
    bool ok = read_foreign(path, &source->text, &err) &&
              (source->text.size ||
               FAIL(&err, ERR_BAD_VALUE, "%s is empty: write it again, or leave it out", path));
    source->format = ok ? format_of(buf_text(&source->text)) : FORMAT_EMPTY;
    if (!ok)
        strings_add(&import->faults, err.text);
}

static void refuse_unknown(struct import *import, const char *text)
{
    struct lines lines = {0};
    lines_split(text, COMMENTS_WHOLE_LINES, &lines);
    import->place.line = lines.count ? lines.items[0].number : 1;
    import_fault(import, "this is no line of a file that can be imported: 'berth import --help' "
                         "lists them");
    lines_free(&lines);
}

static void note_empty(struct import *import, const char *text)
{
    import_about(import, "the file");
    import_note(import, NOT_NEEDED, "it has no setting");
}

/* In the order of the formats, whatever that of the files: accounts come before their usage, and
 * before slurm.conf, which may name a QoS or require an association. */
void import_files(struct import *import, const struct strings *paths)
{
    static translator *const translators[] = {
        [FORMAT_SACCTMGR] = import_sacctmgr,
        [FORMAT_QMGR] = import_qmgr,
        [FORMAT_SCHED_CONFIG] = import_sched_config,
        [FORMAT_DEDICATED_TIME] = import_dedicated_time,
        [FORMAT_PBS_SHARES] = import_pbs_shares,
        [FORMAT_SSHARE] = import_sshare,
        [FORMAT_EMPTY] = note_empty,
        [FORMAT_UNKNOWN] = refuse_unknown,
    };
    struct sources sources = {0};
    struct gathering all = {import};
    VEC_EACH (path, paths)
        read_source(import, *path, &sources);
    for (enum format format = 0; format <= FORMAT_UNKNOWN; format++) {
        VEC_EACH (source, &sources) {
            import->place = (struct place){source->path, 1};
            text_set(&import->setting, NULL);
            if (source->format == format && format == FORMAT_SLURM)
                gather_text(&all, source->path, buf_text(&source->text));
            else if (source->format == format)
                translators[format](import, buf_text(&source->text));
        }
    }
    find_gres_conf(&all);
    import_slurm(import, &all.site);
    VEC_EACH (source, &sources)
        buf_free(&source->text);
    VEC_FREE(&sources);
    slurm_site_free(&all.site);
    strings_free(&all.open);
    strings_free(&all.taken);
}
