"""Find the learner's line for things that no hook sees."""

import ast
import re
from collections.abc import Collection, Iterator

_STATISTIC = re.compile(
    "(nan|a)?(mean|std|var|min|max|median|quantile|percentile)|ptp|average|mode|describe|cov|svd"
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
        elif isinstance(node, ast.FunctionDef):
            yield {node.name}, node


def _last_assignment(tree: ast.Module, name: str) -> ast.stmt | None:
    found = [node for names, node in _definitions(tree) if name in names]
    return max(found, key=lambda node: node.lineno, default=None)


def assignment_line(tree: ast.Module, name: str) -> int | None:
    node = _last_assignment(tree, name)
    return node.lineno if node else None


def is_set_to_literal(tree: ast.Module, name: str) -> bool:
    """Whether the last word on this name is an unconditional `name = 111 / 114`."""
    node = _last_assignment(tree, name)
    if not isinstance(node, ast.Assign) or node not in tree.body:
        return False
    rebound = any(
        (isinstance(other, ast.Global) and name in other.names)
        or (
            isinstance(other, ast.Name)
            and other.id == name
            and isinstance(other.ctx, ast.Store)
            and other.lineno > node.lineno
        )
        for other in ast.walk(tree)
    )
    is_whole = all(isinstance(target, ast.Name) for target in node.targets)
    return is_whole and not rebound and all(isinstance(p, _LITERAL) for p in ast.walk(node.value))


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


def statistic_line(tree: ast.Module, line: int | None, suspects: Collection[str]) -> int | None:
    """The first statistic that the code on `line` depends on, for choice one of a suspect's."""
    wanted = {
        name
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt) and not hasattr(node, "body")
        if node.lineno <= (line or 0) <= (node.end_lineno or 0)
        for name in _names(node)
    }
    pending, feeding = list(_definitions(tree)), []
    while ready := [node for names, node in pending if names & wanted]:
        pending = [(names, node) for names, node in pending if not names & wanted]
        feeding += ready
        wanted.update(*map(_names, ready))
    statistics = [
        (_names(node).isdisjoint(suspects), call.lineno)
        for node in feeding
        for call in ast.walk(node)
        if isinstance(call, ast.Call) and _STATISTIC.fullmatch(_word(call.func))
    ]
    return min(statistics)[1] if statistics else line
