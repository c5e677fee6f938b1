PRAGMA user_version = 1;
BEGIN;
CREATE TABLE web_cache (
            id INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT NOT NULL UNIQUE, hops TEXT NOT NULL,
            conditions TEXT NOT NULL, checked REAL NOT NULL);
CREATE VIRTUAL TABLE sections USING fts5(
            names, lead, rest, signature, title UNINDEXED, anchor UNINDEXED, ids UNINDEXED,
            tokenize = 'porter unicode61');
CREATE VIRTUAL TABLE contents USING fts5(
            doc UNINDEXED, words, tokenize = 'porter unicode61');
CREATE TABLE symbols (
            id INTEGER PRIMARY KEY, last TEXT NOT NULL, name TEXT NOT NULL, role TEXT NOT NULL,
            page TEXT NOT NULL, anchor TEXT NOT NULL);
CREATE INDEX symbols_by_last ON symbols (last);
INSERT INTO web_cache (id, url, hops, conditions, checked) VALUES (1, '{{SITE}}/guide', '[["{{SITE}}/guide", "127.0.0.1"]]', '{"If-None-Match": "\"75112c4e00242850095a99b6d1a871009a79e033712569d9167f186964301525\""}', 1798514866.2632473);
INSERT INTO web_cache (id, url, hops, conditions, checked) VALUES (2, '{{SITE}}/3/objects.inv', '[["{{SITE}}/3/objects.inv", "127.0.0.1"]]', '{"If-None-Match": "\"61a875a7ee6027243de5dce4074ebd9555bfa036e317a5824103462cc6082de3\""}', 1798514866.2805896);
INSERT INTO web_cache (id, url, hops, conditions, checked) VALUES (3, '{{SITE}}/3/json.html', '[["{{SITE}}/3/json.html", "127.0.0.1"]]', '{"If-None-Match": "\"fa824c11a06cbc62cdab91162481df8e76a9d105865cf5416cea1cf05dab59e7\""}', 1798514866.2894118);
INSERT INTO sections (rowid, names, lead, rest, signature, title, anchor, ids) VALUES (1048576, 'Guide', 'Totals are rounded to cents.', '', '', 'Guide', 'guide', ' guide ');
INSERT INTO sections (rowid, names, lead, rest, signature, title, anchor, ids) VALUES (3145728, 'json', 'An encoder and a decoder.', '', '', 'json', 'module-json', ' module-json ');
INSERT INTO sections (rowid, names, lead, rest, signature, title, anchor, ids) VALUES (3145729, 'json.dumps', 'Serialize an object, says the current edition.', '', 'json.dumps(obj, *, indent=None, **kw)', 'json.dumps', 'json.dumps', ' json.dumps ');
INSERT INTO sections (rowid, names, lead, rest, signature, title, anchor, ids) VALUES (3145730, 'json.loads', 'Deserialize a string. Commas may not trail.', '', 'json.loads(s, **kw)', 'json.loads', 'json.loads', ' json.loads ');
INSERT INTO contents (rowid, doc, words) VALUES (2097152, 'json', 'loads JSON dumps json -');
INSERT INTO symbols (id, last, name, role, page, anchor) VALUES (2097152, 'json', 'json', 'module', 'json.html', 'module-json');
INSERT INTO symbols (id, last, name, role, page, anchor) VALUES (2097153, 'dumps', 'json.dumps', 'function', 'json.html', 'json.dumps');
INSERT INTO symbols (id, last, name, role, page, anchor) VALUES (2097154, 'loads', 'json.loads', 'function', 'json.html', 'json.loads');
INSERT INTO symbols (id, last, name, role, page, anchor) VALUES (2097155, 'json', 'json', 'doc', 'json.html', '');
COMMIT;
