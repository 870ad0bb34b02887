"""Arithmetic, conditions, loops, unpacking and formatting, on values of the wrong type or shape."""

import ast
import re
from typing import Any

from grader.core.learner.tutor.change import around
from grader.core.learner.tutor.commas import stray_comma
from grader.core.learner.tutor.diagnosis import Diagnosis, Symptom, instead, rewrite, shapes_differ
from grader.core.learner.tutor.expressions import Expression
from grader.core.learner.tutor.failure import Failure
from grader.core.learner.tutor.kinds import (
    UNKNOWN,
    is_array,
    is_data,
    is_frame,
    is_number,
    is_series,
    is_text,
    is_whole,
    shape,
)
from grader.core.learner.tutor.origins import (
    made_for,
    origin,
    other_calls,
    suspect,
    trail,
    upstream,
)
from grader.core.protocol.messages import Message, say

_REDUCTIONS = ("sum", "max", "min", "mean", "std", "var")


def many_for_one(value: Expression) -> Diagnosis:
    if found := stray_comma(value):
        return found
    made = made_for(value)
    if made and made.called == "cross_val_score":
        message = say(
            "`cross_val_score` gives one score for each fold, but one number is needed later. "
            "Take their `.mean()`."
        )
        return Diagnosis("shapes", message, made)
    message = say(
        "`{code}` holds many values (shape `{shape}`), but one number is needed.",
        code=value.code,
        shape=shape(value.value),
    )
    is_made = (
        made and made.scope.function is value.scope.function and isinstance(made.node, ast.Call)
    )
    return Symptom("shapes", message, made if is_made else None, (value,))


def one_number_at_a_time(function: Expression, array: Expression, name: str) -> Diagnosis:
    message = say(
        "`{code}` takes one number at a time, but `{array}` holds many. If that is meant, use "
        "`np.{name}`.",
        code=function.code,
        array=array.code,
        name={"pow": "power", "fabs": "abs"}.get(name, name),
    )
    return Diagnosis("types", message)


def _divides_whole_numbers(made: Expression) -> bool:
    """Of decimal ones, `//` gives a decimal number too."""
    if not isinstance(getattr(made.node, "op", None), ast.Div):
        return False
    return not any(isinstance(made.part(e).value, float) for e in (made.node.left, made.node.right))


def not_whole(value: Expression) -> Diagnosis:
    made = made_for(value)
    if made and _divides_whole_numbers(made):
        message = say(
            "A whole number is needed, but `{code}` is a decimal one: `/` always gives those. Use "
            "`//`.",
            code=made.code,
        )
        return Diagnosis("indexing", message, made)
    if made and isinstance(made.node, ast.BinOp) and isinstance(value.value, float):
        message = say(
            "A whole number is needed, but `{code}` gives a decimal one. If it is the right "
            "value, round it.",
            code=made.code,
        )
        return Symptom("indexing", message, made)
    message = say(
        "A whole number is needed, but `{code}` has type `{kind}`.",
        code=value.code,
        kind=value.kind,
    )
    return Symptom("indexing", message, about=(value,))


def _is_bitwise(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr)


def unbracketed_conditions(failure: Failure) -> Diagnosis | None:
    """`a > 1 & b < 2`, which Python reads as `a > (1 & b) < 2`."""
    for node in (failure.at.node, failure.at.parent):
        if isinstance(node, ast.Compare) and len(node.ops) > 1 and _is_bitwise(node.comparators[0]):
            message = say(
                "`&` and `|` are worked out before comparisons. Put round brackets around each "
                "comparison."
            )
            return Diagnosis("conditions", message)
    return None


def truth_of_many(failure: Failure) -> Diagnosis | None:
    if failure.operation not in ("truth", "operator") or not failure.says("is ambiguous"):
        return None
    node, parent = failure.at.node, failure.at.parent
    operands = failure.operands
    if type(getattr(node, "ops", [0])[0]) is ast.In and is_series(operands[0].value):
        failure.suggest_instead(
            failure.at, "conditions", "_0.isin(_1)", *(e.node for e in operands)
        )
        return None
    if failure.operation == "operator":  # A comparison, and the test of its result.
        operands = [failure.at] if len(operands) == 2 else operands
    many = next((each for each in operands if is_data(each.value)), None)
    if not many:
        return None
    sides = [many.part(n) for n in ast.iter_child_nodes(many.node) if isinstance(n, ast.expr)]
    side = next((e for e in sides if is_data(e.value) and type(many.node) is ast.Compare), many)
    joints = (e for e in (node, parent, getattr(node, "test", None)) if isinstance(e, ast.BoolOp))
    joined = [many.part(each).value for joint in joints for each in joint.values]
    if is_series(side.value) and any(type(each) is str for each in joined):  # `a == "x" or "y"`
        message = say(
            "`or` cannot list the values that `{code}` may have. Use `{code}.isin([…])`.",
            code=side.code,
        )
        return Diagnosis("conditions", message)
    # Beside a single truth, it is more likely that one number was meant here too.
    is_joined = joined and not any(type(each).__name__ in ("bool", "bool_") for each in joined)
    is_chained = len(getattr(node, "ops", ())) > 1
    if (is_joined or is_chained) and origin(side).called != "cross_val_score":
        message = say(
            "`{code}` holds many values, but `and`, `or` and chained comparisons take one. Join "
            "conditions with `&` or `|`, each in round brackets.",
            code=many.code,
        )
        return Diagnosis("conditions", message)
    if is_series(side.value) and type(many.parent) is ast.IfExp:
        message = say(
            "`if` decides only once, but `{code}` has an answer for each row. If a value for each "
            "row is meant, use `np.where`.",
            code=many.code,
        )
        return Symptom("conditions", message)
    found = many_for_one(side)
    return Symptom("conditions", found.message) if isinstance(found, Symptom) else found


def _pair(failure: Failure) -> tuple[Expression, Expression, Any]:
    if failure.operation != "operator":
        raise LookupError
    left, right = failure.operands
    return left, right, getattr(failure.at.node, "op", None)


def wrong_types(failure: Failure) -> Diagnosis | None:
    left, right, operator = _pair(failure)
    if not failure.is_a("TypeError"):
        return None
    if isinstance(operator, ast.BitXor) and is_number(right.value):
        return Diagnosis("types", say("In Python, `^` is not a power. Use `**`."))
    if (
        failure.says("Cannot cast ufunc")
        and is_array(left.value)
        and left.value.dtype.kind in "iub"
    ):
        message = say(
            "`{code}` is an array of whole numbers, so decimal ones cannot be stored in it. Make "
            "it with `dtype=float`.",
            code=left.code,
        )
        return Diagnosis("types", message, origin(left))
    if _adds_an_item(failure.at, left, right):
        message = say(
            "`{code}` is a list, and `+` joins only lists. To add an item to it, use `{fix}`.",
            code=left.code,
            fix=f"{left.code}.append({right.code})",
        )
        return Diagnosis("types", message)
    for one, other in ((left, right), (right, left)):
        is_numeric = is_number(other.value) or (is_data(other.value) and not is_text(other.value))
        if type(one.value) is str and isinstance(operator, ast.Mod):
            return None
        if type(one.value) is str and is_numeric:
            return _text_with_number(one, other, operator)
        if is_data(one.value) and is_text(one.value) and is_numeric:
            message = say("`{code}` holds text, not numbers.", code=one.code)
            text = one.given[0] if one.called == "asarray" else one
            return Symptom("text-data", message, suspect(text), (text,))
        if comma := stray_comma(one):
            return comma
        is_flat = type(one.value) in (list, range) and all(map(is_number, one.value[:50]))
        is_flat &= origin(one).called in ("", "range", "list", "sorted")
        if is_flat and one.value and (is_number(other.value) or type(other.value) is list):
            _suggest_an_array(failure, one)
            break
        if type(one.value) is tuple and is_number(other.value) and len(one.value) > 1:
            message = say(
                "`{code}` is a tuple of {count} values, but it is used as one number.",
                code=one.code,
                count=len(one.value),
            )
            return Symptom("types", message, about=(one,))
    if UNKNOWN is left.value or UNKNOWN is right.value:
        return None
    message = say(
        "This operation does not work between `{left}` (type `{first}`) and `{right}` (type "
        "`{second}`).",
        left=left.code,
        first=left.kind,
        right=right.code,
        second=right.kind,
    )
    return Symptom("types", message, about=(left, right))


def _adds_an_item(total: Expression, items: Expression, item: Expression) -> bool:
    """`scores += score`, in a loop."""
    targets = getattr(total.parent, "targets", None) or [getattr(total.node, "target", total.node)]
    is_added = isinstance(getattr(total.node, "op", None), ast.Add) and is_number(item.value)
    is_looped = any(type(each) is ast.For for each in total.scope.file.around(total.node))
    is_kept = type(items.value) is list and ast.unparse(targets[0]) == items.code
    return is_added and is_looped and is_kept


def _text_with_number(text: Expression, number: Expression, operator: Any) -> Diagnosis:
    is_typed_in = isinstance(origin(text).node, ast.Constant | ast.JoinedStr | ast.BinOp)
    is_wording = is_typed_in and not text.value.strip().replace(".", "").isdigit()
    if isinstance(operator, ast.Add) and is_wording and text.value:
        message = say(
            "`{code}` is a number, so `+` cannot join it to text. Use `str({code})` or an "
            "f-string.",
            code=number.code,
        )
        if type(number.node) is not ast.Constant:  # It would have been typed into the text.
            return Diagnosis("types", message)
    message = say("`{code}` is text, but it is used with a number here.", code=text.code)
    return (Diagnosis if is_typed_in else Symptom)("types", message, origin(text))


def _suggest_an_array(failure: Failure, items: Expression) -> None:
    made = made_for(items)
    message = say(
        "`{code}` has type `{kind}`, which cannot be calculated with as a whole. For that it must "
        "be an array: `np.array({code})`.",
        code=items.code,
        kind=items.kind,
    )
    is_local = made and made.scope is items.scope and isinstance(made.node, ast.List | ast.ListComp)
    place = made if made and is_local and made.code != "[]" else None
    failure.suggest(items, around("np.array(_0)", items.node), Diagnosis("types", message, place))


def wrong_shapes(failure: Failure) -> Diagnosis | None:
    left, right, operator = _pair(failure)
    first, second = shape(left.value), shape(right.value)
    if not failure.is_a("ValueError") or not first or not second:
        return None
    if isinstance(operator, ast.MatMult) and first[-1] != second[-2:][0]:
        message = say(
            "`{left}` has shape `{first}` and `{right}` has shape `{second}`. For `@`, the first "
            "needs as many columns as the second has rows.",
            left=left.code,
            first=first,
            right=right.code,
            second=second,
        )
        return Symptom("shapes", message)
    if first == second or not failure.says("broadcast|[Ll]ength|identically-labeled"):
        return None
    for full, reduced in ((left, right), (right, left)):
        made, lengths = origin(reduced), shape(full.value) or ()
        is_per_row = len(lengths) == 2 and shape(reduced.value) == lengths[:1]
        axis = made.arguments.get("axis")
        if is_per_row and made.called in _REDUCTIONS and axis and axis.value in (1, -1):
            message = say(
                "`{code}` gives one value for each row of `{table}`. To use them row by row, add "
                "`keepdims=True`. For one value for each column, use `axis=0`.",
                code=made.code,
                table=full.code,
            )
            return Diagnosis("shapes", message, made)
    return _from_the_caller(left, {first, second}) or shapes_differ(left, right)


def _from_the_caller(inner: Expression, shapes: set[tuple[int, ...]]) -> Diagnosis | None:
    """A function that has served an earlier call is now given arguments of these shapes."""
    if not (call := inner.scope.call):
        return None
    others = (call.part(node) for node in call.scope.nodes if isinstance(node, ast.Call))
    has_served = any(e.called == call.called and e.node.lineno < call.node.lineno for e in others)
    given = [each for each in call.given if shape(each.value) in shapes]
    if has_served and len(given) == len({shape(each.value) for each in given}) == 2:
        return shapes_differ(*given)._replace(slip=call)
    return None


def division_by_zero(failure: Failure) -> Diagnosis | None:
    if not failure.is_a("ZeroDivisionError"):
        return None
    divisor = _pair(failure)[1]
    if not is_number(divisor.value) or divisor.value != 0:
        return None
    if divisor.called == "len":
        return Symptom("empty", say("`{code}` is empty.", code=divisor.given[0].code))
    return Symptom("division", say("This divides by `{code}`, which is 0.", code=divisor.code))


def loop_over_one(failure: Failure) -> Diagnosis | None:
    if failure.operation != "iterate" or not failure.says("not iterable"):
        return None
    value = failure.operands[0]
    if value.called == "len":
        message = say(
            "`{code}` is one number. Loop over `{name}` itself, or over `range({code})` for its "
            "positions.",
            code=value.code,
            name=value.given[0].code,
        )
        return Diagnosis("loops", message)
    if is_whole(value.value):
        message = say(
            "A loop needs a collection, but `{code}` is one number. To count up to it, use "
            "`range({code})`.",
            code=value.code,
        )
        failure.suggest(value, around("range(_0)", value.node), Diagnosis("loops", message))
    if hasattr(value.value, "get_n_splits"):
        return Diagnosis("loops", rewrite(value, f"{value.code}.split(…)"))
    return not_a_collection(value)


def not_a_collection(value: Expression) -> Diagnosis | None:
    if value.value is UNKNOWN:
        return None
    message = say(
        "`{code}` has type `{kind}`. It has no items to pick or to go through.",
        code=value.code,
        kind=value.kind,
    )
    return Symptom("types", message, about=(value,))


def unpacking(failure: Failure) -> Diagnosis | None:
    if failure.operation != "unpack" or not failure.says("unpack"):
        return None
    names, place = len(failure.at.node.elts), None
    if failure.operands:
        whole = failure.operands[0]
        made, count = origin(whole), _count(whole)
        if whole.kind == "Bunch" or (whole.called.startswith("load_") and not whole.inside):
            message = say(
                "`{name}` gives one object with all its data. For `X, y`, pass `return_X_y=True`.",
                name=whole.called or whole.code,
            )
            return Diagnosis("unpacking", message)
        if whole.called and made.scope is not whole.scope and _count_elsewhere(made, names):
            place = made
    else:
        loop = next(e for e in failure.at.scope.file.around(failure.at.node) if hasattr(e, "iter"))
        whole = failure.at.part(loop.iter)
        if is_frame(whole.value):
            return loop_over_a_table(whole)
        if type(whole.value) is dict:
            failure.suggest_instead(whole, "unpacking", "_0.items()", whole.node)
        if whole.called == "values" and _has_items_for(loop.target, whole):
            fix = f"{whole.part(whole.node.func.value).code}.items()"
            return Diagnosis("unpacking", instead(whole.code, fix), whole)
        if loop.target is failure.at.node and (grouped := _grouped(failure.at, whole)):
            return grouped
        if found := failure.says(r"got (\d+)"):
            count = int(found[1])
        else:
            item = next(iter(whole.value))
            is_nested = loop.target is not failure.at.node
            count = len(item[loop.target.elts.index(failure.at.node)] if is_nested else item)
        results = [e for e in upstream(whole) if type(e.node) is ast.Tuple]
        results = [e for e in results if _count(e) == count and _count_elsewhere(e, names)]
        place = results[0] if results and loop.target is not failure.at.node else None
    if count is None or count == names:
        return None
    message = _names_and_values(names, count)
    if place:
        message = say(
            "The number of values returned here is {count}, but the caller expects {names}.",
            names=names,
            count=count,
        )
    return Symptom("unpacking", message, place)


def _has_items_for(target: Any, values: Expression) -> bool:
    """`for name, (model, grid) in table.values()`."""
    table = values.part(values.node.func.value).value
    if type(table) is not dict or len(target.elts) != 2:
        return False
    inner = getattr(target.elts[1], "elts", None)
    return bool(inner) and all(
        type(e) is tuple and len(e) == len(inner or ()) for e in table.values()
    )


def loop_over_a_table(table: Expression) -> Diagnosis:
    message = say(
        "A loop over the table `{code}` gives the names of its columns, not its rows.",
        code=table.code,
    )
    return Diagnosis("loops", message, table)


def _grouped(target: Expression, whole: Expression) -> Diagnosis | None:
    """`for name, low, high in intervals.items()`, where each value is a pair."""
    names = [target.part(each).code for each in target.node.elts]
    is_paired = whole.called in ("items", "enumerate") and whole.value is not UNKNOWN
    pair = next(iter(whole.value), None) if is_paired else None
    if type(pair) is not tuple or type(pair[1]) not in (tuple, list):
        return None
    fix = f"{names[0]}, ({', '.join(names[1:])})"
    fits = len(pair[1]) == len(names) - 1
    return Diagnosis("unpacking", instead(", ".join(names), fix)) if fits else None


def not_unpacked(failure: Failure) -> Diagnosis | None:
    """`train = train_test_split(table)`."""
    for made in (origin(each) for each in failure.operands if type(each.value) is list):
        if made.called == "train_test_split":
            return Diagnosis("unpacking", _names_and_values(1, _count(made)), made)
    return None


def _names_and_values(names: int, count: int | None) -> Message:
    return say(
        "The number of names here is {names}, but the number of values for them is {count}.",
        names=names,
        count=count,
    )


def _count_elsewhere(result: Expression, names: int) -> bool:
    """Whether a function returns too few values, so that the caller cannot be what is wrong."""
    call, count = result.scope.call, _count(result) or names
    others = other_calls(call) if call else []
    targets = (target for each in others for target in getattr(each.parent, "targets", ()))
    suits_another = any(len(getattr(each, "elts", ())) == count for each in targets)
    return isinstance(result.parent, ast.Return) and count < names and not suits_another


def _count(whole: Expression) -> int | None:
    for each in trail(whole):
        if each.called == "train_test_split":
            return 2 * len(each.node.args)
        if isinstance(each.node, ast.Tuple):
            return len(each.node.elts)
    found = shape(whole.value)
    return None if found is None else 1 if whole.kind == "DataFrame" else (found or (1,))[0]


def formatting(failure: Failure) -> Diagnosis | None:
    if failure.operation != "format":
        return None
    for value in failure.operands:
        written = ast.unparse(value.parent.format_spec)[2:-1]
        found = re.fullmatch(r"(\d+)\.([fe%])|\.([fe%])(\d+)|([fe%])\.(\d+)", written)
        if found and failure.is_a("ValueError"):
            digits, kind = sorted(filter(None, found.groups()), key=str.isdigit, reverse=True)
            return Diagnosis("types", instead(f":{written}", f":.{digits}{kind}"), value)
        names = "|".join(each.__name__ for each in type(value.value).__mro__)
        if not failure.says(rf"({names})\.__format__|of type '({names})'"):
            continue
        if shape(value.value):
            return many_for_one(value)
        message = say(
            "The format after the `:` does not suit `{code}`, which has type `{kind}`.",
            code=value.code,
            kind=value.kind,
        )
        return Symptom("types", message, about=(value,) if not is_number(value.value) else ())
    return None


RULES = (
    unbracketed_conditions,
    truth_of_many,
    wrong_types,
    wrong_shapes,
    division_by_zero,
    loop_over_one,
    unpacking,
    formatting,
)
