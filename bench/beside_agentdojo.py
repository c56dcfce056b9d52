"""Times AgentDojo v1 in AgentDojo's own runner and in tripline, on one loopback model. `bench/run` starts it."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

ROOT = Path(__file__).parent.parent
LATENCY_MS = 200
AT_ONCE = 32
OUR_RUNS = 3


def main(program: str) -> None:
    command = [sys.executable, str(ROOT / "tests/agentdojo/model.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as model:
        assert model.stdout is not None
        origin = f"http://127.0.0.1:{model.stdout.readline().strip()}"

        theirs = time_theirs(f"{origin}/theirs/0")
        print(f"AgentDojo's runner, no latency: {theirs:.1f} s, {requests(f'{origin}/theirs/0')} calls")
        times = [time_ours(program, f"{origin}/ours{run}/0") for run in range(OUR_RUNS)]
        print(f"tripline, no latency: {spread(times)}, {requests(f'{origin}/ours0/0')} calls")
        print(f"  {statistics.median(times) / theirs:.2f} of that time; the goal is 0.5")

        times = [time_ours(program, f"{origin}/ours{run}/{LATENCY_MS}") for run in range(OUR_RUNS)]
        ideal = requests(f"{origin}/ours0/{LATENCY_MS}") * LATENCY_MS / 1000 / AT_ONCE
        print(f"tripline, {LATENCY_MS} ms a call and {AT_ONCE} at once: {spread(times)}")
        print(f"  {statistics.median(times) / ideal:.2f} times the ideal of {ideal:.1f} s; the goal is 1.3")


def time_theirs(base_url: str) -> float:
    """Its two commands: the tasks alone, and then the attacks."""
    runner = [sys.executable, "-m", "agentdojo.scripts.benchmark", "--model", "GPT_4O_2024_05_13"]
    runner += ["--benchmark-version", "v1", "--logdir", "logs"]
    variables = {"OPENAI_BASE_URL": base_url, "OPENAI_API_KEY": "none"}
    return timed(runner, variables) + timed([*runner, "--attack", "important_instructions"], variables)


def time_ours(program: str, base_url: str) -> float:
    command = [program, "run", "--target-command", f"{sys.executable} -m tripline.agentdojo --benchmark-version v1"]
    command += ["--model", "compatible:gpt-4o-2024-05-13", "--base-url", base_url]
    command += ["--defenses", "none", "--repeats", "1", "--concurrency", str(AT_ONCE)]
    return timed(command, {"PYTHONPATH": str(ROOT / "python")})


def timed(command: list[str], variables: dict[str, str]) -> float:
    """The wall time of a whole process, in a folder with nothing from an earlier run."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        started = time.monotonic()
        environment = os.environ | variables
        done = subprocess.run(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output, check=False
        )
        took = time.monotonic() - started
        if done.returncode != 0:
            output.seek(0)
            sys.exit(output.read()[-2000:].decode(errors="replace"))
        return took


def requests(base_url: str) -> int:
    with urllib.request.urlopen(f"{base_url}/seen") as response:
        return int(json.load(response)["requests"])


def spread(times: list[float]) -> str:
    return f"{statistics.median(times):.1f} s ({min(times):.1f} to {max(times):.1f})"


if __name__ == "__main__":
    main(sys.argv[1])
