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
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032729-d17066', 'f8c275b38ef68fbc2d662c74 push 1798514849.3070889', 1, 'done', '{"callbackUrl":"{{N8N}}/webhook/ratchet-finished","reference":"f8c275b38ef68fbc2d662c74 push 1798514849.3070889","runId":"20261229-032715-503977","branch":"pushed","head":"0996f26f7bfc990a0691b305faf94511b6b4fd9a","patchSha256":"e9f05b023b20542d0e9f2fb470ead3824e215aad5f82f8fa543283c055ee2c20","approver":"first in Slack","approvedAt":1798514849}', '{"commit":"ad074b32d5bc01118d0754b7397732a6217314e5"}', NULL, 0);
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032750-2a1451', 'first', 1, 'done', '{"callbackUrl":null,"reference":null,"runId":"20261229-032715-503977","branch":"pushed","head":"0996f26f7bfc990a0691b305faf94511b6b4fd9a","patchSha256":"e9f05b023b20542d0e9f2fb470ead3824e215aad5f82f8fa543283c055ee2c20","approver":"first in Slack","approvedAt":1798514849}', '{"commit":"ad074b32d5bc01118d0754b7397732a6217314e5"}', NULL, 0);
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032750-98eab8', NULL, 1, 'queued', '{"callbackUrl":null,"reference":null,"runId":"20261229-032715-503977","branch":"pushed","head":"0996f26f7bfc990a0691b305faf94511b6b4fd9a","patchSha256":"e9f05b023b20542d0e9f2fb470ead3824e215aad5f82f8fa543283c055ee2c20","approver":"first in Slack","approvedAt":1798514849}', NULL, NULL, 0);
COMMIT;
