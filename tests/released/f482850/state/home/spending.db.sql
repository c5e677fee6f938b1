PRAGMA user_version = 1;
BEGIN;
CREATE TABLE spending (
            run TEXT, day TEXT, tokens INTEGER NOT NULL, usd REAL NOT NULL, seconds REAL NOT NULL,
            PRIMARY KEY (run, day)
        );
CREATE INDEX spending_by_day ON spending (day);
INSERT INTO spending (run, day, tokens, usd, seconds) VALUES ('20261229-032657-219109', '{{TODAY}}', 1100, 0.0, 5.6913434040000084);
INSERT INTO spending (run, day, tokens, usd, seconds) VALUES ('20261229-032702-14d5a3', '{{TODAY}}', 2200, 0.0, 2.9358624229998895);
INSERT INTO spending (run, day, tokens, usd, seconds) VALUES ('20261229-032706-5f1854', '{{TODAY}}', 1100, 0.0, 2.2675736970002163);
INSERT INTO spending (run, day, tokens, usd, seconds) VALUES ('20261229-032711-2eefb7', '{{TODAY}}', 1100, 0.0, 2.2528906209997786);
INSERT INTO spending (run, day, tokens, usd, seconds) VALUES ('20261229-032715-503977', '{{TODAY}}', 1100, 0.0, 13.270958743000165);
INSERT INTO spending (run, day, tokens, usd, seconds) VALUES ('20261229-032730-556120', '{{TODAY}}', 1100, 0.0, 14.837299321000046);
INSERT INTO spending (run, day, tokens, usd, seconds) VALUES ('20261229-032747-0469b2', '{{TODAY}}', 1100, 0.0, 2.7577906519998123);
INSERT INTO spending (run, day, tokens, usd, seconds) VALUES ('20261229-032751-e7fc6b', '{{TODAY}}', 1100, 0.0, 0.049602354000171545);
INSERT INTO spending (run, day, tokens, usd, seconds) VALUES ('20261229-032751-170e0d', '{{TODAY}}', 1100, 0.0, 0.036282927999991443);
INSERT INTO spending (run, day, tokens, usd, seconds) VALUES ('20261229-032751-5d6af8', '{{TODAY}}', 1100, 0.0, 17.718799521999927);
INSERT INTO spending (run, day, tokens, usd, seconds) VALUES ('20261229-032827-2b3a4f', '{{TODAY}}', 1100, 0.0, 3.6636943529999826);
INSERT INTO spending (run, day, tokens, usd, seconds) VALUES ('20261229-032831-9dd463', '{{TODAY}}', 1100, 0.0, 3.1854937329999302);
INSERT INTO spending (run, day, tokens, usd, seconds) VALUES ('20261229-032837-eaf7a3', '{{TODAY}}', 1100, 0.0, 7.2226325520000501);
COMMIT;
