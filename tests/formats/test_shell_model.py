import shutil
import subprocess

import pytest

from gpulint.files.tree import Tree
from gpulint.formats.project_reader import ProjectReader
from gpulint.model.images.stages import BuildCall, BuiltStage
from gpulint.model.notices import UnreadableFile
from gpulint.model.options import Options
from gpulint.model.things import Command


def read(repo, files):
    def crash(path, error):
        raise error

    tree = Tree(str(repo.write(files).root))
    return ProjectReader(tree, lambda: sorted(files), Options(reads_everything=True), crash).whole()


def shown(repo, script):
    """The commands named `show`."""
    project = read(repo, {"a.sh": script + "\n"})
    assert not project.all(UnreadableFile)
    return [command for command in project.all(Command) if command.program == "show"]


# Each script runs `show` once, with these arguments.
KNOWN = [
    ("""show a"b c"'d $e' f\\ g ''""", ["ab cd $e", "f g", ""]),
    ('A="x  y"; show $A "$A" ${A}z', ["x", "y", "x  y", "x", "yz"]),
    ('A=; show $A "$A" ${A:-d} ${A-d} ${B:-"p q"}', ["", "d", "p q"]),
    ("V=12.4.1; show ${V%.*} ${V%%.*} ${V#*.} ${V//./-} ${V:0:2}", ["12.4", "12", "4.1", "12-4-1", "12"]),
    ("V=12.4.1; show cu$(echo $V | cut -d. -f1,2 | tr -d .)", ["cu124"]),
    ("show $'a\\'b'", ["a'b"]),
    ('A=(a "b c"); A+=(d); show "${A[@]}"', ["a", "b c", "d"]),
    ("show cuda-{nvcc,cudart}-12 lib{,-dev} '{a,b}'", ["cuda-nvcc-12", "cuda-cudart-12", "lib", "lib-dev", "{a,b}"]),
    ("A=1; (A=2); show $A", ["1"]),
    ("A=1; f() { local A=2; B=$A; }; f; show $A $B", ["1", "2"]),
    ('f() { shift; show "$@" $A; }; A=3 f 1 2', ["2", "3"]),
    ("A=b; case $A in a) show 1;; b|c) show 2;; *) show 3;; esac", ["2"]),
    ("A=12; if [ $A -lt 12 ]; then show 1; elif [[ $A == 1* ]]; then show 2; else show 3; fi", ["2"]),
    ("false && show 1; true || show 2; show 3", ["3"]),
    ("for A in 1 2; do B=$A; done; show $B", ["2"]),
    ("show a >/dev/stdout b 2>&1 c", ["a", "b", "c"]),
    ("export A=1; bash -o errexit -c 'show $A $1' name 2", ["1", "2"]),
    ("export A=1; bash <<EOF\nshow $A \\$A\nEOF", ["1", "1"]),
    ("show a\\\nb \\\n c", ["ab", "c"]),
]


@pytest.mark.parametrize(("script", "arguments"), KNOWN)
def test_arguments(repo, script, arguments):
    assert [command.words for command in shown(repo, script)] == [arguments]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(("script", "arguments"), KNOWN)
def test_bash_agrees(script, arguments):
    show = "unset A B; show() { printf '%s\\n' \"$@\"; }; export -f show\n"
    assert (
        subprocess.run(["bash", "-c", show + script], capture_output=True, text=True).stdout.splitlines() == arguments
    )


@pytest.mark.parametrize(
    "script",
    [
        "show $UNSET",
        "A=1; [ -e x ] && A=2; show $A",
        "A=1; read A; show $A",
        "A=1; ((A++)); show $A",
        "A=1; let A+=1; show $A",
        "A=1; printf -v A %s 2; show $A",
        "A=1; while more; do show $A; ((A++)); done",
        "A=1; for ((A=0; A<3; A++)); do show $A; done",
        "A=1; f() { local A; show $A; }; f",
        "B=x; case $B in [^a]) A=1;; *) A=2;; esac; show $A",
    ],
)
def test_value_is_unknown(repo, script):
    assert [command.arguments[0].is_known for command in shown(repo, script)] == [False]


@pytest.mark.parametrize(
    ("script", "may_fail"),
    [
        ("show && next", False),
        ("first || show", False),
        ("show || { echo no; exit 1; }", False),
        ("sudo -E env A=1 timeout 5 show", False),
        ("show && next || true", True),
        ("if show; then :; fi", True),
        ("! show", True),
        ("show | tee log", True),
        ("f() { show; }; f || true", True),
    ],
)
def test_may_fail(repo, script, may_fail):
    assert [command.may_fail for command in shown(repo, script)] == [may_fail]


@pytest.mark.parametrize(
    "line",
    [
        'cat 0<> "$FIFO" > "$LOG"',
        "for ((j=0;j<tasks[i];j++)); do :; done",
        "for name do echo $name; done",
        "cat <<EOF &\ntext\nEOF",
        "for name in ; do :; done",
        "if ! python - <<'PY'; then\nshow(1)\nPY\n  echo failed\nfi",
        'case $CARD in\n  *"A 1"*"8.0"*) ;;\nesac',
        'case $LINES in\n  *"\n"with_$word"\n"*) ;;\nesac',
        'if true; then\n  TOP="$(pwd)" 2>/dev/null || TOP=.\nfi',
        "logo() {\ncat <<'END'\n/_/\\_\\\nEND\n}",
    ],
)
def test_valid_shell_that_the_grammar_refuses(repo, line):
    assert len(shown(repo, f"# cuda\n{line}\nshow")) == 1


def test_sourced_script_shares_variables_and_a_run_one_does_not(repo):
    files = {"a.sh": "A=0; B=0\n. ./lib.sh 1\nbash child.sh\nshow $A $B\n", "lib.sh": "A=$1\n", "child.sh": "B=2\n"}
    assert [c.words for c in read(repo, files).all(Command) if c.program == "show"] == [["1", "0"]]


def test_docker_build_line(repo):
    script = "V=12.4.1\nsudo docker buildx build --pull -t a --build-arg V=$V --target=dev -f d/Dockerfile .\n"
    (call,) = read(repo, {"a.sh": script, "d/Dockerfile": "FROM ubuntu AS dev\n"}).all(BuildCall)
    assert (call.dockerfile, call.target, call.arguments["V"].chars) == ("d/Dockerfile", "dev", "12.4.1")


@pytest.mark.parametrize(
    ("line", "is_known"), [("mkdir /a && git clone x", True), ("curl x | sh", False), ("./x", False)]
)
def test_unknown_program_makes_the_image_unknown(repo, line, is_known):
    project = read(repo, {"Dockerfile": f"FROM nvidia/cuda:12.4.1-devel-ubuntu22.04\nRUN {line}\n"})
    assert project.all(BuiltStage)[0].environment.is_system_known == is_known


RUNAWAY = {
    "doubling": "A=x\n" + "A=$A$A\n" * 60,
    "wide": "A=x\n" + "A=$A$A\n" * 16 + "B=" + "$A" * 5000,
    "reused": "A=x\n" + "A=$A$A\n" * 16 + "echo $A\n" * 5000,
    "arguments": "".join(f"f{n}() {{ f{n + 1} {'$@ ' * 9}; }}\n" for n in range(19)) + "f0 x",
    "subshells": "( " * 3000 + "a" + " )" * 3000,
    "substitutions": "echo " + "$(echo " * 2000 + ")" * 2000,
    "defaults": "echo " + "${A:-" * 2000 + "}" * 2000,
    "branches": "if a; then " * 2000 + "b" + "; fi" * 2000,
}


@pytest.mark.parametrize("name", RUNAWAY)
def test_runaway_script_is_noted(repo, name):
    (note,) = repo.write({"a.sh": f"# cuda\n{RUNAWAY[name]}\n"}).findings(rule="unreadable-file")
    assert "limit" in note["message"]


def test_a_script_may_end_in_a_backslash(repo):
    repo.write({"a.sh": "pip install \\\n  nvidia-cudnn-cu12 \\"})
    assert [finding["rule"] for finding in repo.findings()] == ["cudnn-unpinned"]
