"""Each rule's own cases."""

import pytest

from gpulint.formats.registry import PYTHON_KINDS, kind_of
from rule_cases import RULE_CASES


def offered(finding):
    return "none" if finding["fix"] is None else "safe" if finding["fix"]["safe"] else "unsafe"


@pytest.mark.parametrize("case", RULE_CASES, ids=lambda case: f"{case.rule}/{case.name}")
def test_rule_case(repo, case):
    before = {path: text.encode() for path, text in case.files.items()}
    repo.write(before)
    if case.directives["tracked"]:
        repo.track()
    arguments = case.words("args")
    everything = repo.findings(*arguments)
    findings = [finding for finding in everything if finding["rule"] == case.rule]

    places = [(finding["path"], finding["line"], finding["severity"]) for finding in findings]
    assert sorted(places) == sorted(mark for mark in case.marks if mark[2] != "related")
    related = {(place["path"], place["line"], "related") for finding in findings for place in finding["related"]}
    assert {mark for mark in case.marks if mark[2] == "related"} <= related
    said = " ".join(f"{finding['message']} {finding['help']}" for finding in findings)
    assert [text for text in case.directives["says"] if text not in said] == [], said
    assert [text for text in case.directives["never-says"] if text in said] == []
    if beside := set(case.words("beside")):
        assert {finding["rule"] for finding in everything} - {case.rule} == beside - {"nothing"}
    if offers := case.words("offers"):
        assert list(map(offered, findings)) == offers

    if kind := case.words("fix"):
        selection = [] if case.directives["fixes-all"] or "--select" in arguments else ["--select", case.rule]
        after = repo.fix(*arguments, *selection, unsafe=kind == ["unsafe"]).snapshot()
        kept = {path: text for path, text in case.files.items() if path not in case.directives["removes"]}
        assert {path: data.decode() for path, data in after.items()} == kept | case.fixed_files


ACROSS_FILES = [case for case in RULE_CASES if len({path for path, _, _ in case.marks}) > 1]


@pytest.mark.parametrize("case", ACROSS_FILES, ids=lambda case: f"{case.rule}/{case.name}")
def test_a_hook_on_a_build_file_gives_the_findings_that_name_it(repo, case):
    repo.write({path: text.encode() for path, text in case.files.items()})
    arguments = case.words("args")
    everything = repo.findings(*arguments, rule=case.rule)
    for path in (path for path in case.files if kind_of(path) not in (None, *PYTHON_KINDS)):
        naming = [one for one in everything if path in [place["path"] for place in (one, *one["related"])]]
        if naming:
            assert repo.findings(path, *arguments, rule=case.rule) == naming
