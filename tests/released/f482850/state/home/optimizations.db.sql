PRAGMA user_version = 1;
BEGIN;
CREATE TABLE jobs (
            id TEXT PRIMARY KEY,
            idempotency_key TEXT UNIQUE,
            resumable INTEGER NOT NULL,
            state TEXT NOT NULL,
            request TEXT NOT NULL,
            result TEXT,
            error TEXT,
            callback_due INTEGER NOT NULL
        );
CREATE TABLE events (
            job_id TEXT NOT NULL,
            seq INTEGER NOT NULL,
            body TEXT NOT NULL,
            PRIMARY KEY (job_id, seq)
        ) WITHOUT ROWID;
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032825-b800c6', 'first', 1, 'done', '{"callbackUrl":null,"reference":null,"repo":"{{ROOT}}/repository","openRuns":[],"settings":{}}', '{"schemaVersion":1,"retries":[],"waiting":0}', NULL, 0);
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032825-36c4be', NULL, 1, 'queued', '{"callbackUrl":null,"reference":null,"repo":"{{ROOT}}/repository","openRuns":[],"settings":{}}', NULL, NULL, 0);
COMMIT;
