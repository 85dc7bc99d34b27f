/* PostgreSQL's tables, and the statements that differ from SQLite's. All lie in the schema `berth`.
 * store/lease.h explains the lease. */

#include "store/postgres.h"

/* Advisory locks, which last to the end of their transaction. */
#define LOCK_OF_SCHEMA "1112691784, 1"
#define LOCK_OF_LEASE "1112691784, 2"
#define LOCK_OF_SETS "1112691784, 3"

#define LEASE_IS_HELD \
    "expires > clock_timestamp() AND EXISTS (SELECT FROM pg_stat_get_activity(session))"
#define LEASE_END(ms) "clock_timestamp() + " ms " * interval '1 millisecond'"

// clang-format off
/* A site's defaults must not weaken a commit or the fence, nor cut a session short. Plans are made
 * once, often while the tables are empty, so they are held to the indexes. */
const char postgres_session[] =
    "SELECT set_config(name, value, false) FROM (VALUES"
    " ('search_path', 'berth'),"
    " ('default_transaction_isolation', 'read committed'),"
    " ('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on')),"
    " ('client_min_messages', 'warning'),"
    " ('plan_cache_mode', 'force_generic_plan'),"
    " ('enable_seqscan', 'off'), ('enable_bitmapscan', 'off'), ('enable_hashjoin', 'off'),"
    " ('enable_mergejoin', 'off'), ('jit', 'off'),"
    " ('statement_timeout', '0'), ('lock_timeout', '0'), ('idle_session_timeout', '0'),"
    " ('idle_in_transaction_session_timeout', '0'), ('transaction_timeout', '0')"
    ") AS settings (name, value) WHERE current_setting(name, true) NOTNULL";

/* Counting a blob's uses would rewrite one row for every job that shares it. Instead a job that
 * lets go of one leaves a doubt, which the indexes settle. */
#define WATCH_BLOBS(table) \
    "CREATE INDEX ON " table " (script);" \
    "CREATE INDEX ON " table " (context);" \
    "CREATE TRIGGER gone AFTER DELETE ON " table " FOR EACH ROW EXECUTE FUNCTION doubt_blobs();" \
    "CREATE TRIGGER changed AFTER UPDATE ON " table " FOR EACH ROW" \
    "  WHEN (old.context IS DISTINCT FROM new.context) EXECUTE FUNCTION doubt_blobs();"
#define UNUSED_IN(table, column) " AND NOT EXISTS (SELECT FROM " table " WHERE " column " = hash)"

const char postgres_lock_schema[] = "SELECT pg_advisory_xact_lock(" LOCK_OF_SCHEMA ")";

const char postgres_schema[] =
    "DO $schema$ BEGIN "
    "PERFORM pg_advisory_xact_lock(" LOCK_OF_SCHEMA ");"
    "IF EXISTS (SELECT FROM pg_tables WHERE schemaname = 'berth') THEN RETURN; END IF;"
    "IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'berth') THEN"
    "  CREATE SCHEMA berth;"
    "END IF;"
    "CREATE TABLE about (last_id bigint NOT NULL, copied bigint NOT NULL,"
    "  finished bigint NOT NULL, version bigint NOT NULL);"
    "INSERT INTO about VALUES (0, 0, 0, 1);"
    "CREATE TABLE lease (epoch bigint PRIMARY KEY, host text, address text,"
    "  session integer NOT NULL DEFAULT 0, expires timestamptz NOT NULL DEFAULT '-infinity');"
    "INSERT INTO lease VALUES (1000 * extract(epoch FROM clock_timestamp()));"
    "CREATE TABLE objects (kind bigint, name bytea, body bytea NOT NULL, PRIMARY KEY (kind, name));"
    "CREATE TABLE receipts (id bigint PRIMARY KEY, body bytea NOT NULL);"
    "CREATE TABLE jobs (id bigint PRIMARY KEY, script text COLLATE \"C\","
    "  context text COLLATE \"C\", value_set text, body bytea NOT NULL);"
    "CREATE INDEX ON jobs (value_set) WHERE value_set NOTNULL;"
    "CREATE TABLE history (id bigint PRIMARY KEY, uid bigint NOT NULL, ended bigint NOT NULL,"
    "  array_id bigint NOT NULL, script text COLLATE \"C\", context text COLLATE \"C\","
    "  value_set text, body bytea NOT NULL);"
    "CREATE INDEX ON history (value_set) WHERE value_set NOTNULL;"
    "CREATE INDEX ON history (ended);"
    "CREATE INDEX ON history (uid, id);"
    "CREATE INDEX ON history (array_id, id) WHERE array_id > 0;"
    "CREATE TABLE steps (job bigint, run bigint, id bigint, finished bigint NOT NULL,"
    "  body bytea NOT NULL, PRIMARY KEY (job, run, id));"
    "CREATE INDEX ON steps (job, run, id) WHERE finished = 0;"
    "CREATE TABLE blobs (hash text COLLATE \"C\" PRIMARY KEY, body bytea NOT NULL);"
    "CREATE TABLE blob_doubts (hash text COLLATE \"C\" PRIMARY KEY);"
    "CREATE TABLE lines (id bigint PRIMARY KEY, file text COLLATE \"C\" NOT NULL,"
    "  at bigint NOT NULL, body bytea NOT NULL);"
    "CREATE INDEX ON lines (file);"
    "CREATE TABLE value_sets (name text PRIMARY KEY, body bytea NOT NULL);"
    "CREATE TABLE value_files (hash text PRIMARY KEY, body bytea NOT NULL);"
    "ALTER TABLE value_files ALTER body SET STORAGE EXTERNAL;"
    "CREATE TABLE value_links (name text, hash text, PRIMARY KEY (name, hash));"
    "CREATE INDEX ON value_links (hash);"

    "CREATE FUNCTION doubt_blobs() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
    "  INSERT INTO berth.blob_doubts SELECT hash FROM unnest(ARRAY[old.script, old.context]) AS hash"
    "    WHERE hash NOTNULL ON CONFLICT DO NOTHING;"
    "  RETURN NULL;"
    "END $$;"
    WATCH_BLOBS("jobs")
    WATCH_BLOBS("history")
    "CREATE FUNCTION forget_jobs() RETURNS trigger LANGUAGE plpgsql AS $$"
    "DECLARE newest bigint := (SELECT max(id) FROM dropped); BEGIN"
    "  IF newest ISNULL THEN RETURN NULL; END IF;"
    "  UPDATE berth.about SET last_id = greatest(last_id, newest),"
    "    finished = finished - (SELECT count(*) FROM dropped);"
    "  DELETE FROM berth.steps WHERE job = ANY (ARRAY(SELECT id FROM dropped"
    "    WHERE NOT EXISTS (SELECT FROM berth.jobs WHERE jobs.id = dropped.id)));"
    "  RETURN NULL;"
    "END $$;"
    "CREATE TRIGGER forget AFTER DELETE ON history REFERENCING OLD TABLE AS dropped"
    "  EXECUTE FUNCTION forget_jobs();"
    "CREATE FUNCTION replace_job() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
    "  UPDATE berth.about SET finished = finished - 1;"
    "  RETURN NULL;"
    "END $$;"
    "CREATE TRIGGER replaced AFTER UPDATE ON history FOR EACH ROW EXECUTE FUNCTION replace_job();"

    /* A lock on the key lets renewals by, but no change of epoch. */
    "CREATE FUNCTION fence(mine bigint) RETURNS void LANGUAGE plpgsql AS $$ BEGIN"
    "  PERFORM FROM lease WHERE epoch = mine FOR KEY SHARE;"
    "  IF NOT FOUND THEN RAISE SQLSTATE '" POSTGRES_DEPOSED "'; END IF;"
    "END $$;"
    "CREATE FUNCTION take_lease(who text, place text, ms bigint) RETURNS bigint"
    "  LANGUAGE plpgsql SET lock_timeout = '500ms' AS $$ DECLARE taken bigint; BEGIN"
    "  IF NOT pg_try_advisory_xact_lock(" LOCK_OF_LEASE ") THEN RETURN 0; END IF;"
    "  IF EXISTS (SELECT FROM lease WHERE " LEASE_IS_HELD ") THEN RETURN 0; END IF;"
    "  PERFORM pg_terminate_backend(pid) FROM pg_locks"
    "    WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    "    AND relation = 'lease'::regclass AND mode IN ('RowShareLock', 'RowExclusiveLock')"
    "    AND pid <> pg_backend_pid();"
    "  UPDATE lease SET epoch = epoch + 1, host = who, address = place,"
    "    session = pg_backend_pid(), expires = " LEASE_END("ms")
    "    WHERE NOT (" LEASE_IS_HELD ") RETURNING epoch INTO taken;"
    "  RETURN coalesce(taken, 0);"
    "EXCEPTION WHEN lock_not_available THEN RETURN 0;"
    "END $$;"
    "END $schema$";

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long statements are joined on purpose
const char *const postgres_texts[SQL_STATEMENTS] = {
    [SQL_BEGIN] = "BEGIN",
    [SQL_BEGIN_SNAPSHOT] = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    [SQL_FENCE] = "SELECT fence(?1)",
    [SQL_DELETE_UNUSED_BLOBS] = "DELETE FROM blobs WHERE hash = ANY (ARRAY("
                                "SELECT hash FROM blob_doubts WHERE true"
                                UNUSED_IN("jobs", "script") UNUSED_IN("jobs", "context")
                                UNUSED_IN("history", "script") UNUSED_IN("history", "context") "))",
    [SQL_FORGET_UNUSED_BLOBS] = "DELETE FROM blob_doubts",
    [SQL_LOCK_SETS] = "SELECT pg_advisory_xact_lock(" LOCK_OF_SETS ")",
    [SQL_TAKE_LEASE] = "SELECT take_lease(?1, ?2, ?3)",
    /* A renewal that a crash forgets does no harm, so it does not wait for a busy disk. */
    [SQL_RENEW_LEASE] = "UPDATE lease SET expires = " LEASE_END("?2") " WHERE epoch = ?1"
                        " RETURNING 1, set_config('synchronous_commit', 'off', true)",
    [SQL_READ_LEASE] = "SELECT host, address FROM lease WHERE " LEASE_IS_HELD,
};
// NOLINTEND(bugprone-suspicious-missing-comma)
// clang-format on
