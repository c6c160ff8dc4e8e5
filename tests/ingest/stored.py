"""The evidence as plain data, without what depends on the order of reading."""

from ax_tui.refresh import refresh
from ax_tui.settings import load_settings
from models.evidence import RECORDS
from models.store import evidence, open_stores

LOCAL = {"id", "file_id", "call_id", "revision"}
DERIVED = ("call_fact", "file_write", "task", "instruction", "message_signal", "ngram", "session_health")


def stored(tables=("session", "subtotal", *RECORDS, "claim", *DERIVED)):
    dump = {}
    for table in tables:
        cursor = evidence.execute_sql(f"SELECT * FROM {table}")
        names = [column.name for column in evidence.get_columns(table)]
        rows = [
            {
                name: round(v, 9) if isinstance(v, float) else v
                for name, v in zip(names, row, strict=True)
                if name not in LOCAL
            }
            for row in cursor
        ]
        dump[table] = sorted(rows, key=repr)
    sql = "SELECT term, doc, cnt FROM temp.words ORDER BY term"
    evidence.execute_sql(
        "CREATE VIRTUAL TABLE IF NOT EXISTS temp.words USING fts5vocab(main, turn_index, row)"
    )
    return dump | {"index": evidence.execute_sql(sql).fetchall()}


def stored_by_one_clean_ingest(home, data_dir):
    """Leaves the models pointing at the home's usual store again."""
    settings = load_settings({"AX_HOME": str(home), "AX_DATA_DIR": str(data_dir)})
    open_stores(settings.data_dir)
    refresh(settings)
    dump = stored()
    open_stores(load_settings({"AX_HOME": str(home)}).data_dir)
    return dump
