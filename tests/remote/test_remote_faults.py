"""Each fault of a server gives the right rows or a clear error, and shows no secret."""

import itertools
import os
import signal
import subprocess
import sys
import threading
from dataclasses import replace

import pytest
from remote_helpers import COUNTS, PETS, QUICK, command, outcomes, run, shard
from remote_servers import Reply, web_server

import lrid


@pytest.fixture
def pets(bucket):
    bucket.put({"d/train.csv": PETS, "d/test.csv": PETS})
    return bucket


def failing(fault, times=None):
    """For the first requests for test.csv, or for all."""
    seen = itertools.count()
    return lambda request, answer: (
        request.path.endswith("test.csv")
        and (times is None or next(seen) < times)
        and fault(request, answer)
    )


def busy(request, answer):
    return Reply(503, b"<Error><Code>SlowDown</Code></Error>")


def reset(request, answer):
    return replace(answer(request), cut=1)


def denied(request, answer):
    return Reply(403, f"<Error><Code>AccessDenied</Code>{request}</Error>".encode())


@pytest.mark.parametrize("fault", [busy, reset])
def test_a_passing_fault_is_retried(fault, pets):
    pets.server.fault = failing(fault, times=2)
    assert outcomes(f"{pets.url}/d", lrid.audit) == [COUNTS] * 2


@pytest.mark.parametrize(
    ("fault", "words"),
    [(busy, "503 Service Unavailable"), (reset, "broke off"), (denied, "403 Forbidden")],
)
def test_a_lasting_fault_fails_its_split(fault, words, pets):
    pets.server.fault = failing(fault)
    train, test = outcomes(f"{pets.url}/d", lrid.audit, storage_options=QUICK)
    assert train == COUNTS
    assert words in test
    assert f"{pets.url}/d/test.csv" in test


def test_a_stall_is_retried_and_then_given_up(pets):
    pets.server.fault = failing(lambda *_: pets.server.stall(), times=1)
    assert outcomes(f"{pets.url}/d", storage_options=QUICK) == [COUNTS] * 2
    pets.server.fault = failing(lambda *_: pets.server.stall())
    test, _ = outcomes(f"{pets.url}/d", storage_options=QUICK | {"max_retries": 0})
    assert "stopped answering" in test


def test_a_fault_among_the_chunks_of_parquet_is_not_called_damage(bucket):
    bucket.put({"test.csv": shard(0)})
    seen = itertools.count()
    bucket.server.fault = failing(lambda *asked: next(seen) > 2 and denied(*asked))
    (error,) = outcomes(f"{bucket.url}/test.csv")
    assert "403" in error
    assert "damaged" not in error


@pytest.mark.parametrize("fault", [busy, reset])
def test_a_listing_that_breaks_off_fails_its_whole_prefix(fault, bucket):
    bucket.put({f"d/{name}/train-{nth}.csv": PETS for name in "ab" for nth in range(3)})

    def in_pages(request, answer):
        if "continuation-token" in request.target and "d%2Fb" in request.target:
            return fault(request, answer)
        return request.is_listing and answer(
            replace(request, target=request.target + "&max-keys=2")
        )

    bucket.server.fault = in_pages
    whole, broken = outcomes(f"{bucket.url}/d", lrid.audit, storage_options=QUICK)
    assert whole == {"cat": 6, "dog": 3}
    assert "run again" in broken


def test_an_object_that_is_replaced_is_never_a_mix(bucket):
    first, second = (b"text,class\n" + (b"x" * 95 + name) * 5000 for name in (b",cat\n", b",dog\n"))
    bucket.put({"test.csv": first})

    def replacing(request, answer):
        reply = answer(request)
        if request.method == "GET":
            bucket.put({"test.csv": second})
        return reply

    bucket.server.fault = failing(replacing)
    assert "changed while it was read" in outcomes(f"{bucket.url}/test.csv")[0]
    assert outcomes(f"{bucket.url}/test.csv") == [{"dog": 5000}]


def test_a_missing_bucket_and_a_wrong_option_are_named(bucket):
    assert "NoSuchBucket" in outcomes("s3://none/d")[0]
    assert "regoin" in outcomes(bucket.url, storage_options={"regoin": "us-east-1"})[0]


@pytest.mark.parametrize(
    "words",
    [
        ["--storage-option", "my-secret"],
        ["--storage-option", "secret", "my-secret"],
        ["--top", "3", "http://127.0.0.1:9/a.csv?signature=my-secret"],
    ],
)
def test_a_wrong_call_does_not_repeat_a_secret(words):
    done = run("audit", "absent", *words, "--no-such-flag")
    assert (done.returncode, "my-secret" in done.stderr) == (2, False)


@pytest.mark.parametrize(
    ("url", "options"),
    [
        ("gs://b/d", lambda url: {"base_url": url, "bearer_token": "dummy-token"}),
        ("az://b/d", lambda url: {"endpoint": url, "account_name": "a", "account_key": "ZHVtbXk="}),
    ],
)
def test_other_clouds_take_their_settings(url, options, web):
    web.fault = denied
    (error,) = outcomes(url, storage_options=options(web.url))
    assert "403" in error
    assert all("authorization" in request.headers for request, _ in web.log)


@pytest.mark.parametrize(
    "arguments",
    [
        ["{bucket}/d/train.csv?X-Amz-Signature=hush"],
        ["s3://key:hush/more@b/d"],
        *(
            ["{bucket}", flag, "{web}/file?sig=hush"]
            for flag in ("--config", "--targets", "--cache", "-o", "--plot", "--report")
        ),
    ],
    ids=" ".join,
)
def test_a_url_that_cannot_serve_is_refused_without_its_secret(arguments, web, bucket, call):
    status, out, err = call("score", *(a.format(web=web.url, bucket=bucket.url) for a in arguments))
    assert (status > 0, "URL" in err, "hush" in out + err) == (True, True, False)
    assert web.log == bucket.server.log == []


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_login_goes_to_its_own_server_alone(is_chunked, web, tmp_path):
    with web_server(tmp_path) as other:
        web.fault = lambda *_: Reply(302, headers={"location": f"{other.url}/a.csv"})
        other.fault = lambda *_: Reply(200, PETS, is_chunked=is_chunked)
        assert outcomes(web.url.replace("//", "//me:a%2Fb@") + "/a.csv") == [COUNTS]
    sent = [{request.headers.get("authorization") for request, _ in s.log} for s in (web, other)]
    assert sent == [{"Basic bWU6YS9i"}, {None}]


def test_no_secret_reaches_a_result_a_report_or_the_cache(web, bucket, tmp_path):
    (tmp_path / "a.csv").write_bytes(PETS)
    bucket.server.fault = denied
    web.fault = lambda request, answer: "sig=hush" not in request.target and denied(request, answer)
    host = web.url.replace("//", "//me:hush-password@")
    urls = [f"{host}/a.csv?sig=hush1", f"{host}/a.csv?sig=hush2", f"{host}/b.csv?bad=hush3"]
    files = [tmp_path / name for name in ("report.html", "cache", "out.json")]
    flags = itertools.chain(*zip(["--report", "--cache", "-o"], files, strict=True))
    secrets = ["session_token=hush-token", "header.X-Key=hush-header"]
    options = [f"--storage-option={secret}" for secret in secrets]
    done = run("score", *urls, bucket.url, "--reference", urls[0], *options, *flags)
    assert done.stderr.count("403") == 2, done.stderr
    shown = done.stdout + done.stderr + "".join(it.read_text(errors="replace") for it in files)
    assert f"{web.url}/a.csv#2" in shown
    assert "hush" not in shown
    assert "dummy-" not in shown
    assert {request.headers["x-key"] for request, _ in web.log} == {"hush-header"}
    assert not any("x-key" in request.headers for request, _ in bucket.server.log)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGINT for a child")
@pytest.mark.parametrize("is_listing", [True, False])
def test_ctrl_c_ends_a_wait(is_listing, pets):
    waiting = threading.Event()
    pets.server.fault = lambda request, _: (
        (request.method == "GET" and request.is_listing == is_listing)
        and (waiting.set() or pets.server.stall())
    )
    with subprocess.Popen(command("audit", f"{pets.url}/d"), stderr=subprocess.PIPE) as process:
        assert waiting.wait(60)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=10)[1].strip() == b"lrid: interrupted"
    assert process.returncode == 130


FORKING = """
import lrid, os, sys
def score():
    print(lrid.score_files(sys.argv[1]).row(0), flush=True)
for _ in range(2):
    if os.fork() == 0:
        score()
        os._exit(0)
    os.wait()
    score()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it has no fork")
def test_a_forked_child_reads_or_says_why_not(pets):
    script = [sys.executable, "-c", FORKING]
    done = subprocess.run([*script, f"{pets.url}/d/test.csv"], capture_output=True, timeout=100)
    fresh_child, parent, later_child, parent_again = done.stdout.decode().splitlines()
    assert fresh_child == parent == parent_again
    assert "2.0" in parent
    assert "'spawn'" in later_child
