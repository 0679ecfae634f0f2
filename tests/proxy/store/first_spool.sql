CREATE TABLE IF NOT EXISTS state (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS records (cursor INTEGER PRIMARY KEY, step TEXT, departs INT NOT NULL, warc BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS refused (step TEXT, reason TEXT, count INTEGER NOT NULL, PRIMARY KEY (step, reason));
CREATE TABLE IF NOT EXISTS sent (
    flow TEXT PRIMARY KEY, step TEXT NOT NULL, slot TEXT NOT NULL, query INTEGER NOT NULL, role TEXT NOT NULL,
    method TEXT NOT NULL, url TEXT NOT NULL, digest TEXT NOT NULL, due_at REAL NOT NULL, sent_at REAL NOT NULL,
    answered_at REAL, status INTEGER, ended_at REAL
);
CREATE INDEX IF NOT EXISTS sent_by_step ON sent (step);
CREATE INDEX IF NOT EXISTS sent_by_end ON sent (ended_at);
INSERT INTO state VALUES ('requests', '7');
INSERT INTO records VALUES (5, 'a', 1, x'57415243');
INSERT INTO sent VALUES ('1', 'a', 'one', 1, 'key', 'GET', 's', 'x', 1000, 1000.5, 1001, 200, 1001);
