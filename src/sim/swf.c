#include "sim/swf.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/limits.h"
#include "base/units.h"

#define BLANKS " \t\r\n\f\v"
#define MOST_EXACT (INT64_C(1) << 53) /* in a double */

enum { ID, SUBMIT, RUN = 3, GIVEN, ASKED = 7, ESTIMATE, USER = 11, FIELDS = 18 };
enum { MOST_TRACE_JOBS = 16000000 };

/* The fields that are read. */
static const struct {
    const char *name;
    int64_t most;
} fields[FIELDS] = {
    [ID] = {"job number", MOST_EXACT},
    [SUBMIT] = {"submit time", MOST_SECONDS},
    [RUN] = {"run time", MOST_SECONDS},
    [GIVEN] = {"processors given", MOST_EXACT},
    [ASKED] = {"processors asked for", MOST_EXACT},
    [ESTIMATE] = {"estimate", MOST_SECONDS},
    [USER] = {"user", MOST_EXACT},
};

static bool read_field(const char *word, size_t size, int field, int64_t *value, struct error *err)
{
    char *end;
    double number = strtod(word, &end);
    int shown = (int)MIN_OF(size, 40);
    if (end != word + size || !isfinite(number))
        return FAIL(err, ERR_BAD_VALUE, "field %d is '%.*s': give a number, or -1 if it is unknown",
                    field + 1, shown, word);
    if (!fields[field].name)
        return true;
    if (fabs(number) > (double)fields[field].most)
        return FAIL(err, ERR_BAD_VALUE,
                    "field %d, the %s, is %.*s: give at most %" PRId64 ", or -1 if it is unknown",
                    field + 1, fields[field].name, shown, word, fields[field].most);
    *value = (int64_t)number;
    return true;
}

static bool read_job(const char *text, struct arrival *job, struct error *err)
{
    int64_t values[FIELDS] = {0};
    int count = 0;
    for (; *text && *text != ';'; count++) {
        size_t size = strcspn(text, BLANKS ";");
        if (count < FIELDS && !read_field(text, size, count, &values[count], err))
            return false;
        text += size + strspn(text + size, BLANKS);
    }
    if (count != FIELDS)
        return FAIL(err, ERR_BAD_VALUE,
                    "a job is %d numbers, and this has %d: mend it, or put ';' before it", FIELDS,
                    count);
    int64_t estimate = values[ESTIMATE] > 0 ? values[ESTIMATE] : values[RUN];
    *job = (struct arrival){
        .id = values[ID],
        .submit = values[SUBMIT],
        .run = MIN_OF(values[RUN], estimate),
        .estimate = estimate,
        .procs = values[ASKED] > 0 ? values[ASKED] : values[GIVEN],
        .user = MAX_OF(values[USER], -1),
    };
    return true;
}

static void read_header(const char *text, int64_t *procs)
{
    const char *value = text_after(text + strspn(text, BLANKS ";"), "MaxProcs");
    int64_t number;
    if (!value || *procs)
        return;
    value += strspn(value, BLANKS ":");
    /* "1,024" must not pass for 1. */
    if (number_scan(&value, &number) && !(*value == ',' && value[1] >= '0' && value[1] <= '9'))
        *procs = number;
}

static bool read_line(const char *text, struct workload *workload, struct error *err)
{
    text = text_or(text_after(text, "\xef\xbb\xbf"), text);
    text += strspn(text, BLANKS);
    if (*text == ';')
        read_header(text, &workload->procs);
    if (!*text || *text == ';')
        return true;
    if (workload->arrivals.count == MOST_TRACE_JOBS)
        return FAIL(err, ERR_TOO_LARGE, "a trace may have %d jobs: split it", MOST_TRACE_JOBS);
    return read_job(text, VEC_ADD(&workload->arrivals), err);
}

/* zlib does not say how much it read, but a whole line of text ends in a newline or the file. */
static bool check_whole(gzFile file, const char *line, z_off_t offset, struct error *err)
{
    size_t size = strlen(line);
    if (gztell(file) - offset != (z_off_t)size)
        return FAIL(err, ERR_BAD_VALUE, "this is not text: give SWF in UTF-8, plain or gzipped");
    if (size == TRACE_LINE_LIMIT - 1 || strcspn(line, "\r") + strlen("\r\r\n") < size)
        return FAIL(err, ERR_BAD_VALUE, "the line does not end: put a newline after each job");
    return true;
}

static bool check_stream(gzFile file, const char *path, struct error *err)
{
    int code;
    gzerror(file, &code);
    if (code == Z_ERRNO)
        return FAIL_ERRNO(err, "cannot read %s", path);
    return code == Z_OK ||
           FAIL(err, ERR_BAD_VALUE, "%s is cut short or damaged: fetch or compress it again", path);
}

static bool read_lines(gzFile file, const char *path, struct workload *workload, struct error *err)
{
    char *line = mem_alloc(TRACE_LINE_LIMIT, 1);
    int64_t number = 0;
    bool ok = true;
    for (z_off_t offset = 0; ok && gzgets(file, line, TRACE_LINE_LIMIT); offset = gztell(file)) {
        number++;
        ok = check_whole(file, line, offset, err) && read_line(line, workload, err);
    }
    if (!ok)
        error_prefix(err, "%s: line %" PRId64 ": ", path, number);
    free(line);
    return check_stream(file, path, err) && ok;
}

static void leave_out_unfit(struct workload *workload)
{
    size_t kept = 0;
    VEC_EACH (job, &workload->arrivals) {
        job->order = (int64_t)kept;
        if (job->submit >= 0 && job->run > 0 && job->procs > 0 && job->procs <= workload->procs)
            workload->arrivals.items[kept++] = *job;
    }
    workload->skipped = (int64_t)(workload->arrivals.count - kept);
    workload->arrivals.count = kept;
}

static bool make_machine(const char *path, struct workload *workload, struct error *err)
{
    if (workload->arrivals.count == 0)
        return FAIL(err, ERR_BAD_VALUE, "%s has no jobs: each is a line of %d numbers", path,
                    FIELDS);
    if (workload->procs < 1 || workload->procs > MOST_NODE_CPUS)
        return FAIL(err, ERR_BAD_VALUE,
                    "%s has no header '; MaxProcs: N' with N from 1 to %" PRId64
                    ": give the machine's size with --procs",
                    path, MOST_NODE_CPUS);
    struct node *node = objects_add(&node_schema, &workload->cluster.nodes);
    node->name = text_copy("machine");
    node->facts.cpus = workload->procs;
    return true;
}

bool swf_read(const char *path, int64_t procs, struct workload *workload, struct error *err)
{
    bool is_input = text_equal(path, "-");
    gzFile file = is_input ? gzdopen(STDIN_FILENO, "r") : gzopen(path, "re");
    if (!file)
        return FAIL_ERRNO(err, "cannot open %s", path);
    path = is_input ? "standard input" : path;
    workload->name = text_copy(basename(path));
    workload->procs = procs;
    bool ok = read_lines(file, path, workload, err) && make_machine(path, workload, err);
    gzclose(file);
    leave_out_unfit(workload);
    workload_sort(workload);
    return ok;
}
