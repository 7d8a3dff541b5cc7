import subprocess
import sys

SCRIPT = """
import gc, logging, os, sys, threading, warnings
import matplotlib, numpy, polars, scipy.special, threadpoolctl

def settings():
    root = logging.getLogger()
    return (
        dict(dict.items(matplotlib.rcParams)), root.level, list(root.handlers),
        gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(),
        [pool["num_threads"] for pool in threadpoolctl.threadpool_info()],
        [thread.name for thread in threading.enumerate() if not thread.name.startswith("Dummy")],
        dict(os.environ), numpy.geterr(), warnings.showwarning,
    )

def report():
    import pcareport
    made = pcareport.Report(pcareport.analyze(polars.scan_csv(sys.argv[1])), lang="ja")
    made.to_email(workbook=True)
    return made.to_html()

matplotlib.rcParams.update({"font.size": 30, "lines.linestyle": ":", "text.usetex": True, "figure.dpi": 300})
before = settings()
styled = report()
assert settings() == before, [(a, b) for a, b in zip(before, settings()) if a != b]
assert "matplotlib.pyplot" not in sys.modules
matplotlib.rcdefaults()
assert report() == styled
"""


def test_the_callers_settings_are_left_alone_and_do_not_leak_in(fixtures):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, fixtures / "r/iris.csv"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_fitting_loads_no_slow_library(fixtures):
    script = "import sys, pcareport; pcareport.fit(sys.argv[1]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script, fixtures / "r/iris.csv"], capture_output=True, text=True, check=True
    )
    assert {"scipy", "matplotlib", "weasyprint", "jinja2"}.isdisjoint(done.stdout.split())
