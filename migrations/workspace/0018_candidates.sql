-- Several candidates of a base are tested at once. Only one at a time may move it.
DROP INDEX landings_one_open;
CREATE INDEX landings_open ON landings (project, base)
  WHERE state IN ('building', 'testing', 'committing');
CREATE UNIQUE INDEX landings_one_committing ON landings (project, base) WHERE state = 'committing';

ALTER TABLE landings ADD COLUMN standing TEXT NOT NULL DEFAULT 'current';
ALTER TABLE landings ADD COLUMN skipped TEXT NOT NULL DEFAULT '[]';
ALTER TABLE lines ADD COLUMN accused TEXT NOT NULL DEFAULT '[]';

-- The commit of the base against which a check ran, if that check reads the base.
ALTER TABLE check_runs ADD COLUMN read_base TEXT;
