import json

import pytest

from gpulint.files.tree import Tree
from gpulint.formats.project_reader import ProjectReader
from gpulint.model.guard import can_run
from gpulint.model.options import Options
from gpulint.model.python import usage
from gpulint.model.python.setup_script import setup_call
from gpulint.model.text import Text

LOADER = "from torch.utils.data import DataLoader\n"


@pytest.fixture
def project_of(repo):
    def project_of(files):
        tree = Tree(str(repo.write(files).root))
        return ProjectReader(tree, lambda: tree.paths, Options(), None).whole()

    return project_of


def written(project, uses):
    return [project.tree.source(use.span.path).text[use.span.start : use.span.end] for use in uses]


def test_imports_are_found_in_files_notebooks_and_commands(project_of):
    project = project_of(
        {
            "a.py": "from cupy.linalg import norm\nimport cupyx\n",
            "b.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": ["import cupy as cp"]}]}),
            "optional.py": "try:\n    import cupy\nexcept ImportError:\n    pass\n",
            "prose.py": '"""import cupy"""\n# import cupy\n',
            "Dockerfile": 'FROM python:3.12\nRUN python3 -c "import cupy; cupy.zeros(1)"\n',
        }
    )
    uses = list(usage.imports(project, "cupy"))
    assert written(project, uses) == ["from cupy.linalg import norm", "import cupy as cp", "import cupy"]
    assert [use.command is not None for use in uses] == [False, False, True]
    assert len(list(usage.imports(project, "cupy", within=lambda path: path == "a.py"))) == 1
    assert not list(usage.imports(project, "cupy", code=[Text.written("import numpy", "Dockerfile", 0)]))


@pytest.mark.parametrize(
    ("code", "insists"),
    [
        ("model.cuda()", [True]),
        ("WhisperModel('small', device='cuda')", [True]),
        ("Session(path, providers=['CUDAExecutionProvider'])", [True]),
        ("import torch\ndevice = torch.device('cuda' if torch.cuda.is_available() else 'cpu')", [False]),
        ("print('cuda', 'CUDAExecutionProvider' in providers)", []),
    ],
)
def test_a_request_for_the_gpu_tells_whether_it_insists(project_of, code, insists):
    assert [can_run(use.guard, "cpu") for use in usage.gpu_requests(project_of({"a.py": code}))] == insists


@pytest.mark.parametrize(
    ("question", "code", "count"),
    [
        (usage.compilations, "import torch\nfast = torch.compile(model)", 1),
        (usage.compilations, "from triton import jit\n@jit\ndef kernel(): pass", 1),
        (usage.compilations, "import re, torch\nre.compile(x)\ntorch.compile(model, backend='eager')", 0),
        (usage.loader_workers, LOADER + "DataLoader(data, num_workers=4)", 1),
        (usage.loader_workers, LOADER + "def f(n=2): DataLoader(data, num_workers=n)", 1),
        (usage.loader_workers, LOADER + "p.add_argument('--jobs', default=8)\nDataLoader(d, num_workers=args.jobs)", 1),
        (usage.loader_workers, LOADER + "DataLoader(data, num_workers=0)\nDataLoader(data, num_workers=n)", 0),
    ],
)
def test_compilations_and_loader_workers(project_of, question, code, count):
    assert len(list(question(project_of({"a.py": code})))) == count


def test_the_arguments_of_setup_are_followed(read):
    call = setup_call(
        read("""
        import setuptools
        PIN = "2.6.0"
        needs = [f"torch=={PIN}", "numpy" + ">=1"]
        if wanted:
            needs.append("triton")
        extras = {"a": ["x"]}
        extras["b"] = read_lines()
        if __name__ == "__main__":
            setuptools.setup(python_requires=">=3.9", install_requires=needs, extras_require=extras)
        """)
    )
    needs = call.strings("install_requires")
    assert [list(map(str, texts)) for texts in needs] == [["torch==2.6.0", "numpy>=1"], ["triton"]]
    assert (str(call.text("python_requires")), call.keys("extras_require")) == (">=3.9", ["a", "b"])
    assert [call.strings("extras_require", key).is_whole for key in "ab"] == [True, False]
