BEGIN TRANSACTION;
CREATE TABLE early_decisions (run TEXT NOT NULL, body TEXT NOT NULL);
INSERT INTO "early_decisions" VALUES('late','{"runId":"late","choice":"rejected","edited":null}');
CREATE TABLE exercises (
            id TEXT PRIMARY KEY,
            repository TEXT NOT NULL,
            language TEXT NOT NULL,
            time REAL NOT NULL,
            is_held_out INTEGER NOT NULL,
            body TEXT NOT NULL
        );
CREATE TABLE fix_signatures (
            signature TEXT NOT NULL,
            fix TEXT NOT NULL REFERENCES fixes ON DELETE CASCADE,
            PRIMARY KEY (signature, fix)
        ) WITHOUT ROWID;
INSERT INTO "fix_signatures" VALUES('sig','one');
CREATE TABLE fixes (
            id TEXT PRIMARY KEY,
            run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
            repository TEXT NOT NULL,
            time REAL NOT NULL,
            wins INTEGER NOT NULL,
            losses INTEGER NOT NULL,
            is_refused INTEGER NOT NULL,
            body TEXT NOT NULL
        );
INSERT INTO "fixes" VALUES('one','r','aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa',1.0,1,0,0,'{"id":"one","signatures":["sig"],"runId":"r","time":1.0,"patch":"+ours","card":null,"slug":"","rewrite":null}');
CREATE TABLE milestones (
            time REAL NOT NULL,
            kind TEXT NOT NULL,
            text TEXT NOT NULL,
            repository TEXT NOT NULL
        );
INSERT INTO "milestones" VALUES(1798226249.8955777,'promoted','ollama/ratchet-tiny-python:v1','');
CREATE TABLE model_router (
            run TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
            kind TEXT NOT NULL,
            time REAL NOT NULL,
            model TEXT NOT NULL,
            variant TEXT NOT NULL,
            bundle TEXT NOT NULL,
            attempts INTEGER NOT NULL
        ) WITHOUT ROWID;
INSERT INTO "model_router" VALUES('r','python bug',1.0,'cheap','direct','examples',1);
CREATE TABLE notes (
            repository TEXT NOT NULL,
            name TEXT NOT NULL,
            text TEXT NOT NULL,
            time REAL NOT NULL,
            figures TEXT NOT NULL,
            PRIMARY KEY (repository, text)
        );
CREATE TABLE pairs (
            run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
            body TEXT NOT NULL
        );
INSERT INTO "pairs" VALUES('r','{"messages":[{"role":"user","content":"Fix"}],"chosen":"good","rejected":"bad"}');
CREATE TABLE receipts (key TEXT PRIMARY KEY, answer INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "receipts" VALUES('key',1);
CREATE TABLE rules (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            text TEXT NOT NULL,
            scope TEXT NOT NULL,
            owner TEXT NOT NULL,
            owner_name TEXT NOT NULL,
            path TEXT NOT NULL,
            learned_from TEXT NOT NULL,
            time REAL NOT NULL,
            UNIQUE (scope, owner, path, text)
        );
INSERT INTO "rules" VALUES(1,'Be brief.','global','','','','',1.0);
CREATE TABLE runs (
            id TEXT PRIMARY KEY,
            time REAL NOT NULL,
            repository TEXT NOT NULL,
            task TEXT NOT NULL,
            language TEXT NOT NULL,
            served_by TEXT NOT NULL,
            verdict TEXT NOT NULL,
            reward REAL,
            decision TEXT,
            edited TEXT,
            is_success INTEGER NOT NULL,
            has_sample INTEGER NOT NULL,
            words TEXT NOT NULL,
            body TEXT NOT NULL
        , reason TEXT NOT NULL DEFAULT '', source TEXT NOT NULL DEFAULT 'run', exercise TEXT NOT NULL DEFAULT '');
INSERT INTO "runs" VALUES('r',1.0,'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa','d10076b79e4738fd74c5fa9c','python','cheap','accepted',1.0,'merged',NULL,1,1,'orders round totals','{"schemaVersion":1,"runId":"r","time":1.0,"origin":{"repository":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","name":"team/shop","user":"","organisation":""},"case":{"callbackUrl":null,"reference":null,"repo":"/","base":null,"remote":null,"card":{"schemaVersion":1,"name":"","context":"","goals":["Round the totals of orders"],"nonGoals":[],"constraints":[],"risks":[],"acceptance":[],"allowedPaths":[],"tests":[],"allowTestChanges":[],"kind":"change","interfaces":[],"dataModel":null,"featureFlag":"","web":false,"mantra":null,"dependsOn":[],"watches":[]},"slug":null,"settings":{},"dryRun":false,"explain":false,"continues":null,"patchBase64":null,"trial":null},"kind":"python bug","language":"python","verdict":"accepted","signals":{"compilation":1.0,"tests":1.0,"lintAndTypes":1.0},"arm":{"model":"cheap","variant":"direct","bundle":"examples"},"servedBy":"cheap","attempts":1,"usage":{"modelCalls":0,"promptTokens":0,"completionTokens":0,"costUsd":0.0},"seconds":0.0,"patch":"+ours","branch":null,"symptoms":[{"signature":"sig","text":"text","lintRule":""}],"sample":{"messages":[{"role":"user","content":"Fix"}],"reply":"good"},"pairs":[],"fixes":[],"tried":{}}','','run','');
CREATE TABLE signals (
            run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
            name TEXT NOT NULL,
            value REAL NOT NULL,
            PRIMARY KEY (run, name)
        ) WITHOUT ROWID;
INSERT INTO "signals" VALUES('r','compilation',1.0);
INSERT INTO "signals" VALUES('r','decision',1.0);
INSERT INTO "signals" VALUES('r','lint_and_types',1.0);
INSERT INTO "signals" VALUES('r','tests',1.0);
CREATE TABLE symptoms (
            run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
            signature TEXT NOT NULL,
            text TEXT NOT NULL,
            lint_rule TEXT NOT NULL,
            PRIMARY KEY (run, signature)
        ) WITHOUT ROWID;
INSERT INTO "symptoms" VALUES('r','sig','text','');
CREATE TABLE trials (
            id TEXT PRIMARY KEY,
            run TEXT REFERENCES runs ON DELETE CASCADE,
            plan TEXT NOT NULL,
            outcome TEXT
        );
CREATE TABLE versions (
            name TEXT PRIMARY KEY,
            base TEXT NOT NULL,
            language TEXT NOT NULL,
            dataset TEXT NOT NULL,
            state TEXT NOT NULL,
            time REAL NOT NULL,
            figures TEXT NOT NULL
        );
INSERT INTO "versions" VALUES('ollama/ratchet-tiny-python:v1','ollama/tiny','python','0','promoted',1798226249.8955777,'');
CREATE INDEX runs_of_a_model ON runs (repository, served_by, time);
CREATE INDEX successes_here ON runs (repository, language, time) WHERE is_success;
CREATE INDEX successes ON runs (language, time) WHERE is_success;
CREATE INDEX pairs_of_a_run ON pairs (run);
CREATE INDEX routes_by_kind ON model_router (kind, time);
CREATE INDEX fixes_of_a_run ON fixes (run);
CREATE INDEX signatures_of_a_fix ON fix_signatures (fix);
CREATE INDEX objections ON runs (repository, time) WHERE reason != '';
CREATE INDEX early_decisions_on_a_run ON early_decisions (run);
CREATE INDEX practice ON runs (exercise) WHERE exercise != '';
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('rules',1);
COMMIT;
