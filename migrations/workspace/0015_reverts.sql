ALTER TABLE task_outcomes ADD COLUMN reverted_by TEXT;

-- Until now, only its description tied a revert to the merge that it undoes.
UPDATE task_outcomes SET reverted_by = undo.id
FROM (
  SELECT id, substr(request ->> 'description', 14, 40) AS sha, min(seq)
  FROM tasks
  WHERE request ->> 'description' GLOB 'This reverts *' AND state NOT IN ('dropped', 'failed')
  GROUP BY sha
) AS undo
WHERE undo.sha = substr(receipt ->> 'merged_sha', 1, 40);

ALTER TABLE recipe_runs ADD COLUMN max_minutes INTEGER;

UPDATE recipe_runs SET max_minutes = (SELECT max_minutes FROM recipes WHERE id = recipe)
WHERE outcome = 'running';
