"""The rules of docs/architecture.md."""

import re

from support import ROOT, run

SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text()
    for folder in ("include", "src", "apps/orthant")
    for path in (ROOT / folder).rglob("*.?pp")
}


def files_with(pattern, outside=()):
    return [
        name
        for name, text in SOURCES.items()
        if re.search(pattern, text) and not name.startswith(outside)
    ]


def test_only_its_own_folder_knows_a_method():
    assert files_with(r"\bMethod::(?!name\b)", "src/methods/") == ["include/orthant/options.hpp"]
    for folder in (ROOT / "src/methods").glob("*/"):
        assert files_with(f'#include "methods/{folder.name}/', "src/methods/") == []


def test_libraries_stay_behind_their_doors():
    assert files_with(r"\bhid_t\b|\bH5[A-Z]", "src/io/hdf5/") == []
    assert files_with(r'#include "(?!orthant/|\w+\.hpp")', ("src/",)) == []


def test_a_layer_includes_only_earlier_ones():
    page = (ROOT / "docs/architecture.md").read_text()
    layers = re.findall(r"^\| `(\w+)/` \|", page, re.MULTILINE)
    assert sorted(layers) == sorted(path.name for path in (ROOT / "src").glob("*/"))
    for name, text in SOURCES.items():
        if name.startswith("src/"):
            allowed = layers[: layers.index(name.split("/")[1]) + 1]
            assert set(re.findall(r'#include "(\w+)/', text)) <= set(allowed), name


def test_messages_name_only_options_of_the_table():
    table = SOURCES["src/base/option_table.cpp"]
    for name, text in SOURCES.items():
        if not name.startswith("src/") or name.endswith("option_table.cpp"):
            continue
        code = re.sub(r"//.*", "", text)
        for option in re.findall(r"`([a-z_]+)`", code):
            assert f", {option})" in table, (name, option)
        assert not re.findall(r'"[^"\n]* --[a-z]{2}', code) or name.startswith("src/report/"), name


def test_the_reference_page_is_current():
    assert (ROOT / "docs/options.md").read_text() == run("--reference").stdout
