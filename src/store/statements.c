/* The SQL that both databases share.
 *
 * Each body is a record in the wire's encoding. Unfinished jobs have a table of their own, so that
 * a submit writes few pages and a restart reads no history. */

#include "store/sql.h"

#define SCAN(condition) \
    "SELECT id, uid, ended, body FROM history WHERE " condition " ORDER BY id LIMIT ?3"
#define UPDATE_JOB " ON CONFLICT (id) DO UPDATE SET context = ?3, value_set = ?4, body = ?5"
#define LAST_LINES "SELECT coalesce(max(id), 0) AS id FROM lines"

// clang-format off
const char *const sql_texts[SQL_STATEMENTS] = {
    [SQL_COMMIT] = "COMMIT",
    [SQL_ROLLBACK] = "ROLLBACK",

    [SQL_SAVE_OBJECT] = "INSERT INTO objects VALUES (?1, ?2, ?3)"
                        " ON CONFLICT (kind, name) DO UPDATE SET body = ?3",
    [SQL_DELETE_OBJECT] = "DELETE FROM objects WHERE kind = ?1 AND name = ?2",
    [SQL_SAVE_RECEIPT] = "INSERT INTO receipts VALUES (?1, ?2)",
    [SQL_DELETE_RECEIPTS] = "DELETE FROM receipts WHERE id <= ?1",
    [SQL_SAVE_JOB] = "INSERT INTO jobs VALUES (?1, ?2, ?3, ?4, ?5)" UPDATE_JOB,
    [SQL_DELETE_JOB] = "DELETE FROM jobs WHERE id = ?1",
    [SQL_SAVE_FINISHED] = "INSERT INTO history VALUES (?1, ?6, ?7, ?8, ?2, ?3, ?4, ?5)"
                          UPDATE_JOB ", ended = ?7",
    [SQL_DELETE_FINISHED] = "DELETE FROM history WHERE id = ?1",
    [SQL_SAVE_STEP] = "INSERT INTO steps VALUES (?1, ?2, ?3, ?4, ?5)"
                      " ON CONFLICT (job, run, id) DO UPDATE SET finished = ?4, body = ?5",
    [SQL_PRUNE] = "DELETE FROM history WHERE id IN"
                  " (SELECT id FROM history WHERE ended < ?1 ORDER BY ended LIMIT ?2)",
    [SQL_HAS_OLDER] = "SELECT 1 FROM history WHERE ended < ?1 ORDER BY ended LIMIT 1",
    /* By each save. Triggers take off those that replace a row, and each deletion. */
    [SQL_GROW_HISTORY] = "UPDATE about SET finished = finished + ?1",
    [SQL_HISTORY_SIZE] = "SELECT finished FROM about",
    [SQL_SAVE_BLOB] = "INSERT INTO blobs VALUES (?1, ?2) ON CONFLICT DO NOTHING",
    /* The epoch keeps the numbers rising across a restore. */
    [SQL_KEEP_LINES] = "INSERT INTO lines SELECT"
                       " CASE WHEN id < 1000 * epoch THEN 1000 * epoch ELSE id + 1 END, ?1, ?2, ?3"
                       " FROM (" LAST_LINES ") AS newest, lease",
    [SQL_DROP_LINES] = "DELETE FROM lines WHERE file < ?1",

    [SQL_LAST_KIND] = "SELECT coalesce(max(kind), 0) FROM objects",
    [SQL_LOAD_OBJECTS] = "SELECT body FROM objects WHERE kind = ?1 ORDER BY name",
    [SQL_LOAD_JOBS] = "SELECT body FROM jobs ORDER BY id",
    [SQL_LOAD_STEPS] = "SELECT body FROM steps WHERE finished = 0 ORDER BY job, run, id",
    [SQL_LOAD_RECEIPTS] = "SELECT body FROM receipts ORDER BY id",
    [SQL_LAST_JOB_ID] = "SELECT max(id) FROM (SELECT last_id AS id FROM about UNION ALL"
                        " SELECT max(id) FROM jobs UNION ALL SELECT max(id) FROM history) AS ids",
    [SQL_READ_BLOB] = "SELECT body FROM blobs WHERE hash = ?1",
    [SQL_READ_FINISHED] = "SELECT body FROM history WHERE id = ?1",
    [SQL_READ_STEPS] = "SELECT body FROM steps WHERE job = ?1 AND (run, id) > (?2, ?3)"
                       " AND finished = 1 ORDER BY run, id LIMIT ?4",
    [SQL_READ_RANGE] = "SELECT body FROM objects WHERE kind = ?1 AND name > ?2 AND name < ?3"
                       " ORDER BY name LIMIT ?4",
    [SQL_COUNT_RECENT] = "SELECT count(*) FROM"
                         " (SELECT 1 FROM history WHERE ended >= ?1 ORDER BY ended LIMIT ?2) AS few",
    /* The sum keeps the planner to the index of ends. */
    [SQL_SCAN_RECENT] = SCAN("id IN (SELECT id FROM history WHERE ended >= ?2 AND id + 0 > ?1"
                             " ORDER BY id + 0 LIMIT ?3)"),
    [SQL_SCAN_OWNER] = SCAN("uid = ?2 AND id > ?1"),
    [SQL_SCAN_ARRAY] = SCAN("array_id = ?2 AND array_id > 0 AND id > ?1"),
    [SQL_SCAN_ALL] = SCAN("id > ?1"),
    [SQL_READ_LINES] = "SELECT id, file, at, body FROM lines WHERE id > ?1 ORDER BY id LIMIT ?2",
    [SQL_LAST_LINES] = LAST_LINES,

    [SQL_USES_VALUES] = "SELECT EXISTS (SELECT 1 FROM jobs WHERE value_set = ?1)"
                        " OR EXISTS (SELECT 1 FROM history WHERE value_set = ?1)",
    [SQL_USED_SETS] = "SELECT value_set FROM jobs WHERE value_set NOTNULL"
                      " UNION SELECT value_set FROM history WHERE value_set NOTNULL",
    [SQL_LIST_SETS] = "SELECT name FROM value_sets",
    [SQL_READ_SET] = "SELECT body FROM value_sets WHERE name = ?1",
    [SQL_SAVE_SET] = "INSERT INTO value_sets VALUES (?1, ?2) ON CONFLICT DO NOTHING",
    [SQL_DELETE_SET] = "DELETE FROM value_sets WHERE name = ?1",
    [SQL_HAS_VALUE] = "SELECT 1 FROM value_files WHERE hash = ?1",
    [SQL_READ_VALUE] = "SELECT body FROM value_files WHERE hash = ?1",
    [SQL_SAVE_VALUE] = "INSERT INTO value_files VALUES (?1, ?2)",
    [SQL_LINK_VALUE] = "INSERT INTO value_links VALUES (?1, ?2) ON CONFLICT DO NOTHING",
    [SQL_DELETE_VALUES] = "DELETE FROM value_files WHERE hash IN"
                          " (SELECT hash FROM value_links AS own WHERE name = ?1 AND NOT EXISTS"
                          "  (SELECT 1 FROM value_links WHERE hash = own.hash AND name <> ?1))",
    [SQL_UNLINK_VALUES] = "DELETE FROM value_links WHERE name = ?1",

    [SQL_READ_EPOCH] = "SELECT epoch FROM lease",
    [SQL_RAISE_EPOCH] = "UPDATE lease SET epoch = ?1",
    [SQL_READ_COPIED] = "SELECT copied FROM about",
    [SQL_MARK_COPY] = "UPDATE about SET last_id = ?1, copied = ?2,"
                      " finished = (SELECT count(*) FROM history)",
};
// clang-format on
