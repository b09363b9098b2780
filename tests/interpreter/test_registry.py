"""Dispatch on package, name and R class."""

import numpy as np
import pytest

import olslab
from olslab.interpreter import registry
from olslab.interpreter.evaluator import load_builtin_registry
from olslab.interpreter.expressions import evaluate_to_array
from olslab.r.syntax.parser import parse_expression

CARS = olslab.dataset("cars")
BINDINGS = {"cars": CARS, "fit": olslab.lm("dist ~ speed", CARS), "v": np.array([1.0, 2.0, 6.0])}


def evaluate_code(code):
    return evaluate_to_array(parse_expression(code), BINDINGS).tolist()


@pytest.fixture
def restore_registry():
    tables = [load_builtin_registry(), registry.METHOD_REGISTRY]
    copies = [dict(table) for table in tables]
    yield
    for table, copy in zip(tables, copies, strict=True):
        table.clear()
        table.update(copy)


@pytest.mark.parametrize(
    ("code", "expected"),
    [("base::mean(v)", 3), ("stats::var(v)", 7), ("ncol(dplyr::select(cars, dist))", 1)],
)
def test_qualified_name_resolves_in_its_package(code, expected):
    assert evaluate_code(code) == expected


@pytest.mark.parametrize("name", ["MASS::select", "stats::filter", "stats::mean", "base::head"])
def test_qualified_name_does_not_resolve_in_another_package(name):
    with pytest.raises(olslab.OlslabError, match=rf"{name}\(\) is not supported"):
        evaluate_code(f"{name}(cars, dist)")


@pytest.mark.usefixtures("restore_registry")
def test_generic_dispatches_on_the_class_of_its_first_parameter():
    @registry.register_builtin("describe", package="example", r_class="lm")
    def describe_model(object, other=None):
        return "model"

    @registry.register_builtin("describe", package="example", r_class="data.frame")
    def describe_frame(object, other=None):
        return "frame"

    assert evaluate_code("describe(fit, cars)") == "model"
    assert evaluate_code("describe(aov(dist ~ speed, cars))") == "model"
    assert evaluate_code("example::describe(fit, object = cars)") == "frame"
    with pytest.raises(olslab.OlslabError, match="not a vector"):
        evaluate_code("describe(v)")

    @registry.register_builtin("describe", package="example")
    def describe_default(object):
        return "default"

    assert [evaluate_code(f"describe({name})") for name in ("v", "fit")] == ["default", "model"]
