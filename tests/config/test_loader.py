"""An invalid config gets one error message, with its location and its fix."""

import pytest

from olslab import OlslabError
from olslab.cli.options import parse_read_settings
from olslab.config.loader import load_config
from olslab.config.schema import load_config_schema
from tests.support.workspace import REPOSITORY

BASE_CONFIG = "analyses:\n  cars:\n    data: cars\n    formula: dist ~ speed\n"


@pytest.mark.parametrize(
    ("text", "fragments"),
    [
        (
            BASE_CONFIG + "    predcit: {speed: 1}",
            ["line 5", "analyses.cars.predcit", "mean 'predict'"],
        ),
        (BASE_CONFIG + "    levels: {bands: 95}", ["line 5", "levels.bands", "0.95 for 95%"]),
        (BASE_CONFIG + "    sample: {n: 5}", ["line 5", "sample", "seed"]),
        (
            BASE_CONFIG + "  cars: {data: cars, formula: y ~ x}",
            ["line 5", "duplicate", "of its own"],
        ),
        (BASE_CONFIG + "  Cars: {data: cars, formula: y ~ x}", ["line 5", "is taken"]),
        (BASE_CONFIG.replace("cars:", "../up:"), ["line 2", "../up", "letters, digits"]),
        (BASE_CONFIG.replace("~ speed", "~ (speed"), ["line 4", "formula"]),
        (BASE_CONFIG.replace("    data", "\tdata"), ["line 3", "Indent with spaces"]),
        (
            BASE_CONFIG.replace("data: cars", "data: results/cars/data.csv"),
            ["line 3", "Move the file"],
        ),
        (BASE_CONFIG.replace("    data: cars\n", ""), ["line 2", "`data` is missing"]),
        (BASE_CONFIG + "    extra_plots: [1]", ["line 5", "expected true or false, but found [1]"]),
        (BASE_CONFIG + "    code: pyhton", ["line 5", "Did you mean 'python'"]),
        (BASE_CONFIG + "    formats: [pdf, pdf]", ["line 5", "repeated"]),
        (BASE_CONFIG + "    sample: {n: 0, seed: 1}", ["line 5", "0 is too small"]),
        (BASE_CONFIG + "templates: mine", ["line 5", "no directory 'mine'"]),
        ("", ["nothing to do"]),
        (BASE_CONFIG + "    sample: {n: 51, seed: 1}", ["only 50 rows"]),
        (BASE_CONFIG + "    sample: {rows: [1, 99]}", ["'99'"]),
        (BASE_CONFIG.replace("speed", "sped"), ["Did you mean 'speed'"]),
        (BASE_CONFIG.replace("data: cars", "data: gone.csv"), ["gone.csv", "no such file"]),
        (BASE_CONFIG + "    predict: {sped: 1}", ["predict.sped", "Did you mean 'speed'"]),
        (BASE_CONFIG + "    compact: dist ~ log(speed)", ["not a smaller model nested"]),
    ],
)
def test_error_message_names_the_cause(workspace, text, fragments):
    workspace.write_file("config.yaml", text)
    with pytest.raises(OlslabError) as error:
        workspace.build_lessons()
    assert [fragment for fragment in fragments if fragment not in str(error.value)] == []


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{k}: &a{k} [{', '.join([f'*a{k - 1}'] * 9)}]\n" for k in range(1, 12)
)
MERGE_BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{k}: &a{k} {{<<: [{', '.join([f'*a{k - 1}'] * 9)}]}}\n" for k in range(1, 12)
)
ALIAS_CHAIN = "a0: &a0 []\n" + "".join(f"a{k}: &a{k} [*a{k - 1}]\n" for k in range(1, 1200))
INVALID_YAML = {
    "impossible date": ("    title: 2027-02-30", "5: '2027-02-30' is not a valid date"),
    "impossible time": ("    title: 2027-02-03 25:00:00", "5: .* not a valid date"),
    "brackets": ("    title: " + "[" * 600 + "]" * 600, "5: the nesting exceeds 100"),
    "long seed": ("    sample: {n: 5, seed: " + "9" * 5000 + "}", "5: .* at most 308 digits"),
    "long hex": ("    null_value: 0x" + "f" * 5000, "5: .* at most 308 digits"),
    "infinity": ("    tol: 1e999", "5: '1e999' is not a finite number"),
    "tag": ("    extra_plots: !!bool maybe", "5: 'maybe' is not valid for its tag"),
    "date key": ("    labels: {2027-01-01: a}", "5: a key cannot be"),
    "mapping key": ("    title: {{ name }}", "5: a key cannot be"),
    "surrogate": ('    title: "\\ud800"', "5: .* not valid text"),
    "escape": ('    title: "\\U99999999"', "5: invalid escape"),
    "control character": ("    title: a\x1b", r"5: .*U\+001B"),
    "no-break space": ("    title:\xa0a\n    code: r", r"6: .*U\+00A0"),
    "row number": ("    read: {header_row: 1" + "0" * 30 + "}", "5, .* too large"),
    "recursive alias": ("    title: &a [*a]", r"5: alias \*a is recursive"),
    "alias bomb": (ALIAS_BOMB, "11: the config exceeds 1,000,000"),
    "merge bomb": (MERGE_BOMB, "11: the config exceeds 1,000,000"),
    "alias chain": (ALIAS_CHAIN, r"\d+: the nesting exceeds 100"),
    "long file": ("#" * 1_000_000, "5: the config exceeds 1,000,000"),
}


@pytest.mark.parametrize(("text", "message"), INVALID_YAML.values(), ids=INVALID_YAML)
def test_invalid_yaml_names_the_file_and_line(tmp_path, text, message):
    (path := tmp_path / "config.yaml").write_text(BASE_CONFIG + text)
    with pytest.raises(OlslabError, match=rf"^config\.yaml, line {message}"):
        load_config(path)


def test_aliases_merges_and_valid_dates_load(tmp_path):
    text = BASE_CONFIG.replace("cars:", "cars: &base") + "  other: {<<: *base, title: 2027-02-28}"
    (path := tmp_path / "config.yaml").write_text(text)
    other = load_config(path)["analyses"]["other"]
    assert (other["formula"], other["title"]) == ("dist ~ speed", "2027-02-28")


def test_strings_are_nfc_except_for_paths(tmp_path):
    text = "analyses: {a: {data: u\u0308.csv, formula: y ~ u\u0308, predict: {u\u0308: [o\u0308]}}}"
    (path := tmp_path / "config.yaml").write_text(text)
    entry = load_config(path)["analyses"]["a"]
    assert (entry["data"], entry["formula"]) == ("u\u0308.csv", "y ~ \xfc")
    assert entry["predict"] == {"\xfc": ["\xf6"]}


def test_read_option_rejects_a_huge_integer():
    with pytest.raises(OlslabError, match=r"--read header_row: .* digits"):
        parse_read_settings(["header_row=" + "9" * 5000])


def test_error_shared_by_two_steps_is_shown_once(workspace):
    workspace.write_file("config.yaml", BASE_CONFIG.replace("speed", "sped"))
    (message,) = (
        line for line in workspace.run_pipeline(fails=True).splitlines() if "Error" in line
    )
    assert message.startswith("Error in cars, step ") and "Did you mean 'speed'" in message


def test_non_utf8_config_is_rejected(workspace):
    (workspace.path / "config.yaml").write_text(BASE_CONFIG, encoding="utf-16")
    assert "not UTF-8" in workspace.run_pipeline(fails=True)


def test_plain_snakemake_reports_the_error(workspace):
    workspace.write_file("config.yaml", BASE_CONFIG + "    sample: {n: 51, seed: 1}")
    output = workspace.run_program("snakemake", "-s", REPOSITORY / "Snakefile", fails=True)
    assert "only 50 rows" in output


@pytest.mark.parametrize("path", sorted((REPOSITORY / "workflow/examples").glob("*.yaml")))
def test_examples_are_valid(path):
    assert any(map(load_config(path).get, ("analyses", "classes")))


def test_every_key_is_documented():
    docs = "".join(page.read_text(encoding="utf-8") for page in (REPOSITORY / "docs").rglob("*.md"))
    blocks = [load_config_schema(), *load_config_schema()["$defs"].values()]
    keys = {key for block in blocks for key in block.get("properties", [])}
    assert {key for key in keys if f"`{key}`" not in docs} == set()
