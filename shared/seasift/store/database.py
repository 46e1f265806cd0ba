"""Connections to Postgres, and the locks that order work on one deployment."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any

from psycopg import Cursor, sql
from psycopg import Error as DriverError
from psycopg import ProgrammingError as DriverProgrammingError
from sqlalchemy import (
    ARRAY,
    BindParameter,
    ColumnElement,
    Dialect,
    Engine,
    Integer,
    LargeBinary,
    Select,
    SQLColumnExpression,
    Text,
    TypeDecorator,
    any_,
    bindparam,
    cast,
    create_engine,
    event,
    func,
    literal,
    make_url,
    select,
)
from sqlalchemy.engine.default import DefaultExecutionContext
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, InternalError, OperationalError
from sqlalchemy.orm import InstrumentedAttribute, Session, sessionmaker

from seasift.core.errors import InvalidInputError
from seasift.store.connection_setup import set_up_connections
from seasift.store.tables import Base

Database = sessionmaker[Session]

# What a server that is down, restarting, full or impatient raises, as against a fault in our own SQL.
OUTAGES = (OperationalError, InterfaceError, InternalError)

# The password ends at its first @, and the rest of it would be looked up, and shown, as a host's name.
_AT_IN_PASSWORD = re.compile(r"[\w+]+://[^:/]*:[^@]*@[^?]*@")


POSTGRES_EPOCH_US = 946_684_800 * 10**6  # `timestamptz_send` counts from 2000


class Lock(IntEnum):
    """The first key of each kind of advisory lock. All end with their transaction, as a pooler requires."""

    MIGRATION = 7301
    TICK = 7302
    REGISTRY = 7303
    RESULTS = 7304


_LOCK_STATEMENTS = {
    shared: select(take(Lock.RESULTS.value, bindparam("id", type_=Integer)))
    for shared, take in ((True, func.pg_advisory_xact_lock_shared), (False, func.pg_advisory_xact_lock))
}


class _Ids(TypeDecorator[Iterable[int]]):
    """Ids as the text of a Postgres array. The driver takes ten times as long over a list."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: Iterable[int] | None, dialect: Dialect) -> str:
        return f"{{{','.join(map(int.__repr__, value or ()))}}}"


def in_ids(column: SQLColumnExpression[int]) -> ColumnElement[bool]:
    """`IN` the parameter `ids`, for a statement that is built once: building one takes longer than running it."""
    return column == any_(cast(bindparam("ids", type_=_Ids), ARRAY(Integer)))


def typed_parameter(name: str, like: InstrumentedAttribute[Any]) -> BindParameter[Any]:
    """A named parameter with the type of a column, for a statement that is built once."""
    return bindparam(name, type_=like.type)


def concatenated(first: Any, *others: ColumnElement[Any]) -> Select[bytes]:
    """Select the bytes of all rows as one value, which arrives far sooner than a row for each."""
    for other in others:
        first = first.op("||")(other)
    return select(func.string_agg(first, literal(b"", LargeBinary), type_=LargeBinary)).execution_options(binary=True)


def open_engine(url: str, *, lease_s: float) -> Engine:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in {"postgres", "postgresql"}:
        raise InvalidInputError("SEASIFT_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:5432/NAME.")
    if _AT_IN_PASSWORD.match(url):
        raise InvalidInputError("In the password of SEASIFT_DATABASE_URL, write each @ as %40.")
    engine = create_engine(
        parsed.set(drivername="postgresql+psycopg"),
        pool_pre_ping=True,
        # A lease must be renewable while every worker thread holds a connection; threads bound the total.
        max_overflow=-1,
        # So many are kept open. A new one plans every statement afresh, which doubles Postgres's work on a file.
        pool_size=16,
        hide_parameters=True,
        connect_args={
            "connect_timeout": 10,
            "keepalives_idle": 15,
            "keepalives_interval": 5,
            "tcp_user_timeout": 30_000,
        },
    )
    set_up_connections(
        engine,
        {
            "timezone": "UTC",
            # Every query is short, and compiling it or starting helpers for it takes longer than running it.
            "jit": "off",
            "max_parallel_workers_per_gather": 0,
            # A frozen worker must lose its row locks before it loses its lease, or nobody could take over.
            "idle_in_transaction_session_timeout": round(lease_s * 1000 * 2 / 3),
        },
    )

    @event.listens_for(engine, "do_connect")
    def explain_parameters(dialect: Dialect, _: object, arguments: Any, parameters: dict[str, Any]) -> object:
        try:
            return dialect.connect(*arguments, **parameters)
        except DriverProgrammingError as error:
            raise InvalidInputError(f"Correct SEASIFT_DATABASE_URL: {str(error).strip()}.") from None

    @event.listens_for(engine, "do_execute")
    def in_binary(cursor: Cursor[Any], statement: str, parameters: Any, context: DefaultExecutionContext) -> bool:
        """Fetch in binary where a statement asks, so that megabytes of bytes do not travel as hexadecimal."""
        if wanted := bool(context.execution_options.get("binary")):
            cursor.execute(statement.encode(), parameters, binary=True)
        return wanted

    return engine


def sessions(engine: Engine) -> Database:
    return sessionmaker(engine, expire_on_commit=False)


def reason_for(error: DBAPIError) -> str:
    """Why a statement failed: the driver's first line, which names neither the statement nor the password."""
    return str(error.orig).strip().partition("\n")[0]


def lock_registry(session: Session) -> None:
    # Registering is rare and brief, so one lock resolves every race between two requests.
    session.execute(select(func.pg_advisory_xact_lock(Lock.REGISTRY.value, 0)))


def lock_results(session: Session, deployment_id: int, *, shared: bool = False) -> None:
    """Lock a deployment's results. Commits of files share the lock; whatever rewrites them holds it alone."""
    session.connection().execute(_LOCK_STATEMENTS[shared], {"id": deployment_id})


def copy_rows(session: Session, table: type[Base], columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """COPY inside the session's transaction: many times quicker than INSERT."""
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(
        sql.Identifier(table.__tablename__), sql.SQL(", ").join(map(sql.Identifier, columns))
    )
    try:
        with session.connection().connection.cursor() as cursor, cursor.copy(statement) as copy:  # type: ignore[attr-defined]
            for row in rows:
                copy.write_row(row)
    except DriverError as error:
        # As SQLAlchemy wraps those of other statements, so that a full disk is among the OUTAGES.
        raise DBAPIError.instance(None, None, error, DriverError) from error
