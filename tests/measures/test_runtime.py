"""Instruction sets, threads, forks, signals and imports."""

import os
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import lrid

POSIX = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def python(code, **environment):
    """What a fresh interpreter prints, errors included."""
    inherited = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(
        command, env=inherited | environment, capture_output=True, text=True, timeout=600
    )
    return (done.stdout if done.returncode == 0 else done.stdout + done.stderr).strip()


@pytest.mark.parametrize("simd", ["scalar", "neon", "avx2", "avx512"])
def test_accuracy_on_each_instruction_set(simd):
    if python("import lrid; print(lrid.build_info()['simd'])", LRID_SIMD=simd) != simd:
        pytest.skip(f"this CPU has no {simd}")
    if simd == lrid.build_info()["simd"]:
        pytest.skip("the rest of the suite runs on it")
    suite = str(Path(__file__).with_name("test_accuracy.py"))
    output = python(f"import pytest; print(int(pytest.main(['-qx', {suite!r}])))", LRID_SIMD=simd)
    assert output.endswith("\n0"), output


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({"LRID_NUM_THREADS": "3", "OMP_NUM_THREADS": "5"}, "'threads': 3"),
        ({"OMP_NUM_THREADS": "5,2"}, "'threads': 5"),
        ({"LRID_NUM_THREADS": "many"}, "LRID_NUM_THREADS is 'many'"),
        ({"LRID_SIMD": "scalar"}, "'simd': 'scalar'"),
        ({"LRID_SIMD": "sse9"}, "one of scalar, neon, avx2, avx512"),
    ],
)
def test_environment(environment, expected):
    assert expected in python("import lrid; print(lrid.build_info())", **environment)


def test_import_and_arrays_load_only_numpy():
    code = """
        import sys
        before = set(sys.modules)
        import lrid
        lrid.score([[1, 2], [3, 4]])
        loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(sorted(n for n in loaded - sys.stdlib_module_names if "cython" not in n))
    """
    assert python(code) == "['lrid', 'numpy']"


@POSIX
def test_works_in_a_child_forked_after_a_threaded_call():
    code = """
        import multiprocessing, numpy as np, lrid
        def total(_):
            return lrid.imbalance_ratio(np.tile([1, 2], (500_000, 1)), threads=2).sum().item()
        total(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(total, range(2)))
    """
    assert python(code) == "[1000000.0, 1000000.0]"


@POSIX
@pytest.mark.parametrize("shape", [(10**8, 200), (1, 10**11), (10**5, 10**6)])
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_long_call(shape, threads):
    # Each call would take minutes. The handler's exception arrives with or without a prompt stop,
    # so the child is killed if it uses much CPU.
    code = f"""
        import os, resource, signal, threading, numpy as np, lrid
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            lrid.lrid(np.broadcast_to(1, {shape}), threads={threads})
        except KeyboardInterrupt:
            print("stopped")
    """
    assert python(code) == "stopped"


def test_several_python_threads_at_once():
    batches = [np.random.default_rng(seed).integers(0, 99, (60_000, 8)) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(list(pool.map(lrid.score, batches)), list(map(lrid.score, batches)))


def test_arrays_that_change_during_a_call_give_a_result_or_an_error():
    values, offsets = np.ones(600_000, np.int64), np.arange(0, 600_001, 6)
    batch, done = lrid.Ragged(values, offsets), threading.Event()

    def scribble():
        rng = np.random.default_rng(0)
        while not done.is_set():
            for array in (values, offsets):
                at = rng.integers(len(array))
                kept, array[at] = array[at], rng.choice([-1, 2**62, 599_999, 0])
                done.wait(1e-5)
                array[at] = kept

    with ThreadPoolExecutor(1) as pool:
        pool.submit(scribble)
        try:
            for _ in range(100):
                with suppress(ValueError):
                    assert lrid.lrid(batch).shape == (100_000,)
        finally:
            done.set()
    assert not lrid.lrid(batch).any()
