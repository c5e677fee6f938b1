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
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032751-e7fc6b', 'first', 1, 'done', '{"callbackUrl":null,"reference":null,"repo":"{{ROOT}}/repository","text":"What does add do?","settings":{}}', '{"schemaVersion":1,"answer":"It subtracts: calc.py:2","citations":[{"path":"calc.py","line":2,"endLine":2,"quote":"return a - b"}],"anchors":["calc.py:1-6"],"usage":{"modelCalls":1,"promptTokens":1000,"completionTokens":100,"costUsd":null}}', NULL, 0);
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032751-170e0d', NULL, 1, 'queued', '{"callbackUrl":null,"reference":null,"repo":"{{ROOT}}/repository","text":"What does add do?","settings":{}}', NULL, NULL, 0);
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032751-e7fc6b', 1, '{"seq":0,"time":1798514871.136,"kind":"stage","text":"Looking for the code","attempt":null,"errors":null}');
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032751-e7fc6b', 2, '{"seq":0,"time":1798514871.149,"kind":"stage","text":"Asking openai/scripted","attempt":null,"errors":null}');
COMMIT;
