"""Output of earlier package versions, loops that are skipped, and text that is no result."""

import pytest

import olslab
from olslab.r.output.printout import PrintedNumber
from olslab.verify.compare import verify_text
from olslab.verify.documents import parse_document
from olslab.verify.liveness import find_unused_loops
from olslab.verify.matching.digits import NumberComparison
from tests.verify.test_documents import DOCUMENTS

MEAN_TRANSCRIPT = "> mean(cars$dist)\n[1] 42.98\n"


def get_verdicts(text, **options):
    return [output.verdict for output in verify_text(text, **options).outputs]


def extract_statements(name, first_code, next_code):
    """Return the part of a recorded transcript from `first_code` up to `next_code`."""
    text = (DOCUMENTS / f"{name}.Rout").read_text(encoding="utf-8")
    return text[text.index(f"> {first_code}") : text.index(f"> {next_code}")]


def test_moved_star_in_a_table_of_subsets_differs():
    text = extract_statements("selection", "best <-", "summary(best)$bic")
    row = '2  ( 1 ) "*" " "'
    assert row in text
    assert get_verdicts(text) == ["agrees"]
    assert get_verdicts(text.replace(row, '2  ( 1 ) " " "*"')) == ["differs"]


def test_forged_size_of_a_list_element_differs():
    text = extract_statements("nested", "nested <-", "fits <-")
    assert get_verdicts(text.replace("[11 × 10]", "[12 × 10]")) == ["differs"]


def test_labels_of_tune_before_version_2():
    text = extract_statements("tidymodels", "set.seed(3)", "show_best")
    for number in "123":
        text = text.replace(f"pre{number}_mod0_post0", f"Preprocessor{number}_Model1")
    assert get_verdicts(text) == ["agrees"]
    assert get_verdicts(text.replace("0.890", "0.891")) == ["differs"]


@pytest.mark.parametrize(
    ("code", "expected_reason"),
    [
        ("x <- fit(linear_reg(penalty = 1), dist ~ speed, cars)", "penalized"),
        ("x <- set_engine(linear_reg(), 'stan')", "'stan'"),
        ("x <- gt(cars); x <- runif(1)", "gt()"),
        (
            "x <- fit_resamples(linear_reg(), dist ~ speed, vfold_cv(cars, 2)); x <- runif(1)",
            "tune",
        ),
        ("x <- furrr::future_map_dbl(1, ~ runif(1))", "furrr"),
        ("x <- step_pca(recipe(dist ~ speed, cars), speed)", "step_pca()"),
    ],
)
def test_only_dependents_of_an_uncertain_call_are_unchecked(code, expected_reason):
    text = f"> set.seed(1)\n> {code}\n> x\n[1] 0.5\n{MEAN_TRANSCRIPT}"
    dependent, independent = verify_text(text).outputs
    assert dependent.verdict == "unchecked" and expected_reason in dependent.reason
    assert independent.verdict == "agrees"


def test_times_and_versions_are_not_outputs():
    text = '> Sys.time()\n[1] "2022-09-19 10:32:34 AST"\n> toc()\n2.36 sec elapsed\n'
    text += "> sessionInfo()\nR version 4.4.1 (2024-06-14)\n[1] stats_4.4.1\n"
    verdict = verify_text(text + MEAN_TRANSCRIPT)
    assert verdict.headline == "PASSED: 1 agrees, 0 differ, 0 unchecked."
    assert verdict.skipped_lines == (2, 4, 6, 7)
    timed = "> system.time(x <- 2)\n user system elapsed\n 0.1 0.0 0.1\n> x\n[1] 2\n"
    assert get_verdicts(timed) == ["agrees"]


@pytest.mark.parametrize(
    ("later_code", "expected_count"),
    [("plot(x)", 1), ("x <- 1; cars$dist[1] <- 2 * x", 1), ("cars$dist[1] <- x", 0)],
)
def test_loop_is_unused_unless_an_output_depends_on_it(later_code, expected_count):
    text = f"> for (i in 1:2) x <- i\n> {later_code}\n{MEAN_TRANSCRIPT}"
    assert len(find_unused_loops(parse_document(text))) == expected_count
    assert get_verdicts(text) == ["agrees"]


def test_skipped_loop_is_run_if_an_output_needs_it_after_all():
    text = "> for (i in 1:3) total <- 2 * i\n> get('total')\n[1] 6\n"
    assert find_unused_loops(parse_document(text))
    assert get_verdicts(text) == ["agrees"]


def test_package_table_that_is_given_may_be_changed_as_it_is_loaded():
    text = "> Auto <- subset(ISLR::Auto, select = -speed)\n> dim(Auto)\n[1] 50  1\n"
    assert get_verdicts(text, data={"Auto": olslab.dataset("cars")}) == ["agrees"]


def test_copy_of_a_url_beside_the_document_is_read(tmp_path):
    text = "> sum(read.table('https://example.org/a/x.data?raw=1', quote = '\"')$V2)\n[1] 6\n"
    (output,) = verify_text(text, directory=tmp_path).outputs
    assert output.verdict == "unchecked" and "save 'x.data'" in output.reason
    (tmp_path / "x.data").write_text("1 2\n3 4\n")
    assert get_verdicts(text, directory=tmp_path) == ["agrees"]


def test_row_names_of_a_file_whose_header_is_one_short(tmp_path):
    (tmp_path / "d.csv").write_text("x,y\na,1,2\nb,3,4\n")
    text = "> read.csv('d.csv', row.names = 1)\n  x y\na 1 2\nb 3 4\n"
    assert get_verdicts(text, directory=tmp_path) == ["agrees"]


def test_assignment_with_equals_sign_after_an_empty_index():
    text = "> m = diag(2)\n> m[1,] = c(3, 4)\n> sum(m)\n[1] 8\n"
    assert get_verdicts(text) == ["agrees"]


def test_chunk_without_its_output_may_not_have_run():
    chunk = "```r\nd <- d[-1, ]\nsummary(d)\n```\n\nText.\n\n"
    text = f"```r\nd <- cars\n```\n\nText.\n\n{chunk}```r\nnrow(d)\n```\n\n```\n## [1] 50\n```\n"
    for printed, expected, note_count in [("50", "agrees", 1), ("49", "agrees", 0)]:
        verdict = verify_text(text.replace("50", printed), suffix=".md")
        assert (verdict.outputs[0].verdict, len(verdict.notes)) == (expected, note_count)
    assert get_verdicts(text.replace("50", "48"), suffix=".md") == ["differs"]


def test_strata_of_computed_numbers_give_no_tolerance():
    text = extract_statements("selection", "set.seed(2)", "caret::createDataPartition(iris$Sp")
    text = text.replace("(iris$Sepal.Length,", "(sqrt(iris$Sepal.Length),")
    assert get_verdicts(text) == ["agrees", "agrees"]
    assert get_verdicts(text.replace("5.844828", "5.844928")) == ["agrees", "differs"]


@pytest.mark.parametrize(
    ("printed", "is_inconclusive"), [("2.14", True), ("2.13", False), ("2.16", False)]
)
def test_tie_in_a_second_rounding_is_inconclusive(printed, is_inconclusive):
    comparison = NumberComparison("3Q", printed, PrintedNumber(2.145252, decimals=3), 1)
    assert not comparison.agrees
    assert bool(comparison.unreliable_reason) == is_inconclusive
