-- A task's request no longer changes, so what did change in `options` gets a place of its own.
CREATE TABLE task_outcomes (
  task TEXT PRIMARY KEY,
  is_redundant INTEGER NOT NULL,
  tidied TEXT NOT NULL,
  leftover TEXT,
  receipt TEXT
) STRICT, WITHOUT ROWID;
INSERT INTO task_outcomes
SELECT id, coalesce(options ->> 'is_redundant', 0), tidied, leftover, receipt FROM tasks
WHERE ended_at IS NOT NULL;

CREATE TABLE amendments (
  task TEXT NOT NULL,
  number INTEGER NOT NULL,
  text TEXT NOT NULL,
  PRIMARY KEY (task, number)
) STRICT, WITHOUT ROWID;
INSERT INTO amendments
SELECT tasks.id, change.key, change.value FROM tasks, json_each(options, '$.scope_changes') AS change;

CREATE TABLE early_sign_offs (
  task TEXT PRIMARY KEY,
  signed_by TEXT NOT NULL,
  sha TEXT
) STRICT, WITHOUT ROWID;
INSERT INTO early_sign_offs
SELECT id, options ->> 'signed_off_by', options ->> 'signed_off_sha' FROM tasks
WHERE options ->> 'signed_off_by' IS NOT NULL;

CREATE TABLE budget_renewals (task TEXT PRIMARY KEY, spent_usd REAL NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO budget_renewals
SELECT id, options ->> 'extra_budget_usd' FROM tasks WHERE options ->> 'extra_budget_usd' IS NOT NULL;

CREATE TABLE restacks (task TEXT PRIMARY KEY, tip TEXT NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO restacks
SELECT id, options ->> 'restacked_for' FROM tasks WHERE options ->> 'restacked_for' IS NOT NULL;

ALTER TABLE packets ADD COLUMN reviews TEXT NOT NULL DEFAULT '[]';
ALTER TABLE packets ADD COLUMN baseline TEXT;
UPDATE packets SET reviews = options -> '$.packet.reviews', baseline = options ->> '$.packet.baseline'
FROM tasks WHERE tasks.id = packets.task;

ALTER TABLE tasks ADD COLUMN model TEXT;
ALTER TABLE tasks ADD COLUMN pull_title TEXT;
ALTER TABLE tasks ADD COLUMN is_disarmed INTEGER NOT NULL DEFAULT 0;
UPDATE tasks SET
  model = options -> 'model',
  is_disarmed = coalesce(options ->> 'is_disarmed', 0),
  options = json_patch(
    json_remove(
      options, '$.model', '$.is_disarmed', '$.is_redundant', '$.scope_changes', '$.signed_off_by',
      '$.signed_off_sha', '$.extra_budget_usd', '$.restacked_for', '$.packet', '$.is_manual'
    ),
    json_object('part_of', (SELECT kind FROM task_groups WHERE task_groups.id = group_id))
  );
DROP TABLE task_groups;
ALTER TABLE tasks DROP COLUMN receipt;
ALTER TABLE tasks DROP COLUMN tidied;
ALTER TABLE tasks DROP COLUMN leftover;
ALTER TABLE tasks RENAME COLUMN options TO request;
ALTER TABLE tasks RENAME COLUMN group_id TO series;
ALTER TABLE tasks RENAME COLUMN lane TO bucket;

CREATE TABLE check_runs (
  seq INTEGER PRIMARY KEY,
  check_id TEXT NOT NULL,
  purpose TEXT NOT NULL,
  task TEXT,
  sha TEXT NOT NULL,
  tree TEXT,
  base_sha TEXT,
  command TEXT,
  machine TEXT,
  duration_ms INTEGER,
  is_superseded INTEGER NOT NULL,
  at INTEGER NOT NULL,
  failure TEXT
) STRICT;
CREATE INDEX check_runs_by_tree ON check_runs (tree) WHERE tree IS NOT NULL;
CREATE INDEX check_runs_by_base ON check_runs (base_sha) WHERE base_sha IS NOT NULL;
-- An old result does not say whether it is of a tree or of a base's commit, so it stands for both.
INSERT INTO check_runs (check_id, purpose, sha, tree, base_sha, is_superseded, at, failure)
SELECT recipe, 'base', object, object, object, 0, 0, failure FROM check_results;
INSERT INTO check_runs (check_id, purpose, task, sha, tree, is_superseded, at, failure)
SELECT found ->> '$.check.recipe', 'head', task, sha, facts ->> 'tree', 0, created_at,
  json_remove(found -> 'check', '$.recipe')
FROM evidence JOIN revisions USING (task, sha) WHERE found ->> 'check' IS NOT NULL;
DROP TABLE check_results;
ALTER TABLE jobs ADD COLUMN ran_on TEXT;

CREATE TABLE ci_retries (
  task TEXT NOT NULL,
  sha TEXT NOT NULL,
  is_inherited INTEGER NOT NULL,
  is_inherited_on_forge INTEGER NOT NULL,
  rerun TEXT,
  PRIMARY KEY (task, sha)
) STRICT, WITHOUT ROWID;
INSERT INTO ci_retries
SELECT task, sha, coalesce(found ->> 'is_inherited', 0), coalesce(found ->> 'is_inherited_on_forge', 0), found -> 'rerun'
FROM evidence WHERE found ->> 'is_inherited' OR found ->> 'is_inherited_on_forge' OR found ->> 'rerun' IS NOT NULL;

CREATE TABLE rejections (
  task TEXT PRIMARY KEY,
  judged_as TEXT NOT NULL,
  reason TEXT NOT NULL,
  since INTEGER NOT NULL,
  retry_at INTEGER NOT NULL,
  approvals INTEGER NOT NULL,
  is_dismissed INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
UPDATE evidence
SET found = json_remove(found, '$.check', '$.is_inherited', '$.is_inherited_on_forge', '$.rerun', '$.refusal');

-- Each kind of ask has one handler.
UPDATE asks SET kind = CASE
  WHEN subject IS 'uncommitted' THEN 'uncommitted'
  WHEN key GLOB 'rewound:*' THEN 'rewound_need'
  WHEN key GLOB 'orphan:*' THEN 'orphan'
  WHEN key GLOB 'mismatch:*' THEN 'mismatch'
  WHEN key GLOB 'loop:*' AND kind = 'retries' THEN 'stalled_loop'
  WHEN key GLOB 'tier:*' THEN 'tier'
  WHEN key GLOB 'batch:*' AND kind = 'decision' THEN 'batch_action'
  ELSE kind
END;

-- A landing owns its jobs.
UPDATE jobs SET owner_kind = 'landing', owner_id = seq FROM landings
WHERE owner_kind = 'line' AND owner_id = project || ' ' || base
  AND state IN ('building', 'testing', 'committing');
DELETE FROM jobs WHERE owner_kind = 'line';
UPDATE jobs SET owner_kind = 'landing' WHERE owner_kind = 'discard';
UPDATE timers SET kind = 'landing' WHERE kind = 'discard';

INSERT INTO timers (kind, id, due_at) SELECT 'accounts_changed', id, due_at FROM timers WHERE kind = 'everything';
UPDATE timers SET kind = 'bounds_changed' WHERE kind = 'everything';
-- Whatever wake-up was still due, this one covers it.
INSERT INTO timers (kind, id, due_at) SELECT kind, '', 0 FROM (SELECT 'machines_changed' AS kind UNION SELECT 'project_changed')
WHERE EXISTS (SELECT 1 FROM projects);

-- One word for one thing.
ALTER TABLE conversations RENAME TO sessions;
ALTER TABLE messages RENAME COLUMN conversation TO session;
ALTER TABLE launches RENAME COLUMN conversation TO session;
ALTER TABLE backoffs RENAME COLUMN conversation TO session;
ALTER TABLE wakeups RENAME COLUMN conversation TO session;
UPDATE jobs SET owner_kind = 'session' WHERE owner_kind = 'conversation';
UPDATE timers SET kind = 'session' WHERE kind = 'conversation';
