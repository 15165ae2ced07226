"""Sets up a clone with nothing but Python, then runs it: `bootstrap.py start|fetch|test|stack`."""

import hashlib
import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
OLDEST_PYTHON = (3, 11)
MOST_WORKERS = 4
UV = "uv==0.13.15"
IN_MEMORY = Path("/dev/shm")
TEST_FILES_BYTES = 3 * 2**30
NOT_ON_PATH = f"`famulus` is not on your PATH. Use scripts/start in its place, or add {BIN}.\n"


def install(extras: str, meanwhile: list[str] | None = None) -> None:
    """Does nothing while the lock file and the project's metadata are unchanged."""
    inputs = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.lock"))
    state = hashlib.sha256(inputs + bytes(ROOT)).hexdigest()
    stamp = VENV / "installed"
    if stamp.exists() and stamp.read_text() in (state + extras, state + "[dev]"):
        return
    stamp.unlink(missing_ok=True)
    with subprocess.Popen(meanwhile, stdin=subprocess.DEVNULL) if meanwhile else nullcontext():
        run_pip(extras)
        stamp.write_text(state + extras)
        if meanwhile:
            # Otherwise each worker would compile the same modules at once.
            collect = [str(BIN / "pytest"), "--collect-only"]
            subprocess.run(collect, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True)


def run_pip(extras: str) -> None:
    print("Installing Famulus into .venv; the first time can take a minute.", file=sys.stderr)
    if not (BIN / ("pip.exe" if os.name == "nt" else "pip")).exists():
        run_step([sys.executable, "-m", "venv", str(VENV)], "On Debian or Ubuntu, install python3-venv.")
    pip = [str(BIN / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    # The tests import a third of what is installed, which Python compiles as they go.
    pip += ["--no-compile"] if extras else []
    wanted = ["-c", "requirements.lock", "-e", f".{extras}"]
    if not installed_by_uv(pip, wanted):
        run_step([*pip, *wanted], "Check the connection, and run this again.")


def installed_by_uv(pip: list[str], wanted: list[str]) -> bool:
    """It saves a minute, but knows nothing of pip's own settings, such as another index."""
    settings = subprocess.run([*pip[:3], "config", "list"], capture_output=True, text=True).stdout
    if "index" in settings or "proxy" in settings:
        return False
    uv = [str(BIN / "uv"), "pip", "install", "--system-certs", "--python", str(VENV)]
    steps = ([*pip, UV], [*uv, *wanted])
    return not any(subprocess.run(step, cwd=ROOT, capture_output=True).returncode for step in steps)


def run_step(command: list[str], fix: str) -> None:
    """Its output is held back unless it fails, as Ctrl+C would have it print a traceback."""
    done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        sys.stderr.buffer.write(done.stdout + done.stderr)
        sys.exit(f"The installation failed. {fix}")


def become(program: str, arguments: list[str]) -> None:
    command = [str(BIN / program), *arguments]
    if os.name == "nt":
        sys.exit(subprocess.run(command).returncode)
    os.execv(command[0], command)


def fetch_engines() -> None:
    # What was fetched is found through these.
    os.environ["PATH"] += os.pathsep + str(ROOT / ".cache" / "bin")
    os.environ.setdefault("HF_HUB_CACHE", str(ROOT / ".cache" / "models"))
    engines = str(ROOT / "scripts" / "engines.py")
    install("[dev]", meanwhile=[sys.executable, engines, "--programs"])
    if subprocess.run([str(BIN / "python"), engines]).returncode:
        sys.exit(1)


def keep_test_files_in_memory() -> None:
    """The services sync every write, which on a disk takes a good part of the tests' time."""
    if sys.platform == "linux" and os.access(IN_MEMORY, os.W_OK):
        room = os.statvfs(IN_MEMORY)
        if room.f_bavail * room.f_frsize > TEST_FILES_BYTES and not room.f_flag & os.ST_NOEXEC:
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(IN_MEMORY))


def main() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("Famulus needs Python 3.11 or newer. Name one with PYTHON=python3.11.")
    task, arguments = "".join(sys.argv[1:2]), sys.argv[2:]
    # Nothing is compiled at installation, and each process would have to do it anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if task == "start":
        install("")
        if not (arguments or shutil.which("famulus")):
            print(NOT_ON_PATH, file=sys.stderr)
        become("famulus", arguments)
    elif task == "fetch":
        fetch_engines()
    elif task == "test":
        os.chdir(ROOT)
        fetch_engines()
        keep_test_files_in_memory()
        # One more than there are cores, as tests spend much of their time waiting.
        workers = min((os.cpu_count() or 1) + 1, MOST_WORKERS)
        everything = [f"--numprocesses={workers}", "--dist=loadscope", "-q"]
        chosen = [argument for argument in arguments if argument != "--all"]
        become("pytest", chosen or (everything if arguments else [*everything, "-m", "not slow"]))
    elif task == "stack":
        fetch_engines()
        become("python", [str(ROOT / "scripts" / "local_stack.py"), *arguments])
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        print("\nStopped. Run this again to go on.", file=sys.stderr)
        sys.exit(130)
