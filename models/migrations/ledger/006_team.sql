-- The one row that says where this machine's history is shared. It stays when sharing is turned off.
CREATE TABLE team_link (
    id TEXT PRIMARY KEY, url TEXT NOT NULL, store TEXT NOT NULL, enabled INTEGER NOT NULL,
    since INTEGER NOT NULL, synced_at INTEGER, failed_at INTEGER, error TEXT, failures INTEGER NOT NULL,
    next_at INTEGER NOT NULL
);

CREATE TABLE team_sent (
    kind TEXT NOT NULL, "key" TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (kind, "key")
) WITHOUT ROWID;

CREATE TABLE team_queue (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, "key" TEXT NOT NULL);

-- Triggers fill the queue, so a change and its entry are committed together, whoever makes it.
-- A deletion is queued even while sharing is off: the row may have been sent before.
CREATE TRIGGER team_run_added AFTER INSERT ON run BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'run', new.uid FROM team_link WHERE enabled; END;
CREATE TRIGGER team_run_changed AFTER UPDATE ON run BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'run', new.uid FROM team_link WHERE enabled; END;
CREATE TRIGGER team_run_deleted AFTER DELETE ON run BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'run', old.uid FROM team_link; END;
CREATE TRIGGER team_app_event_added AFTER INSERT ON app_event BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'app_event', new.uid FROM team_link WHERE enabled; END;
CREATE TRIGGER team_app_event_deleted AFTER DELETE ON app_event BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'app_event', old.uid FROM team_link; END;
CREATE TRIGGER team_apply_event_added AFTER INSERT ON apply_event BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'apply_event', new.uid FROM team_link WHERE enabled; END;
CREATE TRIGGER team_apply_event_changed AFTER UPDATE ON apply_event BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'apply_event', new.uid FROM team_link WHERE enabled; END;
CREATE TRIGGER team_apply_event_deleted AFTER DELETE ON apply_event BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'apply_event', old.uid FROM team_link; END;
CREATE TRIGGER team_alternative_added AFTER INSERT ON alternative BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'alternative', new.uid FROM team_link WHERE enabled; END;
CREATE TRIGGER team_alternative_changed AFTER UPDATE ON alternative BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'alternative', new.uid FROM team_link WHERE enabled; END;
CREATE TRIGGER team_alternative_deleted AFTER DELETE ON alternative BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'alternative', old.uid FROM team_link; END;
CREATE TRIGGER team_decision_added AFTER INSERT ON decision BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'decision', new.uid FROM team_link WHERE enabled; END;
CREATE TRIGGER team_decision_deleted AFTER DELETE ON decision BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'decision', old.uid FROM team_link; END;
CREATE TRIGGER team_proposal_added AFTER INSERT ON proposal BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'proposal', new.id FROM team_link WHERE enabled; END;
CREATE TRIGGER team_proposal_changed AFTER UPDATE OF status, title ON proposal BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'proposal', new.id FROM team_link WHERE enabled; END;
CREATE TRIGGER team_proposal_deleted AFTER DELETE ON proposal BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'proposal', old.id FROM team_link; END;
CREATE TRIGGER team_experiment_added AFTER INSERT ON experiment BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'experiment', new.uid FROM team_link WHERE enabled; END;
CREATE TRIGGER team_experiment_changed AFTER UPDATE ON experiment BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'experiment', new.uid FROM team_link WHERE enabled; END;
CREATE TRIGGER team_experiment_deleted AFTER DELETE ON experiment BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'experiment', old.uid FROM team_link; END;
CREATE TRIGGER team_checkpoint_added AFTER INSERT ON checkpoint BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'checkpoint', new.uid FROM team_link WHERE enabled; END;
CREATE TRIGGER team_checkpoint_changed AFTER UPDATE ON checkpoint BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'checkpoint', new.uid FROM team_link WHERE enabled; END;
CREATE TRIGGER team_checkpoint_deleted AFTER DELETE ON checkpoint BEGIN
    INSERT INTO team_queue (kind, "key") SELECT 'checkpoint', old.uid FROM team_link; END;
