"""Latency, concurrency and memory of `aspiration serve`, which this starts on a free loopback port and stops.

python benchmarks/server_load.py RECORDING PROMPT [--lang hi] [--requests 2000]
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Barrier

import httpx
import numpy as np

from baseline_mfcc.corpus.audio import RATE, read_audio, wav_bytes

LEARNERS, ROUNDS = 20, 3
WARM_UP, MOST_REQUESTS, LONGEST_S = 10, 20000, 900
MEMORY_SAMPLES = 10


@contextmanager
def server() -> Iterator[tuple[httpx.Client, int]]:
    command = [sys.executable, "-m", "aspiration", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            announced = process.stdout.readline().split() if process.stdout else []
            if not announced:
                sys.exit("The server did not start; its error is above.")
            with httpx.Client(base_url=announced[2], timeout=60, trust_env=False) as client:
                yield client, process.pid
        finally:
            process.terminate()


def resident_mb(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


def post(client: httpx.Client, name: str, audio: bytes, form: dict[str, str]) -> httpx.Response:
    return client.post("/score", files={"audio": (name, audio)}, data=form)


def one_at_a_time(client: httpx.Client, pid: int, audio: bytes, form: dict[str, str], count: int) -> None:
    for _ in range(WARM_UP):
        if (answer := post(client, "warm-up", audio, form)).is_error:
            sys.exit(f"The server refused the recording: {answer.text}")
    latencies: list[float] = []
    memory, deadline = [resident_mb(pid)], time.monotonic() + LONGEST_S
    while len(latencies) < count and time.monotonic() < deadline:
        start = time.perf_counter()
        post(client, "timed", audio, form).raise_for_status()
        latencies.append(1000 * (time.perf_counter() - start))
        if len(latencies) % max(1, count // MEMORY_SAMPLES) == 0:
            memory.append(resident_mb(pid))
    median, slow = np.percentile(latencies, [50, 95])
    print(f"latency over {len(latencies)} requests: median {median:.0f} ms, 95th percentile {slow:.0f} ms")
    print(f"resident memory along them: {' '.join(f'{mb:.0f}' for mb in memory)} MB ({memory[-1] - memory[0]:+.1f})")


def all_at_once(client: httpx.Client, samples: np.ndarray, form: dict[str, str]) -> bool:
    """Each learner's recording starts after a different silence, so that no two right answers are alike."""
    takes = {f"learner-{n}": wav_bytes(np.pad(samples, (n * RATE // 50, 0))) for n in range(LEARNERS)}
    alone = {name: post(client, name, audio, form).raise_for_status().json() for name, audio in takes.items()}
    together, latencies = Barrier(LEARNERS), list[float]()

    def outcome(name: str) -> str:
        together.wait()
        start = time.perf_counter()
        try:
            return "own" if post(client, name, takes[name], form).raise_for_status().json() == alone[name] else "mixed"
        except httpx.HTTPError:
            return "failed"
        finally:
            latencies.append(1000 * (time.perf_counter() - start))

    with ThreadPoolExecutor(LEARNERS) as learners:
        outcomes = [found for _ in range(ROUNDS) for found in learners.map(outcome, takes)]
    print(
        f"{LEARNERS} learners at once, {ROUNDS} rounds, 95th percentile {np.percentile(latencies, 95):.0f} ms: "
        f"{outcomes.count('own')} own answers, {outcomes.count('mixed')} mixed up, {outcomes.count('failed')} failed"
    )
    return set(outcomes) == {"own"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recording", type=Path)
    parser.add_argument("prompt")
    parser.add_argument("--lang", default="hi")
    parser.add_argument("--requests", type=int, default=2000, help=f"It stops early after {LONGEST_S} s.")
    arguments = parser.parse_args()
    if not 1 <= arguments.requests <= MOST_REQUESTS:
        parser.error(f"--requests must be from 1 to {MOST_REQUESTS}")
    if not arguments.recording.is_file():
        parser.error(f"{arguments.recording} is not a file")
    samples, form = read_audio(arguments.recording), {"prompt": arguments.prompt, "lang": arguments.lang}
    print(f"{arguments.recording.name}: {len(samples) / RATE:.1f} s")
    with server() as (client, pid):
        one_at_a_time(client, pid, arguments.recording.read_bytes(), form, arguments.requests)
        sys.exit(0 if all_at_once(client, samples, form) else 1)


if __name__ == "__main__":
    main()
