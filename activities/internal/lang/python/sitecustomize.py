"""Measures the changed files in every Python process of a coverage run.

The project's own coverage settings, pragmas and thresholds play no part.
"""
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
OUT = os.environ.get("TENAZ_COVER_OUT")


def write(name, text):
    with open(os.path.join(OUT, name), "w", encoding="utf-8", errors="surrogateescape") as f:
        f.write(text)


def unique(suffix):
    return os.urandom(8).hex() + suffix


def note_start(cwd, environ, measuring):
    """Records for the coverage gate how the runner was started, if this process ran tests."""
    if "_pytest.main" in sys.modules:
        runner = "pytest"
    elif "unittest.runner" in sys.modules:
        runner = "unittest"
    else:
        return
    if not measuring:
        write("Python.missing", sys.executable + " has no coverage module")
    # Discovery adds to the path what the tests need to be imported.
    environ["PYTHONPATH"] = os.pathsep.join([HERE] + [p for p in sys.path if p and p != HERE])
    inherited = environ.get("TENAZ_COVER_INHERITED", "")
    added = [k + "=" + v for k, v in environ.items() if " " + k + " " not in inherited]
    write(unique(".start"), "\x1f".join([runner, cwd, sys.executable] + sys.argv[1:] + ["\x1e"]) + "\x1f".join(added))


def silence(theirs):
    """Turns the project's own coverage run, which would pause ours, into nothing."""
    for name in ("start", "stop", "save", "erase", "combine"):
        setattr(theirs, name, lambda *args, **kwargs: None)
    for name in ("report", "html_report", "xml_report", "json_report", "lcov_report"):
        setattr(theirs, name, lambda *args, **kwargs: 100.0)


def measure():
    import atexit
    import contextlib
    import importlib.util
    import json
    import re
    import signal

    try:
        import coverage
    except ImportError:
        coverage = None
    atexit.register(note_start, os.getcwd(), dict(os.environ), coverage is not None)
    if coverage is None:
        return
    # This file stays behind if the process exits without writing its report.
    pending = "Python-" + unique(".pending")
    write(pending, "")
    with open(os.path.join(HERE, "..", "Python.json"), encoding="utf-8") as f:
        files = json.load(f)
    ours = type("Coverage", (coverage.Coverage,), dict(vars(coverage.Coverage), __init__=coverage.Coverage.__init__))
    cov = ours(data_file=None, config_file=False, include=[re.sub(r"[][*]", "?", f) for f in files])
    cov.set_option("run:disable_warnings", ["no-data-collected", "already-imported", "trace-changed", "no-ctracer"])
    cov.clear_exclude()
    silence(coverage.Coverage)
    if importlib.util.find_spec("pytest_cov"):
        os.environ["PYTEST_ADDOPTS"] = os.environ.get("PYTEST_ADDOPTS", "") + " --no-cov"

    def save():
        try:
            cov.stop()
            data, records = cov.get_data(), []
            for name in data.measured_files():
                if data.lines(name):
                    _, statements, _, missing, _ = cov.analysis2(name)
                    missing = set(missing)
                    records += ["SF:" + name] + ["DA:%d,%d" % (n, n not in missing) for n in statements] + ["end_of_record"]
            write(unique(".lcov"), "\n".join(records))
        except Exception as error:
            write("Python.missing", "coverage.py failed: %r" % error)
        else:
            with contextlib.suppress(FileNotFoundError):  # a forked child got there first
                os.remove(os.path.join(OUT, pending))

    def exit_now(code, exit=os._exit):
        save()
        exit(code)

    def terminate(number, _):
        save()
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)

    atexit.register(save)
    os._exit = exit_now
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, terminate)
    cov.start()


def run_hidden():
    """Runs the sitecustomize that this one hides."""
    import importlib.machinery
    import importlib.util

    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [p for p in sys.path if p != HERE])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if OUT and os.path.isdir(OUT):
    measure()
run_hidden()
