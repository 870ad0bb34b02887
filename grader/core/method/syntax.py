"""Find the learner's line for things that no hook sees."""

import ast
import re
from collections.abc import Collection, Iterator

_STATISTIC = re.compile(
    "(nan|a)?(mean|std|var|min|max|median|quantile|percentile)|ptp|rank|average|mode|describe|cov|svd"
    "|corr.*|pearsonr|transform|zscore|.*scale|f_classif|f_regression|mutual_info.*|chi2"
)
_UNREPEATABLE = frozenset({"urandom", "SystemRandom", "secrets", "uuid", "time", "datetime"})
_SEEDING = re.compile("seed|random|rng", re.IGNORECASE)
_LITERAL = (ast.Constant, ast.UnaryOp, ast.BinOp, ast.unaryop, ast.operator)


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _root(node: ast.AST) -> set[str]:
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return _names(node)


def _definitions(tree: ast.AST) -> Iterator[tuple[set[str], ast.stmt]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign):
            yield {name for target in node.targets for name in _root(target)}, node
        elif isinstance(node, ast.AugAssign | ast.AnnAssign):
            yield _root(node.target), node
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            if _word(node.value.func) == "fit":
                yield _root(node.value.func), node
        elif isinstance(node, ast.FunctionDef):
            yield {node.name}, node


def last_assignments(tree: ast.Module) -> dict[str, ast.stmt]:
    in_order = sorted(_definitions(tree), key=lambda pair: pair[1].lineno)
    return {name: node for names, node in in_order for name in names}


def is_last_word_a_literal(tree: ast.Module, name: str, node: ast.stmt) -> bool:
    """Whether `node` is like `name = 111 / 114`, runs in any case, and nothing can undo it."""
    return (
        isinstance(node, ast.Assign)
        and node in tree.body
        and all(isinstance(target, ast.Name) for target in node.targets)
        and all(isinstance(part, _LITERAL) for part in ast.walk(node.value))
        and not any(_may_rebind(other, name, node.lineno) for other in ast.walk(tree))
    )


def _may_rebind(node: ast.AST, name: str, after: int) -> bool:
    if isinstance(node, ast.Name):
        is_store = node.id == name and isinstance(node.ctx, ast.Store) and node.lineno > after
        return is_store or node.id in ("globals", "exec")
    return isinstance(node, ast.Global) and name in node.names


def may_be_unrepeatable(tree: ast.Module) -> bool:
    """Whether the program seeds itself from something that we cannot hold still."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and not node.args and _word(node.func) in ("seed", "Random"):
            return True
        if isinstance(node, ast.Call | ast.Assign):
            words = set(map(_word, ast.walk(node)))
            if words & _UNREPEATABLE and any(map(_SEEDING.search, words)):
                return True
    return False


def _word(node: ast.AST) -> str:
    return str(getattr(node, "id", "") or getattr(node, "attr", "") or getattr(node, "arg", ""))


def feeds(tree: ast.Module, source: int | None, line: int | None) -> bool:
    """Whether the code on `line` depends on something that is assigned on line `source`."""
    return source == line or any(_covers(node, source) for node in _feeding(tree, line))


def _covers(node: ast.stmt, line: int | None) -> bool:
    return node.lineno <= (line or 0) <= (node.end_lineno or 0)


def _feeding(tree: ast.Module, line: int | None) -> list[ast.stmt]:
    wanted = {
        name
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt) and not hasattr(node, "body") and _covers(node, line)
        for name in _names(node)
    }
    pending, feeding = list(_definitions(tree)), []
    while ready := [node for names, node in pending if names & wanted]:
        pending = [(names, node) for names, node in pending if not names & wanted]
        feeding += ready
        wanted.update(*map(_names, ready))
    return feeding


def statistic_line(tree: ast.Module, line: int | None, suspects: Collection[str]) -> int | None:
    """The first statistic that the code on `line` depends on, for choice one of a suspect's."""
    statistics = [
        (_names(node).isdisjoint(suspects), call.lineno)
        for node in _feeding(tree, line)
        for call in ast.walk(node)
        if isinstance(call, ast.Call) and _STATISTIC.fullmatch(_word(call.func))
    ]
    return min(statistics)[1] if statistics else line
