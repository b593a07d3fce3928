PRAGMA auto_vacuum = 0;
PRAGMA journal_mode = wal;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE memory (key TEXT PRIMARY KEY, value TEXT NOT NULL, expires REAL NOT NULL);
CREATE TABLE runs (
        id TEXT PRIMARY KEY,
        ticket INTEGER NOT NULL,  -- the place in the queue; an approved run takes a new one
        created REAL NOT NULL,
        checkout BLOB NOT NULL,
        access TEXT NOT NULL,  -- write, read or none
        title TEXT NOT NULL,
        engine TEXT NOT NULL,
        status TEXT NOT NULL,
        reason TEXT,
        phase TEXT,
        bytes INTEGER NOT NULL DEFAULT 0,
        result TEXT NOT NULL,
        trail TEXT NOT NULL
    );
INSERT INTO "runs" VALUES('rjkpu3nr',1,1.7989182818182353974e+09,X'@STAGE_HEX@2F7265706F','write','Make the change','codex-exec','success',NULL,NULL,22872,'{"id": "rjkpu3nr", "cwd": "@STAGE@/repo", "checkout": "@STAGE@/repo", "engine": "codex-exec", "status": "success", "reason": null, "phase": null, "step": "", "live_tokens": null, "model": "gpt-6.3-astra", "thread_id": "01a2d7e2-9b2d-7692-a1e6-729f89c58558", "summary": "Changed four files.", "details": "The details.", "notes": [], "next": "router show rjkpu3nr --diff", "changes": [{"path": "README.md", "kind": "deleted", "added": 0, "removed": 1}, {"path": "added", "kind": "added", "added": 1, "removed": 0}, {"path": "kept", "kind": "modified", "added": 1, "removed": 1}, {"path": "local.db", "kind": "modified", "added": null, "removed": null}], "artifacts": ["@STAGE@/repo/README.md", "@STAGE@/repo/added", "@STAGE@/repo/kept", "@STAGE@/repo/local.db"], "raw_output_path": "@STAGE@/state/runs/rjkpu3nr/transcript.jsonl", "checks": [{"command": "echo checked", "status": "passed", "baseline": null, "detail": "", "log": "@STAGE@/state/runs/rjkpu3nr/checks/1/1.log"}], "criteria": [], "findings": [], "sources": [], "candidates": [], "usage": {"input_tokens": 200, "cached_tokens": 80, "output_tokens": 20, "cost_usd": null}, "seconds": 0.4, "reworks": 0, "transcript_bytes": 930, "verdict": null}','{"worker": {"engine": "codex-exec", "tier": "default", "model": "gpt-6.3-astra", "effort": null, "thread_id": "01a2d7e2-9b2d-7692-a1e6-729f89c58558"}, "first": "8c7deedb0415c6e33934daf3e7d40dc0ecd45352", "last": "342f4f1f896e94321a62fca9cdabb8966d5179bd", "touched": ["README.md", "added", "kept", "local.db"], "checked": "342f4f1f896e94321a62fca9cdabb8966d5179bd", "reviewed": null, "in_turn": false, "litter": ["@STAGE@/repo/.agents", "@STAGE@/repo/.aws", "@STAGE@/repo/.codex"], "delivered": {}, "plan": null, "seconds": 0.3993775960007042}');
CREATE INDEX by_ticket ON runs (ticket);
CREATE INDEX live ON runs (ticket) WHERE status = 'running';
CREATE INDEX by_age ON runs (created, bytes);
COMMIT;
