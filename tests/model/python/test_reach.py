import pytest

HELPER = "import torch\ndef major():\n    return torch.version.cuda.split()\ndef describe():\n    return major()\n"


@pytest.mark.parametrize(
    "files",
    [
        {"setup.py": HELPER + "# describe()\nsetup(name='x')\n", "other/setup.py": "\ndef describe(): pass\n"},
        {"a.py": "import torch\nclass A:\n  def describe(self):\n    torch.version.cuda.split()\n", "b.py": "import a"},
        {"tools.py": HELPER + "def other(): pass\n", "train.py": "from tools import other\n"},
    ],
)
def test_a_fault_in_a_function_that_nothing_calls_is_a_note_until_the_target_is_declared(repo, files):
    [finding] = repo.write(files).findings()
    assert (finding["severity"], "nothing in the project calls `describe`" in finding["message"]) == ("note", True)
    assert repo.findings(finding["path"]) == [finding]
    assert repo.findings("--target", "rocm")[0]["severity"] == "warning"


@pytest.mark.parametrize(
    "files",
    [
        {"tools.py": HELPER},
        {"tools.py": HELPER, "train.py": "import tools\ntools.describe()\n"},
        {"tools.py": HELPER, "__init__.py": "from .tools import *\n"},
        {"tools.py": HELPER + "__all__ = ['describe']\n", "train.py": "import tools\n"},
        {"tools.py": HELPER.replace("def describe", "@app.route\ndef describe"), "train.py": "import tools\n"},
        {"tools.py": HELPER + "if __name__ == '__main__':\n    describe()\n"},
    ],
)
def test_a_function_that_may_be_called_keeps_its_warning(repo, files):
    assert [finding["severity"] for finding in repo.write(files).findings()] == ["warning"]


ENGINE = {"app/engine.py": "import tensorrt\n"}
PROBE = {"app/probe.py": "import subprocess\ndef count():\n    return subprocess.run(['nvidia-smi'])\n"}
SPLIT = "torch.version.cuda.split()\n"
VERSION = {"app/probe.py": f"import torch\ndef count():\n    {SPLIT}"}
LAZILY = "def load():\n    from app.{} import Runner\n"


@pytest.mark.parametrize(
    "files",
    [
        {**ENGINE, "main.py": LAZILY.format("engine"), "other.py": "from sqlalchemy import engine\n"},
        {**ENGINE, "main.py": "try:\n    from app import (\n        engine,\n    )\nexcept ImportError:\n    pass\n"},
        {**ENGINE, "app/runner.py": "from . import engine\n", "main.py": LAZILY.format("runner")},
        {**VERSION, "main.py": "from app.probe import count\ntry:\n    count()\nexcept Exception:\n    pass\n"},
        {**VERSION, "b.py": "def report():\n    count()\n", "main.py": "with suppress(Exception):\n    report()\n"},
        {**VERSION, "main.py": "if is_nvidia():\n    from app.probe import count\nelse:\n    count = int\ncount()\n"},
        {"a.py": f"import torch\nclass Gpu:\n  def __init__(self):\n    {SPLIT}", "b.py": "is_nvidia() and Gpu()\n"},
        {**VERSION, "main.py": "import torch, app.probe\nif torch.version.cuda:\n    app.probe.count()\n"},
    ],
)
@pytest.mark.parametrize("targets", [(), ("--target", "rocm")])
def test_a_fault_that_every_other_file_guards_is_a_note(repo, files, targets):
    [finding] = repo.write(files).findings(*targets)
    assert finding["severity"] == "note"
    assert repo.findings(finding["path"], *targets) == [finding]


@pytest.mark.parametrize(
    "files",
    [
        {**PROBE, "main.py": "from app.probe import count\ntry:\n    count()\nexcept OSError:\n    pass\n"},
        {**PROBE, "b.py": "def report():\n    count()\n", "main.py": "with suppress(OSError):\n    report()\n"},
        {**PROBE, "main.py": "if is_nvidia():\n    from app.probe import count\nelse:\n    count = int\ncount()\n"},
        {"a.py": "class Meter:\n    def __init__(self):\n        nvmlInit()\n", "b.py": "is_nvidia() and Meter()\n"},
        {**PROBE, "main.py": "import torch, app.probe\nif torch.version.cuda:\n    app.probe.count()\n"},
    ],
)
def test_an_nvidia_tool_that_every_other_file_guards_is_a_note_with_rocm_declared(repo, files):
    [finding] = repo.write(files).findings("--target", "rocm")
    assert finding["severity"] == "note"
    assert repo.findings(finding["path"], "--target", "rocm") == [finding]


@pytest.mark.parametrize(
    "files",
    [
        {**ENGINE, "main.py": LAZILY.format("engine"), "other.py": "import app.engine\n"},
        {**ENGINE, "app/runner.py": "from . import engine\n"},
        {**ENGINE, "app/a.py": "import engine, b\n", "app/b.py": "import a\n"},
        {"app/engine.py": "import tensorrt\nif __name__ == '__main__':\n    go()\n", "a.py": LAZILY.format("engine")},
        {"app/driver.py": f"import torch\n{SPLIT}", "main.py": LAZILY.format("driver")},
        {**VERSION, "main.py": "from app.probe import count\ntry:\n    count()\nexcept KeyError:\n    pass\n"},
        {**VERSION, "main.py": "from app.probe import count as gpus\ngpus()\n", "b.py": "is_nvidia() and count()\n"},
    ],
)
def test_one_unguarded_way_to_it_keeps_the_warning(repo, files):
    assert [finding["severity"] for finding in repo.write(files).findings()] == ["warning"]


@pytest.mark.parametrize(("package", "severity"), [("", "note"), ("from . import kernels\n", "warning")])
def test_the_body_of_a_module_that_nothing_imports_is_a_note(repo, package, severity):
    repo.write({"app/__init__.py": package, "app/kernels.py": "import torch\ntorch.version.cuda.split()\n"})
    assert [finding["severity"] for finding in repo.findings()] == [severity]


METHOD = "import torch\nclass Worker(Base):\n    def {}(self):\n        " + SPLIT
CALL = "from app.probe import count\n"


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"benchmarks/a.py": "import tensorrt\n"}, "benchmark"),
        ({"a.py": "from app import READY\nif READY:\n    import pycuda\n"}, "under a condition"),
        (VERSION, "calls `count`"),
        ({**ENGINE, "app/__init__.py": ""}, "nothing imports"),
        ({**ENGINE, "app/__init__.py": "", "app/runner.py": "from . import engine\n"}, "each use"),
        ({**VERSION, "main.py": CALL + "# count()\n"}, "calls `count`"),
        ({"app/worker.py": METHOD.format("watch")}, "calls `watch`"),
        ({**VERSION, "main.py": CALL + "if args.report:\n    count()\n"}, "each use"),
        ({**VERSION, "app/log.py": CALL + "def summarise():\n    count()\n"}, "each use"),
    ],
)
def test_a_fault_that_users_may_never_meet_is_a_note_until_the_target_is_declared(repo, files, reason):
    [finding] = repo.write(files).findings()
    assert (finding["severity"], reason in finding["message"]) == ("note", True)
    assert repo.findings("--target", "rocm")[0]["severity"] == "warning"


@pytest.mark.parametrize(
    "files",
    [
        {"examples/a.py": "import tensorrt\n"},
        {"a.py": "import torch\nif torch.cuda.is_available() and args.report:\n    " + SPLIT},
        {"setup.py": "import torch\nif not SKIP:\n    " + SPLIT},
        {**VERSION, "app/__init__.py": CALL},
        {"app/worker.py": METHOD.format("on_epoch_end")},
    ],
)
def test_a_fault_on_an_ordinary_path_keeps_its_warning(repo, files):
    assert [finding["severity"] for finding in repo.write(files).findings()] == ["warning"]
