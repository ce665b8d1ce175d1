from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from panelwise.core.database.connection import Database
from panelwise.core.database.schema import metadata, open_database
from panelwise_design import InputError
from tests.drills import until


def test_the_revisions_make_exactly_the_tables_that_the_code_uses(database):
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata()) == []


def test_a_database_from_a_newer_version_is_refused(blank_url):
    with closing(open_database(blank_url)) as database, database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer Panelwise"):
        open_database(blank_url)


def test_a_file_that_is_no_database_is_refused_in_one_line(tmp_path):
    (tmp_path / "notes.txt").write_text("not a database, and long enough to have a header")
    with pytest.raises(InputError, match=r"^cannot open the database [^\n]*$"):
        open_database(f"sqlite:///{tmp_path / 'notes.txt'}")


def test_waiting_for_a_lock_does_not_hold_up_its_holders_index(postgres):
    database = Database(postgres.new_database())

    def wait_for_it():
        with database.lock("migration") as held:
            return held

    with closing(database), ThreadPoolExecutor(1) as pool:
        with database.lock("migration"), database.engine.connect() as connection:
            waiter = pool.submit(wait_for_it)
            run = connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql
            asking = "SELECT count(*) FROM pg_stat_activity WHERE query ~ '^SELECT pg.*advisory'"
            asking += " AND datname = current_database()"
            until(lambda: run(asking).scalar() == 1)
            run("SET statement_timeout = '20s'")
            run("CREATE TABLE queue (id integer)")
            run("CREATE INDEX CONCURRENTLY ON queue (id)")
            assert not waiter.done()
        assert waiter.result()
