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
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032835-1dac68', 'first', 1, 'done', '{"callbackUrl":null,"reference":null,"remote":{"url":"file:///forge/octo/shop.git","ref":"waiting","commit":"3247f0c380f533ddcaf1c354865811d7aaada680","trustedRef":"main","fork":false},"card":null}', '{"schemaVersion":1,"verdict":"passed","findings":[],"checked":["secrets","dependencies","licenses","vulnerabilities","static"],"notChecked":[],"ignored":0,"baseCommit":"ca22430b25555a64600020082dc7529658c0978e","headCommit":"3247f0c380f533ddcaf1c354865811d7aaada680"}', NULL, 0);
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032835-8f9c3b', NULL, 1, 'queued', '{"callbackUrl":null,"reference":null,"remote":{"url":"file:///forge/octo/shop.git","ref":"waiting","commit":"3247f0c380f533ddcaf1c354865811d7aaada680","trustedRef":"main","fork":false},"card":null}', NULL, NULL, 0);
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032835-1dac68', 1, '{"seq":0,"time":1798514915.333,"kind":"stage","text":"Checking the pull request","attempt":null,"errors":null}');
COMMIT;
