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
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032711-235645', NULL, 0, 'done', '{"callbackUrl":null,"reference":null,"name":"first","plan":{"suites":["cards"],"models":[],"limit":1,"settings":{},"repo":"{{ROOT}}/repository","commit":null,"hidden":null,"instances":null}}', '{"schemaVersion":1,"name":"first","isFinished":true,"scores":[{"suite":"cards","model":"openai/scripted","tasks":1,"graded":1,"solved":1,"share":{"value":1.0,"low":0.206549,"high":1.0},"accepted":1,"falselyAccepted":0,"attempts":1,"usage":{"modelCalls":1,"promptTokens":1000,"completionTokens":100,"costUsd":null},"seconds":2.3}],"rows":[{"suite":"cards","task":"fix-add","model":"openai/scripted","verdict":"accepted","solved":true,"hasHiddenTests":false,"attempts":1,"usage":{"modelCalls":1,"promptTokens":1000,"completionTokens":100,"costUsd":null},"seconds":2.3,"reason":"The gates are green, and tests/test_calc.py::test_add failed before the patch.","runId":"20261229-032711-2eefb7"}],"baseline":null,"compared":0,"regressions":[]}', NULL, 0);
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032826-499142', 'first', 1, 'done', '{"callbackUrl":null,"reference":null,"name":"first","plan":null}', '{"schemaVersion":1,"name":"first","isFinished":true,"scores":[{"suite":"cards","model":"openai/scripted","tasks":1,"graded":1,"solved":1,"share":{"value":1.0,"low":0.206549,"high":1.0},"accepted":1,"falselyAccepted":0,"attempts":1,"usage":{"modelCalls":1,"promptTokens":1000,"completionTokens":100,"costUsd":null},"seconds":2.3}],"rows":[{"suite":"cards","task":"fix-add","model":"openai/scripted","verdict":"accepted","solved":true,"hasHiddenTests":false,"attempts":1,"usage":{"modelCalls":1,"promptTokens":1000,"completionTokens":100,"costUsd":null},"seconds":2.3,"reason":"The gates are green, and tests/test_calc.py::test_add failed before the patch.","runId":"20261229-032711-2eefb7"}],"baseline":"first","compared":1,"regressions":[]}', NULL, 0);
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032826-44c621', NULL, 1, 'queued', '{"callbackUrl":null,"reference":null,"name":"first","plan":null}', NULL, NULL, 0);
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032711-235645', 1, '{"seq":0,"time":1798514831.137,"kind":"stage","text":"Laying out fix-add","attempt":null,"errors":null}');
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032711-235645', 2, '{"seq":1,"time":1798514831.164,"kind":"stage","text":"bench-fix-add: Copying the repository","attempt":null,"errors":null}');
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032711-235645', 3, '{"seq":2,"time":1798514831.355,"kind":"stage","text":"bench-fix-add: Measuring the baseline","attempt":null,"errors":null}');
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032711-235645', 4, '{"seq":3,"time":1798514831.41,"kind":"errors","text":"","attempt":0,"errors":1}');
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032711-235645', 5, '{"seq":4,"time":1798514831.411,"kind":"stage","text":"bench-fix-add: Locating the code to change","attempt":null,"errors":null}');
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032711-235645', 6, '{"seq":5,"time":1798514831.894,"kind":"stage","text":"bench-fix-add: Waiting for the model","attempt":null,"errors":null}');
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032711-235645', 7, '{"seq":6,"time":1798514831.895,"kind":"stage","text":"bench-fix-add: Asking openai/scripted","attempt":1,"errors":null}');
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032711-235645', 8, '{"seq":7,"time":1798514831.951,"kind":"tokens","text":"calc.py\n```python\ndef add(a, b):\n    return a + b\n```\n","attempt":null,"errors":null}');
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032711-235645', 9, '{"seq":8,"time":1798514831.952,"kind":"stage","text":"bench-fix-add: Running the gates","attempt":null,"errors":null}');
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032711-235645', 10, '{"seq":9,"time":1798514832.272,"kind":"stage","text":"bench-fix-add: Gathering evidence","attempt":null,"errors":null}');
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032711-235645', 11, '{"seq":10,"time":1798514833.474,"kind":"errors","text":"","attempt":1,"errors":0}');
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032711-235645', 12, '{"seq":0,"time":1798514833.533,"kind":"stage","text":"Grading fix-add","attempt":null,"errors":null}');
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032711-235645', 13, '{"seq":0,"time":1798514833.675,"kind":"stage","text":"Measuring the baseline","attempt":null,"errors":null}');
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032711-235645', 14, '{"seq":0,"time":1798514834.036,"kind":"note","text":"fix-add, openai/scripted: accepted, solved.","attempt":null,"errors":null}');
COMMIT;
