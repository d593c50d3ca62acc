-- The message with which a task's change lands, once its agent or a person has written one.
CREATE TABLE descriptions (
  task TEXT PRIMARY KEY,
  title TEXT NOT NULL,
  body TEXT NOT NULL,
  pull_body TEXT,
  is_by_person INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Tasks that try the same work. `contest` is the first of them.
CREATE TABLE attempts (
  task TEXT PRIMARY KEY,
  contest TEXT NOT NULL,
  number INTEGER NOT NULL,
  chosen_for TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX attempts_by_contest ON attempts (contest, number);
CREATE UNIQUE INDEX attempts_one_chosen ON attempts (contest) WHERE chosen_for IS NOT NULL;

-- The attempt that a reviewer prefers, and why.
ALTER TABLE reviews ADD COLUMN choice TEXT;
