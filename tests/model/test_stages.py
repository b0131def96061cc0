import pytest

from gpulint.files.tree import Tree
from gpulint.formats.project_reader import ProjectReader
from gpulint.model.images.references import ImageRef
from gpulint.model.images.stages import BuiltStage
from gpulint.model.options import Options
from gpulint.model.packages.installs import Install


@pytest.fixture
def read(repo):
    def crash(path, error):
        raise error

    def read(dockerfile, kind=BuiltStage, **others):
        files = {"Dockerfile": dockerfile, **{name.replace("_", "."): text for name, text in others.items()}}
        tree = Tree(str(repo.write(files).root))
        return ProjectReader(tree, lambda: tree.paths, Options(), crash).whole().all(kind)

    return read


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("FROM a\nENV V one two", "one two"),
        ("FROM a\nENV A=1 \\\n  V='$A b'", "$A b"),
        ('FROM a\nENV A=1\nENV A=2 V="$A"', "1"),
        ("FROM a\nARG A=1 B=2\nENV V=$A${B}\\$A", "12$A"),
        ("FROM a\nARG A=1 B=$A\nENV V=$B", "1"),
        ("ARG A=1\nFROM a\nARG A\nENV V=$A", "1"),
        ("ARG A=1\nARG B=${A}.2\nFROM a\nARG B\nENV V=${B%.*}", "1"),
        ("ARG A=1\nFROM a\nARG A=2\nENV V=$A", "2"),
        ("ARG A=1\nFROM a\nENV V=$A", None),
        ("FROM a\nARG A=1\nFROM b\nENV V=$A", None),
        ("FROM a AS One\nENV A=1\nfrom one\nenv V=$A", "1"),
        ("FROM a\nRUN export A=1\nENV V=$A", None),
        ("FROM a\nARG TARGETARCH\nENV V=${TARGETARCH:-amd64}", None),
        ("FROM ubuntu\nARG A\nENV V=${A:-1}", "1"),
        ("# escape=`\nFROM a\nENV V=C:\\tools", "C:\\tools"),
        ("FROM nvidia/cuda:12.4.1-base-ubuntu22.04\nENV V=$CUDA_VERSION", "12.4.1"),
    ],
)
def test_variables(read, text, value):
    assert read(text)[-1].variables["V"].value == value


def test_only_the_last_stage_and_its_ancestors_ship(read):
    stages = read("FROM a AS base\nFROM base AS build\nFROM base\nCOPY --from=build /a /a")
    assert [stage.ships for stage in stages] == [True, False, True]


def test_target_of_a_caller_ships(read):
    stages = read("FROM a AS dev\nFROM b", compose_yaml="services: {dev: {build: {context: ., target: dev}}}")
    assert {stage.name for stage in stages if stage.ships} == {"dev", "1"}


def test_stage_names_are_not_images(read):
    text = """
        FROM --platform=$BUILDPLATFORM acme/a:1 AS Build
        FROM build
        COPY --from=0 /a /a
        COPY --from=BUILD /a /a
        COPY --from=acme/b:2 /b /b
        RUN --mount=from=build,target=/c --mount=type=bind,from=acme/c:3,target=/d true
        """
    assert [reference.text.chars for reference in read(text, ImageRef)] == ["acme/a:1", "acme/b:2", "acme/c:3"]


@pytest.mark.parametrize(
    "steps",
    [
        "WORKDIR /app\nWORKDIR src\nCOPY requirements.txt .\nRUN pip install -r /app/src/requirements.txt",
        'COPY --chown=app ["requirements.txt", "/r.txt"]\nRUN ["pip", "install", "-r", "/r.txt"]',
        "ARG DIR=/app\nWORKDIR $DIR\nCOPY req*.txt ./\nRUN pip install -r requirements.txt",
        "RUN --mount=type=bind,source=requirements.txt,target=/r.txt pip install -r /r.txt",
        "COPY . /src\nRUN <<EOF\ncd /src\npip install -r requirements.txt\nEOF",
        "COPY . /src\nRUN <<-EOF bash\n\tpip install -r /src/requirements.txt\n\tEOF",
        "COPY . /src\nFROM ubuntu\nCOPY --from=0 /src /app\nRUN pip install -r /app/requirements.txt",
        "COPY . /src\nFROM ubuntu\nRUN --mount=from=0,source=/src,target=/app pip install -r /app/requirements.txt",
    ],
)
def test_file_of_the_project_is_followed_into_the_image(read, steps):
    (install,) = read(f"FROM ubuntu\n{steps}", Install, requirements_txt="torch")
    assert install.environment.is_being_built


def test_base_image_sets_the_working_folder(read):
    text = "FROM pytorch/pytorch\nCOPY . .\nRUN pip install -r /workspace/requirements.txt"
    assert read(text, Install, requirements_txt="torch")[0].environment.is_being_built


def test_bind_mount_lasts_for_one_instruction(read):
    text = "FROM ubuntu\nRUN --mount=target=/src true\nRUN pip install -r /src/requirements.txt"
    assert read(text, Install, requirements_txt="torch")[0].environment.is_host


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ("nvidia/cuda:12.4.1-cudnn-devel-ubuntu22.04", ("nvidia", "12.4.1", "9.1.0.70", None, True)),
        ("nvcr.io/nvidia/cuda:11.8.0-runtime-ubi8", ("nvidia", "11.8.0", None, None, False)),
        ("nvidia/cuda:12.$MINOR-$FLAVOUR-ubuntu22.04", ("nvidia", None, None, None, None)),
        ("pytorch/pytorch:2.5.1-cuda12.1-cudnn9-runtime", ("nvidia", "12.1", "9", None, False)),
        ("nvcr.io/nvidia/pytorch:24.08-py3", ("nvidia", "12.6.0", None, None, True)),
        ("nvcr.io/nvidia/cuda-dl-base:26.06-cuda13.3-devel-ubuntu24.04", ("nvidia", "13.3", None, None, True)),
        ("ghcr.io/nvidia/jax:base", ("nvidia", None, None, None, None)),
        ("tensorflow/tensorflow:2.18.0-gpu", ("nvidia", None, None, None, None)),
        ("tensorflow/tensorflow:2.18.0", (None, None, None, None, None)),
        ("rocm/dev-ubuntu-22.04:6.4.1-complete", ("amd", None, None, "6.4.1", False)),
        ("rocm/pytorch:rocm7.1_ubuntu22.04_py3.10_pytorch_release_2.8.0", ("amd", None, None, "7.1", False)),
        ("acme/app:cuda12.1", ("nvidia", None, None, None, None)),
        ("amd64/ubuntu:22.04", (None, None, None, None, None)),
    ],
)
def test_bases(read, image, expected):
    environment = read(f"FROM {image}")[0].environment
    facts = (environment.vendor, environment.cuda, environment.cudnn, environment.rocm)
    assert (*(fact and fact.value for fact in facts), environment.has_nvcc) == expected


def test_version_in_a_foreign_tag_is_only_assumed(read):
    assert read("FROM acme/app:1.0-rocm6.2")[0].environment.assumed["rocm"][0].value == "6.2"
