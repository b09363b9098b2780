"""Assignment, invalidation and file access in `RSession`. The expected values are R's."""

import pytest

from olslab.errors import OlslabError
from olslab.interpreter.file_access import DataLoader
from olslab.interpreter.objects import UnknownValueError, coerce_to_strings, flatten_to_numeric
from olslab.interpreter.session import RSession
from olslab.r.syntax.statements import parse_statements


def run_script(script, directory=None):
    session = RSession(DataLoader(directory), {})
    for line_number, statement in enumerate(parse_statements(script), start=1):
        session.execute_statement(statement, line_number)
    return session


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("x <- 1:3; x[5] <- 9", ["1", "2", "3", "NA", "9"]),
        ("y <- 1:2; x <- y; y[1] <- 0", ["1", "2"]),
        ("x <- factor(c('a', 'b')); levels(x)[2] <- 'z'", ["a", "z"]),
        ("x <- diag(2); x[, 2] <- 7", ["1", "0", "7", "7"]),
        ("d <- cars; d[d$speed == 4, 'dist'] <- 0; x <- d$dist[1:3]", ["0", "0", "4"]),
        ("l <- list(a = 1, b = 2); l$a <- NULL; l$c <- 3; x <- names(l)", ["b", "c"]),
        ("attach(cars); x <- speed[1]", ["4"]),
        ("x <- with(cars, max(dist))", ["120"]),
    ],
)
def test_assignment_matches_r(script, expected):
    assert coerce_to_strings(run_script(script).look_up_variable("x")) == expected


def test_random_stream_matches_r():
    session = run_script("set.seed(7); x <- c(sample(10, 3), runif(1), rnorm(1, 5, 2))")
    actual = flatten_to_numeric(session.look_up_variable("x")).tolist()
    assert actual == pytest.approx([10, 3, 7, 0.0697486787103, 3.61141497913], rel=1e-10)


@pytest.mark.parametrize(
    "script",
    [
        "x <- 1; for (i in 1:3) { x <- x + i; if (i == 2) unsupported() }",
        "y <- unsupported(); x <- y + 1",
        "x <- 1; f <- function() { unsupported(); x <<- 2 }; f()",
        "x <- 1; l <- list(f = function() x <<- 2); unsupported(l)",
        "x <- 1; `%p%` <- function(a, b) x <<- b; unsupported() %p% 2",
        "m <- function() { n <- 0; function() n <<- n + 1 }; f <- m(); unsupported(f); x <- f()",
        "set.seed(1); sapply(unsupported, rnorm); x <- runif(1)",
        "set.seed(1); for (i in 1:2) hist(rnorm(5)); x <- runif(1)",
        "g <- function(y, f) lm(f); y <- 1:3; x <- g(3:1, y ~ 1); x <- x",
        "x <- 1; source('other.R')",
        "set.seed(1); rcauchy(1); x <- runif(1)",
    ],
)
def test_unsupported_code_invalidates_dependent_variable(script):
    with pytest.raises(UnknownValueError):
        run_script(script).look_up_variable("x")


def test_unsupported_column_assignment_invalidates_only_that_column():
    frame = run_script("d <- cars; d$dist <- unsupported()").look_up_variable("d")
    assert frame.get_column("speed").sum() == 770
    with pytest.raises(UnknownValueError, match="line 2"):
        frame.get_column("dist")


def test_read_csv_applies_r_options(tmp_path):
    (tmp_path / "a.csv").write_text("id;body mass\nu;1,5\nv;\n")
    frame = run_script("d <- read.csv2('a.csv', row.names = 1)", tmp_path).look_up_variable("d")
    assert frame.names == ["body.mass"]
    assert frame.table.index.tolist() == ["u", "v"]
    assert coerce_to_strings(frame.get_column("body.mass")) == ["1.5", "NA"]


def test_file_outside_the_directory_is_not_read(tmp_path):
    (tmp_path / "a.csv").write_text("x\n1\n")
    (directory := tmp_path / "documents").mkdir()
    with pytest.raises(OlslabError, match="not beside the document"):
        run_script("d <- read.csv('../a.csv')", directory).look_up_variable("d")
