"""Work ends with its client, and files with the process that made them."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack

import psutil
import pytest

from tests.api.test_connections import STOCK, post
from tests.commands import COMMAND, refusal
from tests.markets import made_up_stock
from tests.servers import Server, eventually
from tests.strategies import STONE


@pytest.fixture(scope="module")
def temporary(tmp_path_factory):
    return tmp_path_factory.mktemp("temporary")


@pytest.fixture(scope="module")
def lone(temporary, home):
    with Server(env=os.environ | {"TMPDIR": str(temporary)}) as server:
        yield server


def uploads(folder):
    return [name for _, _, names in os.walk(folder) for name in names if name == "stock" or "priced" in name]


def scorer_of(server):
    server.client.post("/score", content=STOCK).raise_for_status()
    (scorer,) = (process for process in server.processes()[1:] if "spawn_main" in str(process.cmdline()))
    return scorer


def have_ended(processes):
    return not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in processes)


def test_an_upload_leaves_no_copy(lone, temporary):
    assert lone.client.post("/score", content=STOCK).status_code == 200
    assert lone.client.post("/score", content=b"nonsense").status_code == 422
    assert "--data-binary" in lone.client.post("/score", files={"file": STOCK}).json()["detail"]
    assert eventually(lambda: not uploads(temporary))


@pytest.mark.parametrize("sent", [None, -1], ids=["whole", "part"])
def test_abandoned_uploads_give_up_their_places(lone, temporary, sent):
    # A suspended scorer stands for a file that takes long.
    scorer = scorer_of(lone)
    eventually(lambda: not uploads(temporary))
    if sent is None:
        scorer.suspend()
    with ExitStack() as clients:
        for _ in range(4):
            clients.enter_context(lone.connect()).sendall(post("/score", STOCK)[:sent])
        eventually(lambda: len(uploads(temporary)) == 4)
        assert lone.client.post("/score", content=STOCK).json()["code"] == "busy"
    eventually(lambda: not uploads(temporary))
    assert lone.client.post("/score", content=STOCK).status_code == 200
    assert have_ended([scorer]) == (sent is None)
    assert lone.log("failure") == []


def test_a_scorer_that_is_killed_at_work_fails_one_file_and_leaves_nothing(lone, temporary):
    scorer = scorer_of(lone)
    eventually(lambda: not uploads(temporary))
    with lone.connect() as connection:
        connection.sendall(post("/score?format=xlsx", made_up_stock(100_000).write_csv().encode()))
        eventually(lambda: len(uploads(temporary)) == 2)
        scorer.kill()
        assert connection.recv(12) == b"HTTP/1.1 503"
    # Only the folder of metrics remains.
    assert eventually(lambda: len([path for path in temporary.iterdir() if path.is_dir()]) == 1)
    assert lone.client.post("/score", content=STOCK).status_code == 200


def test_a_deleted_temporary_folder_is_made_again(lone, temporary):
    lone.client.post("/price", json=STONE).raise_for_status()
    quotes = lone.metric("requests_total", route="/price")
    shutil.rmtree(temporary, ignore_errors=True)
    assert lone.client.post("/cut-class", json=STONE).status_code == 200
    assert lone.client.post("/score", content=STOCK).status_code == 200
    lone.client.post("/price", json=STONE).raise_for_status()
    assert lone.metric("requests_total", route="/price") == quotes + 1
    assert lone.log("failure") == []


def test_what_a_killed_server_leaves_is_removed_by_the_next_and_a_running_ones_is_not(lone, temporary):
    environment = os.environ | {"TMPDIR": str(temporary)}
    with lone.connect() as running:
        running.sendall(post("/score", STOCK)[:-1])
        with Server(env=environment) as killed, killed.connect() as connection:
            connection.sendall(post("/score", STOCK)[:-1])
            eventually(lambda: len(uploads(temporary)) == 2)
            killed.process.kill()
            killed.process.wait()
        with Server(env=environment) as following:
            assert len(uploads(temporary)) == 1
            following.process.send_signal(signal.SIGHUP)
            assert following.process.wait(60) == 0
        running.sendall(STOCK[-1:])
        assert running.recv(12) == b"HTTP/1.1 200"


def test_nothing_outlives_killed_workers_or_their_supervisor(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with Server(workers=2, env=environment) as server:
        with server.connect() as connection:
            connection.sendall(post("/score", STOCK)[:-1])
            eventually(lambda: uploads(tmp_path))
            server.kill_workers()
        assert not uploads(tmp_path)
        server.client.post("/score", content=STOCK).raise_for_status()
        _, *children = server.processes()
        server.process.kill()
        assert eventually(lambda: have_ended(children))
    with Server(env=environment):
        pass
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fault", "message"),
    [("raise ImportError('a broken install')", "a broken install"), ("import os; os._exit(7)", "code 7")],
)
def test_a_worker_that_cant_start_ends_serve_with_its_error(tmp_path, fault, message):
    (tmp_path / "uvicorn.py").write_text(fault)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert message in refusal("serve", "--port", 0, "--workers", 2, env=environment, timeout=120)


def test_a_score_that_is_hung_up_on_leaves_no_file(tmp_path):
    made_up_stock(200_000).write_csv(tmp_path / "stock.csv")
    command = [COMMAND, "score", "stock.csv", "-o", "priced.xlsx"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}) as scoring:
        eventually(lambda: len(list(tmp_path.iterdir())) > 1)
        scoring.send_signal(signal.SIGHUP)
        assert scoring.wait(60) == 128 + signal.SIGHUP
    assert [path.name for path in tmp_path.iterdir()] == ["stock.csv"]


def test_a_hangup_leaves_the_scorer_to_finish(lone):
    scorer = scorer_of(lone)
    scorer.send_signal(signal.SIGHUP)
    assert scorer_of(lone).pid == scorer.pid


def test_a_hangup_stops_several_workers_as_sigterm_does():
    with Server(workers=2) as server:
        server.process.send_signal(signal.SIGHUP)
        assert server.process.wait(60) == 0
        assert len(server.log("stopping")) == 2
        assert len(server.log()) == len(server.log_path.read_text().splitlines())
