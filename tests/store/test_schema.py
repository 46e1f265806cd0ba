import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import make_url, text

from seasift.core.errors import ConflictError, InvalidInputError
from seasift.store.database import open_engine
from seasift.store.schema import alembic_config, require_current, revisions, upgrade
from seasift.store.tables import Base

# Postgres's own account of a schema shows checks and partial indexes, which Alembic's comparison does not.
DESCRIBE = """
    SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default, generation_expression)
    FROM information_schema.columns WHERE table_schema = 'public'
    UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION SELECT concat_ws(' ', conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE connamespace = 'public'::regnamespace
    UNION SELECT concat_ws(' ', enumtypid::regtype, enumsortorder, enumlabel) FROM pg_enum
"""


@pytest.fixture
def empty(engine, postgres_url, request):
    encoding = getattr(request, "param", "UTF8")
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text(f"CREATE DATABASE empty ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0"))
        empty = open_engine(make_url(postgres_url).set(database="empty").render_as_string(), lease_s=45)
        yield empty
        empty.dispose()
        connection.execute(text("DROP DATABASE empty WITH (FORCE)"))


def describe(engine):
    with engine.connect() as connection:
        return {line for line in connection.scalars(text(DESCRIBE)) if "alembic_version" not in line}


def test_migrations_build_exactly_the_tables_of_the_code(engine, empty):
    Base.metadata.create_all(empty)
    assert describe(engine) == describe(empty)
    assert any("jobs_one_current" in line for line in describe(engine))


def test_the_migrations_files_are_named_in_the_order_of_their_revisions(engine):
    with engine.connect() as connection:
        scripts = ScriptDirectory.from_config(alembic_config(connection))
    assert revisions() == [script.revision for script in scripts.walk_revisions()][::-1]


def test_a_database_without_the_schema_names_the_command(empty):
    with pytest.raises(ConflictError, match="seasift migrate"):
        require_current(empty)
    upgrade(empty)
    require_current(empty)


def test_a_newer_database_is_refused(empty):
    upgrade(empty)
    with empty.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ConflictError, match="newer Seasift"):
        upgrade(empty)


@pytest.mark.parametrize("url", ["mysql://ann:hunter2@localhost/x", "hunter2", "postgresql://ann:hunter2@host:port/x"])
def test_a_bad_url_is_explained_without_its_password(url):
    with pytest.raises(InvalidInputError, match="must look like") as caught:
        open_engine(url, lease_s=45)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("password", ["hunter@two", "hunter@two/three"])
def test_a_password_with_an_at_sign_is_not_taken_for_a_host(password):
    with pytest.raises(InvalidInputError, match="%40") as caught:
        open_engine(f"postgresql://ann:{password}@127.0.0.1/x", lease_s=45)
    assert "two" not in str(caught.value)


def test_an_at_sign_may_stand_in_a_users_name_or_a_parameter():
    url = open_engine("postgresql://ann@lab:a%40b@127.0.0.1/x?application_name=me@lab", lease_s=45).url
    assert (url.username, url.password, url.host) == ("ann@lab", "a@b", "127.0.0.1")


@pytest.mark.parametrize(
    ("parameters", "step", "reason"),
    [
        ({"ssl": "true"}, require_current, 'SEASIFT_DATABASE_URL: invalid connection option "ssl"'),
        ({"options": "-c search_path=absent"}, upgrade, "no schema has been selected.* an existing schema"),
        ({"options": "-c role=pg_monitor"}, upgrade, "permission denied for schema public.* must own"),
    ],
)
def test_a_url_that_cannot_work_is_explained(empty, parameters, step, reason):
    engine = open_engine(empty.url.update_query_dict(parameters).render_as_string(), lease_s=45)
    with pytest.raises(InvalidInputError, match=reason):
        step(engine)
    engine.dispose()


def test_another_users_tables_are_explained(engine):
    other = open_engine(engine.url.update_query_dict({"options": "-c role=pg_monitor"}).render_as_string(), lease_s=45)
    with pytest.raises(InvalidInputError, match="must own Seasift's tables"):
        require_current(other)
    other.dispose()


@pytest.mark.parametrize("empty", ["SQL_ASCII", "LATIN1"], indirect=True)
def test_a_new_database_that_cannot_hold_every_name_is_refused(empty):
    with pytest.raises(InvalidInputError, match="needs UTF8"):
        upgrade(empty)
