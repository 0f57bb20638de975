INSERT INTO runs (run_id, command, program_version)
SELECT coalesce(max(run_id), 0) + 1, $command, $version FROM runs
RETURNING run_id
