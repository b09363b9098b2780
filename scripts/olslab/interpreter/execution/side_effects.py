"""Static analysis of the variables and options that R code may change."""

import re
from collections.abc import Iterator

from olslab.r.syntax.nodes import (
    Call,
    Constant,
    Name,
    Node,
    OperatorChain,
    Subscript,
    collect_variable_names,
    walk_nodes,
)

ENVIRONMENT_MUTATORS = {"load", "source", "sys.source", "eval", "evalq", "list2env", "rm", "remove"}
ENVIRONMENT_MUTATORS |= {"assign", "delayedAssign", "load.image"}
_MUTATING_FUNCTION_PATTERN = re.compile(
    r"set(DT|DF|names|key|order|attr|colorder)?v?|fix|data|with_seed"
)
_SETUP_FUNCTION_PATTERN = re.compile(
    r"library|require|suppressPackageStartupMessages|install\.packages|p_load|setwd|proc\.time"
    r"|q|quit|tic|View|help|\?|theme_set|dev\.off|graphics\.off"
)
_PLOT_FUNCTION_PATTERN = re.compile(
    r"(\w*[._])?(q|gg|box|bar|scatter|mat|co|av|cr|dot|term|residual|influence|qq)?[pP]lots?([._]\w+)?"
    r"|(geom|stat|scale|theme|facet|coord)_\w+|aes|labs|[xy]lab|[xy]lim|ggtitle|ggsave|theme"
    r"|hist|abline|lines|points|legend|text|title|axis|curve|segments|arrows|polygon|rug|grid"
    r"|mtext|par|layout|qqnorm|qqline|png|pdf|grid\.arrange|scatter\.smooth|stripchart"
)
_SILENT_FUNCTION_PATTERN = re.compile(
    r"(box|bar|mat|gg|q)?plot|(geom|stat|scale|theme|facet|coord)_\w+|labs|[xy]lab|[xy]lim|ggtitle"
    r"|theme|hist|abline|lines|points|legend|text|title|axis|curve|segments|arrows|polygon|rug"
    r"|grid|mtext|par|qqnorm|qqline|box|library|suppressPackageStartupMessages|flush\.console"
)
_ENVIRONMENT_REPORT_PATTERN = re.compile(
    r"session_?[iI]nfo|Sys\.(time|Date|info)|date|toc|getwd|packageVersion|R\.Version|citation"
    r"|tidymodels_prefer|list\.files"
)
_PRINTING_FUNCTIONS = {"print", "cat", "message", "writeLines", "str", "printCoefmat", "step"}
# The functions that call one of their arguments, and that argument's index.
_FUNCTION_ARGUMENT_INDICES = {
    "tapply": 2,
    "apply": 2,
    "aggregate": 2,
    "outer": 2,
    "sweep": 3,
    "by": 2,
}
_FUNCTION_ARGUMENT_INDICES |= dict.fromkeys(
    ["sapply", "lapply", "vapply", "map", "map_dbl", "map_df", "map_dfr", "walk"], 1
)
_FUNCTION_ARGUMENT_INDICES |= dict.fromkeys(["do.call", "Map", "mapply", "Reduce", "Filter"], 0)
_RANDOM_FUNCTION_PATTERN = re.compile(r"sample|r(norm|unif|binom|pois|exp|gamma|chisq|lnorm|t)")
_RANDOM_LAYER_PATTERN = re.compile("jitter|qqPlot|strip|swarm|random|cloud")
_READER_FUNCTION_PATTERN = re.compile(r"read[._A-Z][\w.]*|fread|vroom|import|dget")
_DETERMINISTIC_FUNCTIONS = {
    "<-",
    "{",
    "::",
    "for",
    "if",
    "while",
    "function",
    "density",
    "lowess",
    "rgb",
}
_DETERMINISTIC_FUNCTIONS |= {"expression", "class", "glm", "glimpse", "sessionInfo", "colors"}
_DETERMINISTIC_FUNCTIONS |= {"tic", "toc", "Sys.time", "write.csv", "write_csv", "saveRDS", "save"}


def _get_unqualified_name(call: Call) -> str:
    return call.function.rpartition("::")[2]


def _find_calls(node: Node) -> Iterator[Call]:
    return (child for child in walk_nodes(node) if isinstance(child, Call))


def collect_called_functions(node: Node) -> set[str]:
    """Return the names of the called functions. assign() to a literal name counts as `<-`."""
    calls = _find_calls(node)
    return {"<-" if _is_literal_assign(call) else _get_unqualified_name(call) for call in calls}


def collect_mentioned_names(node: Node) -> set[str]:
    """Return every function, operator, variable and string in `node`: each may name a closure."""
    names = set[str]()
    for child in walk_nodes(node):
        match child:
            case Name(name, owner):
                names.add(owner or name)
            case Call(name):
                names |= {name, f"{name}<-"}
            case Constant(str(name)) if name != "function":
                names.add(name)
            case OperatorChain(_, rest):
                names.update(operator for operator, _ in rest)
    return names


def collect_used_functions(node: Node) -> set[str]:
    """Return the functions that `node` calls, or passes to a function such as sapply()."""
    # A layer with no argument, such as a theme, draws no random number unless its name says so.
    bare_layers = {_get_unqualified_name(x) for x in _list_plot_layers(node) if not x.arguments}
    names = collect_called_functions(node) - {
        x for x in bare_layers if not _RANDOM_LAYER_PATTERN.search(x)
    }
    names.update(filter(_RANDOM_FUNCTION_PATTERN.fullmatch, collect_variable_names(node)))
    for call in _find_calls(node):
        if (index := _FUNCTION_ARGUMENT_INDICES.get(call.function)) is None:
            continue
        named = [x for keyword, x in call.arguments if keyword in ("FUN", "what", "f")]
        for argument in named or [x for _, x in call.arguments[index : index + 1]]:
            match argument:
                case Name(name) | Constant(str(name)):
                    names.add(name)
    return names


def defines_printing_function(node: Node) -> bool:
    return any(map(has_printing_call, _find_function_definitions(node)))


def has_printing_call(node: Node) -> bool:
    return bool(collect_used_functions(node) & _PRINTING_FUNCTIONS)


def find_silent_function(node: Node) -> str | None:
    """Return the function that `node` calls, if that prints nothing and computes no result."""
    if isinstance(node, OperatorChain) and node.rest[-1][0] == "+":
        node = node.rest[-1][1]
    if isinstance(node, Call) and _SILENT_FUNCTION_PATTERN.fullmatch(_get_unqualified_name(node)):
        return node.function
    return None


def _is_literal_assign(call: Call) -> bool:
    return call.function == "assign" and any(
        isinstance(x, Constant) and not key for key, x in call.arguments[:1]
    )


def is_setup_call(node: Node) -> bool:
    """Return whether `node`, like library(), changes no number and prints no result."""
    match node:
        case Call("suppressMessages" | "suppressWarnings" | "invisible", [(_, inner)]):
            return is_setup_call(inner)
        case Call("if", [(_, condition), *branches]):
            return "require" in collect_called_functions(condition) and all(
                is_setup_call(x) for _, x in branches
            )
        case Call("{", arguments):
            return all(is_setup_call(child) for _, child in arguments)
        case Call("method", [(_, Subscript(Call("::", [_, (_, Name("opts_chunk"))]))), *_]):
            return True
    return isinstance(node, Call) and bool(
        _SETUP_FUNCTION_PATTERN.fullmatch(_get_unqualified_name(node))
    )


def is_environment_report(node: Node) -> bool:
    """Return whether `node`, like sessionInfo(), only describes the computer or the time."""
    match node:
        case Call("print", [(None, inner), *_]):
            return is_environment_report(inner)
        case Call(_, arguments) if all(isinstance(x, Constant) for _, x in arguments):
            return bool(_ENVIRONMENT_REPORT_PATTERN.fullmatch(_get_unqualified_name(node)))
    return node in (Name("R.version"), Name("R.version.string"))


def is_plotting_call(node: Node) -> bool:
    match node:
        case Call("residualPlots" | "car::residualPlots", [(_, _)]):  # it prints tests too
            return False
        case Call("%>%", [_, (_, last)]):
            return is_plotting_call(last)
        case OperatorChain(_, [*_, ("+", last)]):
            return bool(_list_plot_layers(node)) or is_plotting_call(last)
    return isinstance(node, Call) and bool(
        _PLOT_FUNCTION_PATTERN.fullmatch(_get_unqualified_name(node))
    )


def _list_plot_layers(node: Node) -> list[Call]:
    """Return the calls that `node` adds to a ggplot()."""
    match node:
        case OperatorChain(Call("ggplot" | "ggplot2::ggplot"), rest):
            return [
                layer for operator, layer in rest if operator == "+" and isinstance(layer, Call)
            ]
    return []


def is_deterministic_function(function_name: str) -> bool:
    """Return whether the function is known to draw no random number."""
    if _PLOT_FUNCTION_PATTERN.fullmatch(function_name):
        return not _RANDOM_LAYER_PATTERN.search(function_name)
    return function_name in _DETERMINISTIC_FUNCTIONS


def find_reader(node: Node) -> Call | None:
    """Return the outermost call in `node` that reads a table from a file."""
    calls = _find_calls(node)
    return next(
        (call for call in calls if _READER_FUNCTION_PATTERN.fullmatch(_get_unqualified_name(call))),
        None,
    )


def find_variables(node: Node) -> set[str]:
    """Return the variables that `node` mentions, except in `package::name`, data() and rm()."""
    calls = _find_calls(node)
    quoting_calls = (call for call in calls if call.function in ("::", "data", "rm", "remove"))
    quoted_ids = {id(child) for call in quoting_calls for child in walk_nodes(call)}
    names = (
        child
        for child in walk_nodes(node)
        if isinstance(child, Name) and id(child) not in quoted_ids
    )
    return {name.owner or name.name for name in names}


def is_package_table(node: Node, name: str) -> bool:
    """Return whether `node` uses the table `name` in the form `package::name`."""
    return any(x.function == "::" and x.arguments[-1][1] == Name(name) for x in _find_calls(node))


def has_status_messages(node: Node) -> bool:
    return bool(
        collect_called_functions(node)
        & {"read_csv", "read_tsv", "read_excel", "read_xlsx", "attach"}
    )


def can_change_model_options(called_functions: set[str], node: Node) -> bool:
    """Return whether `node` may set the options that lm() reads."""
    if any(re.fullmatch(r"set_\w+_contrasts", function) for function in called_functions):
        return True
    options_calls = [call for call in _find_calls(node) if _get_unqualified_name(call) == "options"]
    keywords = {keyword for call in options_calls for keyword, _ in call.arguments}
    return "options" in called_functions and (
        not options_calls or bool(keywords & {None, "contrasts", "na.action"})
    )


def is_function_definition(node: Node) -> bool:
    match node:
        case Call("<-", [_, (_, Call("function"))]):
            return True
    return False


def can_be_function(value: Node | None) -> bool:
    return isinstance(value, Name) or (
        isinstance(value, Call) and value.function in ("function", "::")
    )


def contains_assignment_pipe(node: Node) -> bool:
    return any(
        isinstance(child, OperatorChain) and child.rest[0][0] == "%<>%"
        for child in walk_nodes(node)
    )


def iter_assignments(node: Node) -> Iterator[tuple[Node, Node | None]]:
    """Yield each target that `node` may assign to, with its value if that is explicit."""
    local_ids = {
        id(inner) for child in _find_function_definitions(node) for inner in walk_nodes(child)
    }
    for child in (child for child in walk_nodes(node) if id(child) not in local_ids):
        match child:
            case Call("<-" | "<<-", [(_, target), (_, value)]):
                yield target, value
            case Call("assign", [(None, Constant(str()) as target), (_, value), *_]):
                yield target, value
            case OperatorChain(first, [("%<>%", _), *_]):
                yield first, None
            case Subscript(target, "[", arguments) if any(
                ":=" in collect_called_functions(x) for _, x in arguments
            ):
                yield Name(resolve_assignment_target(target)[0] or ""), None
            case Call(_, arguments) if _MUTATING_FUNCTION_PATTERN.fullmatch(
                _get_unqualified_name(child)
            ):
                targets = arguments if _get_unqualified_name(child) == "data" else arguments[:1]
                yield from ((target, None) for key, target in targets if key != "package")
    # An anonymous function may be called immediately, as by sapply().
    if _find_function_definitions(node) and not is_function_definition(node):
        yield from ((Name(name), None) for name in collect_function_side_effects(node))


def _find_function_definitions(node: Node) -> list[Call]:
    return [call for call in _find_calls(node) if call.function == "function"]


def collect_function_side_effects(node: Node) -> set[str]:
    """Return the `<<-` targets, and the calls that change global state, in `node`'s functions."""
    definitions = _find_function_definitions(node)
    calls = [call for definition in definitions for call in _find_calls(definition)]
    targets = {
        resolve_assignment_target(call.arguments[0][1])[0]
        for call in calls
        if call.function == "<<-"
    }
    global_mutators = {*ENVIRONMENT_MUTATORS, "options", "attach", "RNGkind"} - {"rm", "remove"}
    return {name for name in targets if name} | (global_mutators & {c.function for c in calls})


def resolve_assignment_target(target: Node) -> tuple[str | None, str | None]:
    """Return the variable that an assignment changes and, if only one, the column."""
    match target:
        case Name(name, None) | Constant(str(name)):
            return name, None
        case Name(name, owner):
            return owner, name
        case Subscript(Name(name, None), "[[" | "[", [(_, Constant(str(column)))]):
            return name, column
        case Subscript(Name(name, None), "[", [(_, Constant(None)), (_, Constant(str(column)))]):
            return name, column
        case Subscript(inner) | Call(_, [(_, inner), *_]):
            return resolve_assignment_target(inner)
    return None, None
