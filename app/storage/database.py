"""Connections to SQLite or Postgres that behave alike, and the clock that all processes share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import orjson
from sqlalchemy import URL, Double, NullPool, create_engine, event, make_url
from sqlalchemy.exc import InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Session
from sqlalchemy.sql.expression import FunctionElement

from app.settings import Settings

# The database is down, restarting or too busy: the same statement may succeed later.
UNAVAILABLE = (OperationalError, InterfaceError, PoolTimeout)

_MOST_LOG_BYTES = 2**26


class Now(FunctionElement[float]):
    """Seconds since 1970 by the database's clock, so that machines need not agree on the time."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _now_in_sqlite(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _now_in_postgres(*_: Any, **__: Any) -> str:
    return "CAST(EXTRACT(epoch FROM clock_timestamp()) AS double precision)"


class Database:
    """A process that forks must not be `pooled`: a connection cannot be shared with a child."""

    def __init__(self, settings: Settings, *, pooled: bool = True) -> None:
        url = _url(settings)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        # The event loop reads SQLite itself, so it must never wait for a free connection.
        pool = {"pool_size": 10, "max_overflow": -1 if self.is_sqlite else 40}
        self.engine = create_engine(
            url,
            # With the driver's own transactions switched off, `writing` can choose the kind of BEGIN.
            connect_args={"timeout": 60, "isolation_level": None} if self.is_sqlite else _POSTGRES,
            pool_pre_ping=not self.is_sqlite,
            hide_parameters=True,
            json_serializer=lambda value: orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode(),
            json_deserializer=orjson.loads,
            **(pool if pooled else {"poolclass": NullPool}),
        )
        event.listen(self.engine, "connect", _set_up_sqlite if self.is_sqlite else _set_up_postgres)
        self.reader = self.engine
        if not self.is_sqlite:
            self.reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """A session in which each statement sees what is committed by then."""
        with Session(self.reader, autoflush=False) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """One transaction, whose rows stay readable. `info["after_commit"]` is called if it succeeds."""
        with Session(self.engine, expire_on_commit=False) as session, session.begin():
            if self.is_sqlite:
                # SQLite has no row locks; a deferred BEGIN would fail on going from reading to writing.
                session.connection().exec_driver_sql("BEGIN IMMEDIATE")
            yield session
        session.info.get("after_commit", lambda: None)()

    def checkpoint_until(self, stop: threading.Event) -> None:
        """Copy SQLite's log into its file. Left to a large commit, that would double its time."""
        while self.is_sqlite and not stop.wait(1):
            with suppress(*UNAVAILABLE), self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")


_POSTGRES = {
    "connect_timeout": 5,
    "client_encoding": "utf8",
    "keepalives_idle": 10,
    "tcp_user_timeout": 30_000,
}


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir.resolve() / "gramsmith.db"))
    return make_url(settings.database_url.get_secret_value()).set(drivername="postgresql+psycopg")


def _set_up_postgres(connection: Any, _: object) -> None:
    # Or a worker that is cut off in mid-transaction would keep its job locked for good.
    connection.execute("SET idle_in_transaction_session_timeout = '30s'")
    connection.commit()


def _set_up_sqlite(connection: Any, _: object) -> None:
    # The first pragma takes effect only on a new file. It lets deletions give the disk space back.
    if connection.execute("PRAGMA page_count").fetchone() == (0,):
        connection.execute("PRAGMA auto_vacuum = FULL")
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
    connection.execute(f"PRAGMA journal_size_limit = {_MOST_LOG_BYTES}")
    # Only where `checkpoint_until` has fallen behind, or no API is running.
    connection.execute(f"PRAGMA wal_autocheckpoint = {_MOST_LOG_BYTES // 4096}")
