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
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032825-c76c6f', 'first', 1, 'done', '{"callbackUrl":null,"reference":null,"repo":"{{ROOT}}/repository","pushed":null,"settings":{}}', '{"schemaVersion":1,"branch":"main","head":"ca22430b25555a64600020082dc7529658c0978e","patches":[]}', NULL, 0);
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032825-828d3a', NULL, 1, 'queued', '{"callbackUrl":null,"reference":null,"repo":"{{ROOT}}/repository","pushed":null,"settings":{}}', NULL, NULL, 0);
COMMIT;
