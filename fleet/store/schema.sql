-- The plan, frozen. Columns named args, facts, fields, steps and value hold JSON; times are epoch seconds.
CREATE TABLE steps (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, slot TEXT NOT NULL, day INTEGER NOT NULL, at TEXT,
    query INTEGER NOT NULL, after_gap INTEGER NOT NULL, wave INTEGER NOT NULL, facts TEXT NOT NULL, gap_s REAL,
    wait_s REAL
);
CREATE TABLE tasks (
    step TEXT NOT NULL, puppet TEXT NOT NULL, action TEXT NOT NULL, args TEXT NOT NULL, observation TEXT,
    follows TEXT, extra_s REAL NOT NULL, PRIMARY KEY (step, puppet)
) WITHOUT ROWID;

-- The intent, written before a puppet is asked to do anything.
CREATE TABLE attempts (
    step TEXT NOT NULL, puppet TEXT NOT NULL, number INTEGER NOT NULL, began_at REAL NOT NULL,
    PRIMARY KEY (step, puppet, number)
) WITHOUT ROWID;
-- The item that a puppet chose from the list that it saw in the step `source`: the first of the [rank, id] pairs.
CREATE TABLE choices (
    step TEXT NOT NULL, puppet TEXT NOT NULL, source TEXT, candidates TEXT NOT NULL, chosen_by TEXT NOT NULL,
    PRIMARY KEY (step, puppet)
) WITHOUT ROWID;

-- What came of it. A step's results, requests, items and capture are written in one transaction.
CREATE TABLE results (
    step TEXT NOT NULL, puppet TEXT NOT NULL, outcome TEXT NOT NULL, reason TEXT, flags TEXT NOT NULL,
    facts TEXT NOT NULL, ranked INTEGER NOT NULL, capture TEXT, ended_at REAL NOT NULL, PRIMARY KEY (step, puppet)
) WITHOUT ROWID;
-- gap_s is the time that elapsed since the puppet's last query, whatever the wall clock did.
CREATE TABLE requests (
    step TEXT NOT NULL, puppet TEXT NOT NULL, number INTEGER NOT NULL, role TEXT NOT NULL, method TEXT NOT NULL,
    url TEXT NOT NULL, sent_at REAL NOT NULL, answered_at REAL, status INTEGER, gap_s REAL,
    PRIMARY KEY (step, puppet, number)
) WITHOUT ROWID;
CREATE TABLE items (
    step TEXT NOT NULL, puppet TEXT NOT NULL, component INTEGER NOT NULL, position INTEGER NOT NULL, rank INTEGER,
    heading TEXT, item TEXT NOT NULL, title TEXT, sponsored INTEGER NOT NULL, kind TEXT, fields TEXT NOT NULL,
    PRIMARY KEY (step, puppet, component, position)
) WITHOUT ROWID;
CREATE TABLE captures (
    path TEXT PRIMARY KEY, sha256 TEXT NOT NULL, bytes INTEGER NOT NULL, requests INTEGER NOT NULL,
    steps TEXT NOT NULL, written_at REAL NOT NULL
);

CREATE TABLE events (time REAL NOT NULL, kind TEXT NOT NULL, puppet TEXT, step TEXT, detail TEXT NOT NULL);

-- The supervisor's own state: notes.py lists the keys.
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- The hash of a task's rows in results, requests and items; with an empty puppet, of a step's plan; with the
-- puppet "(choices)", of its choices; and with an empty step, of the row in captures at the path under puppet.
CREATE TABLE checksums (
    step TEXT NOT NULL, puppet TEXT NOT NULL, sha256 TEXT NOT NULL, PRIMARY KEY (step, puppet)
) WITHOUT ROWID;
