import pytest

from gpulint.files.tree import Tree
from gpulint.formats.project_reader import ProjectReader
from gpulint.model import guard as g
from gpulint.model.cmake.commands import CMakeBuild, CMakeCommand, variable_atom
from gpulint.model.notices import UnreadableFile
from gpulint.model.options import Options
from gpulint.model.things import Setting

A, B, C = map(variable_atom, "ABC")
ARCH = "CMAKE_CUDA_ARCHITECTURES"


def read(repo, text, files=()):
    start = "cmake_minimum_required(VERSION 3.24) # CUDA\nproject(demo CXX)\n"
    tree = Tree(str(repo.write({"CMakeLists.txt": start + text, **dict(files)}).root))

    def crash(path, error):
        raise error

    return ProjectReader(tree, lambda: tree.paths, Options(), crash).whole()


def probes(repo, text, files=()):
    return [command for command in read(repo, text, files).all(CMakeCommand) if command.name == "probe"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("if(A OR B AND C)\nprobe()\nendif()", g.all_of(g.any_of(A, B), C)),
        ("if(A OR (B AND NOT C))\nprobe()\nendif()", g.any_of(A, g.all_of(B, g.negate(C)))),
        ("if(A)\nelseif(${B})\nelse()\nprobe()\nendif()", g.negate(g.any_of(A, B))),
        ("if(NOT A)\nreturn()\nendif()\nprobe()", A),
        ("function(f)\nif(A)\nreturn()\nendif()\nendfunction()\nF()\nprobe()", True),
        ("macro(m)\nif(A)\nreturn()\nendif()\nendmacro()\nm()\nprobe()", g.negate(A)),
        ("function(f)\nprobe()\nendfunction()\nif(B)\nf()\nendif()", B),
        ("foreach(x 1)\nif(A)\ncontinue()\nendif()\nprobe()\nendforeach()", g.negate(A)),
        ("foreach(x 1)\nif(A)\nbreak()\nendif()\nendforeach()\nprobe()", True),
        ("set(X OFF)\nif(A)\nset(X ON)\nendif()\nif(X)\nprobe()\nendif()", A),
        ("option(A a ON)\nset(X ${A})\nif(X)\nprobe()\nendif()", A),
        ('cmake_dependent_option(A a ON "B;NOT C" OFF)\nif(A)\nprobe()\nendif()', g.all_of(A, B, g.negate(C))),
        ('if("cuda" STREQUAL "${A}")\nprobe()\nendif()', variable_atom("A==cuda")),
        ("set(X ${UNSEEN}x)\nif(DEFINED X)\nprobe()\nendif()", True),
    ],
)
def test_guard(repo, text, expected):
    (probe,) = probes(repo, text)
    assert g.implies(probe.guard, expected)
    assert g.implies(expected, probe.guard)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('set(a x y)\nprobe(${a} "${a}" [[${a}]])', ["x", "y", "x;y", "${a}"]),
        ("set(n b)\nset(a_b z)\nprobe(<${a_${n}}>)", ["<z>"]),
        ("set(a x)\nlist(APPEND a y)\nlist(PREPEND a w)\nstring(APPEND a !)\nprobe(${a})", ["w", "x", "y!"]),
        ("set(a x)\nfunction(f)\nset(a y)\nendfunction()\nf()\nprobe(${a})", ["x"]),
        ("function(f out)\nset(${out} ${ARGV1} PARENT_SCOPE)\nendfunction()\nf(a y)\nprobe(${a})", ["y"]),
        ("set(a x)\nmacro(m a)\nendmacro()\nm(y)\nprobe(${a})", ["x"]),
        ("set(a x)\nif(A)\nset(a y)\nendif()\nprobe(${a})", ["…"]),
        ("function(f)\nif(A)\nreturn()\nendif()\nset(a y PARENT_SCOPE)\nendfunction()\nf()\nprobe(${a})", ["…"]),
        ('if(A)\nset(a x CACHE STRING "")\nelse()\nset(a y CACHE STRING "")\nendif()\nprobe(${a})', ["…"]),
    ],
)
def test_values(repo, text, words):
    (probe,) = probes(repo, text)
    assert list(map(str, probe.arguments)) == words


def test_guards_and_policies_go_down_but_not_up(repo):
    files = {
        "sub/CMakeLists.txt": "cmake_policy(VERSION 3.28)\nif(B)\ninclude(${CMAKE_CURRENT_LIST_DIR}/x.cmake)\nendif()",
        "sub/x.cmake": "probe()",
    }
    inner, outer = probes(repo, "if(A)\nadd_subdirectory(sub)\nendif()\nprobe()", files)
    assert (inner.guard, inner.has_new("CMP0146"), inner.folder) == (g.all_of(A, B), True, "sub")
    assert (outer.guard, outer.has_new("CMP0146")) == (True, False)


def test_cycles_and_fanning_calls_end(repo):
    files = {"a.cmake": "include(b.cmake)\nprobe()", "b.cmake": "include(a.cmake)\nadd_subdirectory(.)"}
    calls = "".join(f"function(f{n})\n" + f"f{n + 1}()\n" * 9 + "f0()\nendfunction()\n" for n in range(30))
    assert len(probes(repo, calls + "f0()\ninclude(a.cmake)", files)) == 1


def test_template_is_not_read_as_cmake(repo):
    project = read(repo, "", {"config.cmake": "/* settings */\n#cmakedefine HAVE_CUDA\n"})
    assert project.all(UnreadableFile) == []


@pytest.mark.parametrize(
    ("text", "flags", "values"),
    [
        (f"set({ARCH} 70)", "", ["70"]),
        (f"set({ARCH} 70)", f"-D{ARCH}=90", ["70"]),
        (f'set({ARCH} 70 CACHE STRING "")', "", ["70"]),
        (f'set({ARCH} 70 CACHE STRING "")', f"-D{ARCH}:STRING=90", []),
        (f'set({ARCH} 70 CACHE STRING "")', "--preset gpu", []),
        (f'enable_language(CUDA)\nset({ARCH} 70 CACHE STRING "")', "", []),
        (f"if(NOT DEFINED {ARCH})\nset({ARCH} 70)\nendif()", "", ["70"]),
        (f'if("${{{ARCH}}}" STREQUAL "")\nset({ARCH} 70)\nendif()', "", ["70"]),
        (f"if(NOT DEFINED {ARCH} AND NOT DEFINED ENV{{CUDAARCHS}})\nset({ARCH} 70)\nendif()", "", ["70"]),
        (f"if(NOT DEFINED {ARCH})\nset({ARCH} 70)\nendif()", f"-D {ARCH}=$(probe)", []),
        (f"if(NOT {ARCH})\nset({ARCH} 70)\nendif()", f"-D{ARCH}=90", []),
        (f"set({ARCH} 70 80)\nif(A)\nlist(REMOVE_ITEM {ARCH} ${{OLD}})\nendif()", "", []),
        (f"set({ARCH} 70 80)\nlist(FILTER {ARCH} EXCLUDE REGEX 7)", "", []),
        (f"set({ARCH} 70)\nset({ARCH} 80)", "", ["80"]),
        (f"set({ARCH} 70)\nif(A)\nset({ARCH} 80)\nendif()", "", []),
        (f"set({ARCH} 70)\nadd_library(k k.cu)\nset({ARCH} 80)", "", ["70", "80"]),
        (f"set({ARCH} 70)\nlist(APPEND {ARCH} 80)\nlist(SORT {ARCH})", "", ["70", "…;80"]),
        (f"if(A)\nreturn()\nendif()\nset({ARCH} 70)", "", []),
        (f"option(OLD old OFF)\nif(OLD)\nset({ARCH} 70)\nendif()", "-DOLD=ON", ["70"]),
        (f"option(OLD old OFF)\nif(OLD)\nset({ARCH} 70)\nendif()", "", []),
    ],
)
def test_settings_that_an_image_surely_builds_with(repo, text, flags, values):
    image = f"FROM nvidia/cuda:13.0.0-devel-ubuntu24.04\nCOPY . /src\nRUN cmake -S /src -B /build {flags}\n"
    settings = read(repo, text, {"Dockerfile": image}).all(Setting)
    assert [
        str(s.text) for s in settings if (s.origin, s.name) == ("cmake", ARCH) and s.environment and s.environment.cuda
    ] == values


def test_a_limit_that_cuts_a_tree_short_is_named(repo):
    files = {f"{n}.cmake": f"include({n + 1}.cmake)" for n in range(30)}
    (note,) = read(repo, "include(0.cmake)", files).all(UnreadableFile)
    assert "deeper than the limit of 20" in note.cause


def test_calls_that_differ_in_nothing_that_is_read_share_a_run(repo):
    calls = "".join(f"RUN cmake -S /src -B /build -DUNREAD={n} -DA={n % 2}\n" for n in range(12))
    image = f"FROM nvidia/cuda:13.0.0-devel-ubuntu24.04\nCOPY . /src\n{calls}"
    builds = read(repo, "if(A)\nprobe()\nendif()", {"Dockerfile": image}).all(CMakeBuild)
    assert [len(build.named("probe")) for build in builds] == [0, 1] * 6
    assert len({id(build.commands) for build in builds}) == 2


def test_presets_that_are_no_json_get_a_note(repo):
    (note,) = read(repo, "", {"CMakePresets.json": '{"version": 3, "cuda": }'}).all(UnreadableFile)
    assert (note.path, note.cause) == ("CMakePresets.json", "it is not valid JSON: Expecting value")
