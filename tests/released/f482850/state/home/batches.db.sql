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
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032827-9b81ce', 'first', 1, 'done', '{"callbackUrl":null,"reference":null,"runs":[{"rebases":null,"unlessMet":false,"excused":[],"callbackUrl":null,"reference":null,"repo":"{{ROOT}}/repository","base":null,"remote":null,"card":{"schemaVersion":1,"name":"","context":"","goals":["Add"],"nonGoals":[],"constraints":[],"risks":[],"acceptance":[],"allowedPaths":[],"tests":["tests/test_calc.py"],"allowTestChanges":[],"kind":"change","interfaces":[],"dataModel":null,"featureFlag":"","web":false,"mantra":null,"dependsOn":[],"watches":[]},"slug":"by-route","settings":{},"dryRun":true,"explain":false,"continues":null,"patchBase64":null,"trial":null,"replay":null,"improves":null}]}', '{"results":[{"report":{"schemaVersion":1,"runId":"20261229-032827-2b3a4f","slug":"by-route","verdict":"accepted","fault":null,"interrupted":false,"reasons":["The gates are green, and tests/test_calc.py::test_add failed before the patch."],"summary":"Add: 1 file changed in 1 attempt.","notes":[],"artifactsDir":"{{ROOT}}/repository/.agent/artifacts/by-route/20261229-032827-2b3a4f","baseCommit":"ca22430b25555a64600020082dc7529658c0978e","branch":null,"patchSha256":"e9f05b023b20542d0e9f2fb470ead3824e215aad5f82f8fa543283c055ee2c20","changedFiles":["calc.py"],"compiled":true,"lintErrors":[],"typeErrors":[],"schemaErrors":[],"boundaryErrors":[],"securityErrors":[],"citations":[],"conventionScore":1.0,"author":"openai/scripted","fitness":0.992,"hints":[],"replaces":null,"outdoneBy":null,"rebases":null,"isMet":false,"explanation":null,"review":{"symbols":[{"path":"calc.py","name":"add","change":"body","isPublic":true,"users":[]}],"risks":[],"testPlan":["tests/test_calc.py::test_add fails without the patch, and passes with it"],"rollout":[],"rollback":["Revert the commit"]},"test":{"passed":2,"failed":0,"failingAlready":0,"coveragePct":100.0,"proving":["tests/test_calc.py::test_add"],"flaky":[],"dropped":[],"errors":[]},"acceptance":[],"scores":{"compilation":1.0,"testsFunctional":1.0,"testsEdge":null,"types":null,"style":null,"security":1.0,"boundaries":1.0,"schema":null},"checked":["syntax","boundaries","tests","security","coverage"],"notChecked":[],"baselineErrors":1,"mantra":null,"repairs":[],"attempts":[{"errors":0,"errorDelta":-1,"model":"openai/scripted","move":"start","candidates":1,"hang":false,"lintRules":[],"protocolError":null}],"usage":{"modelCalls":1,"promptTokens":1000,"completionTokens":100,"costUsd":null},"seconds":3.8,"evidenceSeconds":1.7},"diff":"diff --git a/calc.py b/calc.py\nindex 6cca9d3..661182a 100644\n--- a/calc.py\n+++ b/calc.py\n@@ -1,5 +1,5 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n \n \n def double(a):\n"}]}', NULL, 0);
INSERT INTO jobs (id, idempotency_key, resumable, state, request, result, error, callback_due) VALUES ('20261229-032831-9a04cd', NULL, 1, 'queued', '{"callbackUrl":null,"reference":null,"runs":[{"rebases":null,"unlessMet":false,"excused":[],"callbackUrl":null,"reference":null,"repo":"{{ROOT}}/repository","base":null,"remote":null,"card":{"schemaVersion":1,"name":"","context":"","goals":["Add"],"nonGoals":[],"constraints":[],"risks":[],"acceptance":[],"allowedPaths":[],"tests":["tests/test_calc.py"],"allowTestChanges":[],"kind":"change","interfaces":[],"dataModel":null,"featureFlag":"","web":false,"mantra":null,"dependsOn":[],"watches":[]},"slug":"by-route","settings":{},"dryRun":true,"explain":false,"continues":null,"patchBase64":null,"trial":null,"replay":null,"improves":null}]}', NULL, NULL, 0);
INSERT INTO events (job_id, seq, body) VALUES ('20261229-032827-9b81ce', 1, '{"seq":0,"time":1798514911.369,"kind":"stage","text":"Run 1 of 1, by-route: accepted","attempt":null,"errors":null}');
COMMIT;
