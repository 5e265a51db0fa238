"""Finished batches, settled cells and whole runs, kept where a killed run will find them."""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from twostate.errors import InputError
from twostate.verification.replicates import Batch

STORE_NAME = "store.sqlite"
FORMAT_VERSION = 1
_ABANDONED_AFTER = 90 * 86_400  # seconds
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS batches (
    sample BLOB, start INTEGER, stop INTEGER, width INTEGER, numbers BLOB, failures TEXT, time REAL
);
CREATE INDEX IF NOT EXISTS batches_of_sample ON batches (sample, start);
CREATE TABLE IF NOT EXISTS settled (sample BLOB PRIMARY KEY, cells TEXT, time REAL);
CREATE TABLE IF NOT EXISTS runs (number INTEGER PRIMARY KEY, result BLOB);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Store:
    """Changes wait in memory for `commit`, so that another run is locked out only briefly."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._changes: list[tuple[str, tuple[Any, ...]]] = []

    def batches(self, sample: bytes) -> list[Batch]:
        rows = self._database.execute(
            "SELECT start, stop, width, numbers, failures FROM batches WHERE sample = ? "
            "ORDER BY start",
            (sample,),
        )
        return [
            Batch(start, stop, np.frombuffer(numbers, "<f8").reshape(-1, width), _failures(text), 0)
            for start, stop, width, numbers, text in rows.fetchall()
        ]

    def keep_batch(self, sample: bytes, batch: Batch) -> None:
        numbers, failures = batch.values.astype("<f8").tobytes(), json.dumps(batch.failures)
        row = (sample, batch.start, batch.stop, batch.values.shape[1], numbers, failures)
        self._change("INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?)", *row, time.time())

    def cells(self, sample: bytes) -> list[dict[str, Any]] | None:
        rows = self._database.execute("SELECT cells FROM settled WHERE sample = ?", (sample,))
        return next((json.loads(text) for (text,) in rows.fetchall()), None)

    def keep_cells(self, sample: bytes, cells: Sequence[dict[str, Any]]) -> None:
        """A sample's verdicts take the place of its replicates."""
        self._change("DELETE FROM batches WHERE sample = ?", sample)
        self._change(
            "REPLACE INTO settled VALUES (?, ?, ?)", sample, json.dumps(cells), time.time()
        )

    def finish(self, result: dict[str, Any], samples: Sequence[bytes]) -> None:
        """Keep a whole run. Its working is dropped, so running it again really runs it."""
        self._change(
            "INSERT INTO runs VALUES (NULL, ?)", zlib.compress(json.dumps(result).encode())
        )
        for sample in samples:
            self._change("DELETE FROM settled WHERE sample = ?", sample)
        for table in ("batches", "settled"):
            self._change(f"DELETE FROM {table} WHERE time < ?", time.time() - _ABANDONED_AFTER)
        self.commit()

    def run(self, number: int | None) -> dict[str, Any]:
        """A finished run by its number, counted from 1; by default the last."""
        ((last,),) = self._database.execute("SELECT count(*) FROM runs").fetchall()
        number = last if number is None else number
        if not 1 <= number <= last:
            raise InputError(f"there is no run {number or 1}: the store has {last} finished")
        rows = self._database.execute("SELECT result FROM runs WHERE number = ?", (number,))
        return json.loads(zlib.decompress(rows.fetchall()[0][0]))

    def commit(self) -> None:
        changes, self._changes = self._changes, []
        with self._database:
            for statement, row in changes:
                self._database.execute(statement, row)

    def _change(self, statement: str, *row: Any) -> None:
        self._changes.append((statement, row))


def _failures(text: str) -> dict[int, tuple[int, str]]:
    return {int(column): tuple(failure) for column, failure in json.loads(text).items()}


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    """No write-ahead log: it fails on network file systems."""
    try:
        with closing(sqlite3.connect(path, timeout=120, isolation_level="IMMEDIATE")) as database:
            ((version,),) = database.execute("PRAGMA user_version").fetchall()
            if version > FORMAT_VERSION:
                raise InputError(f"{path} was written by a newer twostate (format {version})")
            if not version:
                database.executescript(_SCHEMA)
            yield Store(database)
    except sqlite3.Error as error:
        raise InputError(f"cannot use the store {path}: {error}") from error
