#include "store/lookup.h"

#include "base/ranges.h"
#include "store/sql.h"

/* Rows that one page may look at, and the most that are worth sorting by id. */
enum { SCAN_LIMIT = 5000, FEW_RECENT = 20000 };
/* For more owners than this, to look at every job is quicker than to merge their lists. */
enum { MERGED_OWNERS = 16 };

struct scan {
    struct store *store;
    const struct job_filter *filter;
    struct history *page;
    int64_t last;
    size_t seen;
    struct ints ids; /* when it only notes them */
};

static void take_scanned(void *context, const struct sql_value *row)
{
    struct scan *scan = context;
    struct history *page = scan->page;
    if (page->more_after)
        return;
    scan->last = row[0].number;
    if (job_filter_wants_owner(scan->filter, row[1].number) &&
        row[2].number >= scan->filter->finished_since)
        sql_decode(scan->store, &row[3], &job_schema, objects_add(&job_schema, &page->jobs));
    if (++scan->seen == SCAN_LIMIT || page->jobs.count == HISTORY_PAGE)
        page->more_after = scan->last;
}

/* Every way gives rows in order of id, and may give some that the filter does not want. */
static enum statement choose_scan(struct store *store, const struct job_filter *filter,
                                  int64_t *key)
{
    *key = filter->array_id ? filter->array_id : filter->finished_since;
    if (filter->array_id)
        return SQL_SCAN_ARRAY;
    if (*key &&
        SQL_NUMBER(store, SQL_COUNT_RECENT, sql_int(*key), sql_int(FEW_RECENT)) < FEW_RECENT)
        return SQL_SCAN_RECENT;
    if (filter->uids.count == 0 || filter->uids.count > MERGED_OWNERS)
        return SQL_SCAN_ALL;
    *key = filter->uids.items[0];
    return SQL_SCAN_OWNER;
}

static void note_scanned(void *context, const struct sql_value *row)
{
    struct scan *scan = context;
    scan->last = row[0].number;
    scan->seen++;
    if (row[2].number >= scan->filter->finished_since)
        *VEC_ADD(&scan->ids) = scan->last;
}

/* Each owner has a share of the rows, and the page ends where the first share does. */
static void merge_owners(struct scan *scan)
{
    const struct job_filter *filter = scan->filter;
    struct sql_records records = {scan->store, &job_schema, &scan->page->jobs};
    size_t share = SCAN_LIMIT / filter->uids.count;
    int64_t end = INT64_MAX;
    VEC_EACH (uid, &filter->uids) {
        scan->seen = 0;
        SQL_ROWS(scan->store, SQL_SCAN_OWNER, note_scanned, scan, sql_int(filter->after),
                 sql_int(*uid), sql_int((int64_t)share));
        end = scan->seen == share ? MIN_OF(end, scan->last) : end;
    }
    ranges_normalise(&scan->ids);
    if (scan->ids.count > HISTORY_PAGE)
        end = MIN_OF(end, scan->ids.items[HISTORY_PAGE - 1]);
    VEC_EACH (id, &scan->ids)
        if (*id <= end)
            SQL_ROWS(scan->store, SQL_READ_FINISHED, sql_take_record, &records, sql_int(*id));
    scan->page->more_after = end == INT64_MAX ? 0 : end;
    VEC_FREE(&scan->ids);
}

static void read_page(struct store *store, const struct job_filter *filter, struct history *page)
{
    struct scan scan = {store, filter, page, filter->after};
    int64_t key;
    enum statement way = choose_scan(store, filter, &key);
    if (way == SQL_SCAN_OWNER && filter->uids.count > 1) {
        merge_owners(&scan);
        return;
    }
    for (size_t asked = 0; scan.seen == asked && !page->more_after; asked += HISTORY_PAGE)
        SQL_ROWS(store, way, take_scanned, &scan, sql_int(scan.last), sql_int(key),
                 sql_int(HISTORY_PAGE));
}

static void read_usage(struct store *store, const struct account_query *query,
                       struct usage_rows *rows)
{
    struct sql_records records = {store, &usage_row_schema, rows};
    struct buf after = {0};
    struct buf before = {0};
    account_query_range(query, &after, &before);
    SQL_ROWS(store, SQL_READ_RANGE, sql_take_record, &records, sql_int(RECORD_USAGE),
             sql_bytes(&after), sql_bytes(&before), sql_int(ACCOUNT_PAGE));
    buf_free(&after);
    buf_free(&before);
}

static void read_steps(struct store *store, struct lookup *lookup)
{
    const struct step_filter *from = &lookup->steps;
    struct steps *steps = &lookup->history.steps;
    struct sql_records records = {store, &step_schema, steps};
    VEC_EACH (job, &lookup->ids) {
        bool resumes = *job == from->after_job;
        if (*job >= from->after_job && steps->count < lookup->most_steps)
            SQL_ROWS(store, SQL_READ_STEPS, sql_take_record, &records, sql_int(*job),
                     sql_int(resumes ? from->after_run : -1), sql_int(resumes ? from->after_id : 0),
                     sql_int((int64_t)(lookup->most_steps - steps->count)));
    }
}

static void free_jobs(struct jobs *jobs)
{
    VEC_EACH (job, jobs)
        object_free(&job_schema, job);
    VEC_FREE(jobs);
}

static void read_jobs(struct store *store, struct lookup *lookup)
{
    struct sql_records records = {store, &job_schema, &lookup->history.jobs};
    VEC_EACH (id, &lookup->ids)
        SQL_ROWS(store, SQL_READ_FINISHED, sql_take_record, &records, sql_int(*id));
}

static void read_arrays_too(struct store *store, struct lookup *lookup)
{
    VEC_EACH (job, &lookup->history.jobs)
        if (job->array.id)
            *VEC_ADD(&lookup->ids) = job->array.id;
    ranges_normalise(&lookup->ids);
    free_jobs(&lookup->history.jobs);
    read_jobs(store, lookup);
}

void store_look_up(struct store *store, struct lookup *lookup)
{
    read_jobs(store, lookup);
    if (lookup->with_arrays)
        read_arrays_too(store, lookup);
    if (lookup->filter)
        read_page(store, lookup->filter, &lookup->history);
    if (lookup->usage)
        read_usage(store, lookup->usage, &lookup->history.usage);
    read_steps(store, lookup);
    sql_outcome(store, &lookup->error);
}

void lookup_free(struct lookup *lookup)
{
    struct history *history = &lookup->history;
    VEC_FREE(&lookup->ids);
    free_jobs(&history->jobs);
    VEC_EACH (row, &history->usage)
        object_free(&usage_row_schema, row);
    VEC_FREE(&history->usage);
    VEC_EACH (step, &history->steps)
        object_free(&step_schema, step);
    VEC_FREE(&history->steps);
}
