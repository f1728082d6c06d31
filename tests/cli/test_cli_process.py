"""The commands as processes: terminals, pipes, signals and start-up."""

import contextlib
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from file_helpers import BODY, CLEAN, command, run, save

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and terminals")
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
STARTER = """if True:
    import os, signal, sys
    signal.signal(signal.Signals[sys.argv[1]], signal.Handlers[sys.argv[2]])
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    os.execv(sys.argv[3], sys.argv[3:])
"""


def started(name, handler, *arguments):
    """The command, whatever this process inherited: nohup ignores SIGHUP, and `&` SIGINT."""
    starter = [sys.executable, "-c", STARTER, name, handler]
    return subprocess.Popen([*starter, *command(*arguments)], **PIPES)


def wait_for_temporary_file(process, folder):
    process.stdin.write(b"1,2\n" * 1_500_000)
    process.stdin.flush()
    while len(list(folder.iterdir())) < 2:
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.05)


@pytest.mark.parametrize("name", ["score", "vectors"])
def test_help_has_examples_and_loads_no_heavy_library(name):
    done = run(name, "--help", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}, text=True)
    assert f"examples:\n  lrid {name} " in done.stdout
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert loaded & {"numpy", "polars", "rich", "matplotlib"} == {"numpy"}


@posix
def test_a_terminal_gets_a_bar_and_a_ranked_table(tmp_path):
    save(tmp_path, "class\nx\ny\n", "even.csv")
    save(tmp_path, CLEAN, "pets.csv")
    ours, theirs = os.openpty()
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "80", "PYTHONUTF8": "1"}
    with subprocess.Popen(
        command("score", tmp_path), stdout=theirs, stderr=theirs, env=environment
    ):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    text = shown.decode()
    assert text.index("Reading") < text.index("pets.csv") < text.index("█▅▃") < text.index("even")


@pytest.mark.parametrize("kind", ["csv", "json", "table"])
@posix
def test_a_closed_pipe_ends_quietly(kind, tmp_path):
    np.save(tmp_path / "counts.npy", np.ones((1000, 3)))
    for arguments in [("score", save(tmp_path, CLEAN)), ("vectors", tmp_path / "counts.npy")]:
        with subprocess.Popen(command(*arguments, "--format", kind), **PIPES) as process:
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(
    ("system", "name", "status"), [("Windows", None, 141), ("Windows", "a?", 1), ("Linux", None, 1)]
)
def test_a_closed_pipe_is_einval_on_windows(system, name, status):
    code = f"""if True:
        import errno, platform, sys
        from lrid._cli import demo, main
        def fail(_):
            raise OSError(errno.EINVAL, "Invalid argument", {name!r})
        platform.system, demo._run = lambda: {system!r}, fail
        sys.exit(main(["demo"]))
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=False)
    assert (done.returncode, bool(done.stderr)) == (status, status == 1)


@pytest.mark.parametrize(
    ("name", "rows", "output"),
    [
        ("score", BODY, "out.csv"),
        ("vectors", "1,2\n", "out.csv"),
        ("vectors", "1,2\n", "out.parquet"),
    ],
    ids=["score", "vectors", "vectors to parquet"],
)
@posix
def test_ctrl_c_ends_a_wait_for_input_and_keeps_the_output(name, rows, output, tmp_path):
    output = save(tmp_path, "earlier", output)
    with started("SIGINT", "SIG_DFL", name, "-", "-o", output) as process:
        # Far more than a pipe holds, so the command is reading by the time this returns.
        process.stdin.write(rows.encode() * (6_000_000 // len(rows)))
        process.stdin.flush()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.5)
        process.send_signal(signal.SIGINT)
        assert (process.wait(10), process.stderr.read()) == (130, b"lrid: interrupted\n")
    assert (list(tmp_path.iterdir()), output.read_text()) == ([output], "earlier")


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
@posix
def test_a_signal_leaves_no_temporary_file(name, output, tmp_path):
    output = save(tmp_path, "earlier", output)
    with started(name, "SIG_DFL", "vectors", "-", "-o", output) as process:
        wait_for_temporary_file(process, tmp_path)
        process.send_signal(signal.Signals[name])
        assert (process.wait(30), process.stderr.read()) == (-signal.Signals[name], b"")
    assert (list(tmp_path.iterdir()), output.read_text()) == ([output], "earlier")


@posix
def test_under_nohup_a_hangup_does_not_end_the_run(tmp_path):
    output = save(tmp_path, "earlier", "out.csv")
    with started("SIGHUP", "SIG_IGN", "vectors", "-", "--metrics", "ir", "-o", output) as process:
        wait_for_temporary_file(process, tmp_path)
        process.send_signal(signal.SIGHUP)
        process.stdin.close()
        assert process.wait(60) == 0
    assert output.read_text() == "ir\n" + "2.0\n" * 1_500_000


@posix
def test_a_redirection_into_the_folder_is_not_scored(tmp_path):
    save(tmp_path, CLEAN)
    with (tmp_path / "scores.csv").open("w") as file:
        assert subprocess.run(command("score", tmp_path), stdout=file).returncode == 0
    assert len((tmp_path / "scores.csv").read_text().splitlines()) == 2


@posix
def test_an_output_keeps_its_link_and_its_mode(tmp_path):
    real = save(tmp_path, "earlier", "real.csv")
    real.chmod(0o640)
    (tmp_path / "link.csv").symlink_to(real)
    run("score", save(tmp_path, CLEAN), "-o", tmp_path / "link.csv", check=True)
    assert (real.read_text()[:8], real.stat().st_mode & 0o777) == ("dataset,", 0o640)


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
@posix
def test_an_input_is_not_overwritten_by_another_name(link, tmp_path):
    real, folder = save(tmp_path, CLEAN, "real.csv"), tmp_path / "data"
    folder.mkdir()
    getattr(folder / "link.csv", link)(real)
    assert (run("score", folder, "-o", real).returncode, real.read_text()) == (2, CLEAN)


def test_an_ascii_locale_changes_no_output(tmp_path):
    path = save(tmp_path, "n,class\n1,café\n")
    done = run("score", path, "--counts", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert "café".encode() in done.stdout
