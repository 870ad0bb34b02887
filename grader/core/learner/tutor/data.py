"""Rows and columns that a model or a metric cannot take."""

import ast
import sys
from typing import Any

from grader.core.learner.tutor.change import around, words
from grader.core.learner.tutor.diagnosis import Diagnosis, Symptom, instead, listed
from grader.core.learner.tutor.expressions import Expression
from grader.core.learner.tutor.failure import Failure
from grader.core.learner.tutor.indexing import missing_column
from grader.core.learner.tutor.inputs import (
    are_swapped,
    argument,
    columns_of,
    label_column,
    members_of,
    rows_of,
    split_input,
)
from grader.core.learner.tutor.kinds import (
    dimensions,
    is_frame,
    is_pipeline,
    is_series,
    is_text,
    parts,
    shape,
)
from grader.core.learner.tutor.labels import labels_all_differ, probabilities, wrong_labels
from grader.core.learner.tutor.models import model_of, wrong_order
from grader.core.learner.tutor.origins import (
    bindings,
    find_upstream,
    literal,
    looped_over,
    made_for,
    origin,
    statement_of,
    stores,
    upstream,
)
from grader.core.protocol.messages import Message, say

_NOT_A_TABLE = "Expected (a )?2(D array|-dimensional)"
_HAS_GAPS = "contains NaN|NaN to integer|non-finite values"


def split_out_of_order(failure: Failure) -> Diagnosis | None:
    if not failure.is_a("ValueError"):
        return None
    for call in upstream(failure.at):
        match call.parent:
            case ast.Assign(targets=[ast.Tuple(elts=[first, second, _, _])]) if (
                call.called == "train_test_split"
            ):
                are_alike = "train" in ast.unparse(first) and "train" in ast.unparse(second)
                if are_alike and dimensions(call.part(first).value) == dimensions(
                    call.part(second).value
                ):
                    message = say(
                        "`train_test_split` gives both parts of its first input, then both of its "
                        "second: `X_train, X_test, y_train, y_test`. The names here are in another "
                        "order."
                    )
                    return Diagnosis("shapes", message, call.part(first))
    return None


def names_for_data(failure: Failure) -> Diagnosis | None:
    """The name of a column, or a list of them, in the place of its values."""
    tables = [value for value in failure.at.scope.visible.values() if is_frame(value)]
    for given in filter(
        None, map(failure.arguments.get, ("X", "x", "y", "y_true", "groups", "stratify"))
    ):
        names = [given.value] if type(given.value) is str else given.value
        if type(names) is not list or not names or set(map(type, names)) != {str}:
            continue
        if taken := _taken_by_a_loop(given):
            return taken
        if "data" not in failure.arguments and any(set(names) <= set(t.columns) for t in tables):
            message = say(
                "`{code}` only names columns. For their values, pick them from the table: "
                "`table[{code}]`.",
                code=given.code,
            )
            is_refused = failure.is_a("ValueError", "TypeError")
            return Diagnosis("columns", message, given) if is_refused else None
    return None


def _taken_by_a_loop(given: Expression) -> Diagnosis | None:
    """As `y` is by `for x, y in pairs`, once that loop is over."""
    found = bindings(given) if isinstance(given.node, ast.Name) else []
    loop = statement_of(found[0]) if found[1:] else None
    if not isinstance(loop, ast.For) or given.node in ast.walk(loop):
        return None
    if not isinstance(statement_of(found[1]), ast.Assign):
        return None
    message = say(
        "The loop on this line uses the name `{name}` too, so `{name}` no longer holds the data "
        "that line {line} needs. Give the loop's variable another name.",
        name=given.code,
        line=given.node.lineno,
    )
    return Diagnosis("loops", message, found[0])


def stratified_by_no_classes(failure: Failure) -> Diagnosis | None:
    given = failure.arguments["stratify"]
    if not failure.says("least populated"):
        return None
    message = say(
        "`stratify` needs classes, each with at least two rows, but `{code}` has values that "
        "occur only once.",
        code=given.code,
    )
    return Symptom("too-few-rows", message, given)


def swapped(failure: Failure) -> Diagnosis | None:
    rows, labels = rows_of(failure), argument(failure, "y")
    is_table = dimensions(labels.value) == 2 and labels.value.shape[1] > 1
    if dimensions(rows.value) != 1 or not is_table:
        return None
    if rows.code.startswith("y") and labels.code.startswith("X"):
        return wrong_order(failure.at)
    if split_input(origin(rows)):  # The split may have been given anything.
        return None
    return are_swapped(rows, labels) if rows.code.lower()[0] == "x" else wrong_order(failure.at)


def _one_text(text: Expression) -> Message:
    return say("`{code}` is one text, but a list of texts is needed: `[{code}]`.", code=text.code)


def _one_row(row: Expression) -> Message:
    return say(
        "`{code}` is one row, but a table of rows is needed. Put it in a list: `[{code}]`.",
        code=row.code,
    )


def _is_one_of_several(model: Expression) -> bool:
    return type(model.node) is ast.Name and bool(looped_over(model))


def _item_maker(items: Expression) -> Expression:
    """What the learner's function returns, if one makes each of these items."""
    items = split_input(items) or items
    file = items.scope.file
    named = (items.part(node).value for node in ast.walk(items.node) if type(node) is ast.Name)
    inside = (node for each in filter(None, map(file.definition, named)) for node in ast.walk(each))
    return next((file.at(node) for node in inside if type(node) is ast.Return), items)


def text_input(failure: Failure) -> Diagnosis | None:
    rows, members = rows_of(failure), members_of(failure)
    kinds = [type(each).__name__ for each in members if type(each).__name__ != "Pipeline"]
    reads_text = any("Vectorizer" in kind for kind in kinds)
    if reads_text and type(rows.value) is str:
        failure.suggest_around(rows, "text-data", "[_0]", _one_text)
        message = say("`{code}` is one text, but a list of texts is needed.", code=rows.code)
        return Symptom("text-data", message)
    if reads_text and type(rows.node) is ast.List and dimensions(rows.value) == 2:
        inner = [each for row in rows.node.elts for each in getattr(row, "elts", [])]
        flat = rows.node.elts[0] if len(rows.node.elts) == 1 else ast.List(inner, ast.Load())
        if len(rows.node.elts) in (1, len(inner)):
            return Diagnosis("text-data", instead(rows.code, rows.part(flat).code))
    if reads_text and failure.says("'list' object has no attribute 'lower'"):
        message = say(
            "Each item of `{code}` is a list of words, but a vectorizer takes whole texts, and "
            "splits them itself.",
            code=rows.code,
        )
        return Diagnosis("text-data", message, _item_maker(origin(rows)))
    if kinds and "Vectorizer" in kinds[0] and is_frame(rows.value):
        message = say(
            "`{code}` is a table, but `{name}` reads one column of texts. Pick it with single "
            "brackets.",
            code=rows.code,
            name=kinds[0],
        )
        table = find_upstream(
            rows, lambda e: type(e.node) is ast.Subscript and type(e.node.slice) is ast.List
        )
        return Diagnosis("text-data", message, table or split_input(origin(rows), follows=False))
    is_raw = dimensions(rows.value) == 1 and is_text(rows.value) and not reads_text
    if (
        (
            is_raw
            and failure.says(f"{_NOT_A_TABLE}|convert string")
            and "Encoder" not in "".join(kinds)
        )
        and origin(rows).called != "predict"
        and any(" " in str(each) for each in list(rows.value)[:20])
    ):
        message = say(
            "`{code}` holds raw text, but `{name}` needs numbers. A vectorizer, such as "
            "`TfidfVectorizer`, must come before it.",
            code=rows.code,
            name=kinds[0],
        )
        model = model_of(failure)
        is_built = model and (is_pipeline(model.value) or _is_one_of_several(model))
        return Diagnosis("text-data", message, origin(model) if model and is_built else None)
    return None


def not_a_table(failure: Failure) -> Diagnosis | None:
    rows = rows_of(failure)
    if dimensions(rows.value) not in (0, 1) or not failure.says(
        f"{_NOT_A_TABLE}|only supported for dataframes"
    ):
        return None
    made, model = origin(rows), model_of(failure)
    guesses = next((e for e in failure.at.given if origin(e).called == "predict"), None)
    if guesses and failure.at.called == "score":
        message = say(
            "`score` takes the features and predicts by itself, but `{code}` holds predictions.",
            code=guesses.code,
        )
        return Diagnosis("arguments", message)
    width = getattr(model and model.value, "n_features_in_", None)
    if failure.at.called != "fit" and width and width > 1 and shape(rows.value) == (width,):
        failure.suggest_around(rows, "shapes", "[_0]", _one_row)
    message = say(
        "`{code}` has shape `{shape}`, but the features must be a table, with a row for each "
        "sample.",
        code=rows.code,
        shape=shape(rows.value),
    )
    picked = made if isinstance(made.node, ast.Subscript) else split_input(made)
    if (
        picked
        and is_series(picked.value)
        and isinstance(picked.node, ast.Subscript)
        and not rows.code.startswith("y")
        and (failure.at.called == "fit" or width in (None, 1))
    ):
        advice = say(
            "`{code}` is one column, but the features must be a table. Use double brackets: "
            "`{fix}`.",
            code=picked.code,
            fix=f"{picked.part(picked.node.value).code}[[{picked.part(picked.node.slice).code}]]",
        )
        table = around("_0[[_1]]", picked.node.value, picked.node.slice)
        failure.suggest(picked, table, Diagnosis("shapes", advice, picked))
    is_typed_in = made.called == "array" and type(made.given[0].node) is ast.List
    return Symptom("shapes", message, made if is_typed_in else None)


def row_counts(failure: Failure) -> Diagnosis | None:
    if not failure.arose_in("sklearn") or not failure.says(
        "inconsistent numbers|does not match number"
    ):
        return None
    sized = [(each, found[0]) for each in failure.at.given if (found := shape(each.value))]
    (left, first), (right, second) = sized[0], next(e for e in sized if e[1] != sized[0][1])
    message = say(
        "`{left}`, from line {left_line}, has {first} rows, but `{right}`, from line {right_line}, "
        "has {second}. They must be about the same rows.",
        left=left.code,
        left_line=origin(left).node.lineno,
        first=first,
        right=right.code,
        right_line=origin(right).node.lineno,
        second=second,
    )
    return Symptom("shapes", message)


def other_columns(failure: Failure) -> Diagnosis | None:
    rows, model = rows_of(failure), model_of(failure)
    if not model or dimensions(rows.value) != 2:
        return None
    if failure.says("feature names should match|columns are missing"):
        fitted, given = list(model.value.feature_names_in_), list(rows.value.columns)
        differing = [each for each in [*given, *fitted] if (each in given) != (each in fitted)]
        if not differing:
            return Diagnosis(
                "columns",
                say(
                    "`{code}` has its columns in another order than the model was fitted on.",
                    code=rows.code,
                ),
            )
        own, other = (find_upstream(e, lambda x: x.called == "get_dummies") for e in (rows, model))
        if own and other and own.node is not other.node:
            message = say(
                "`get_dummies` makes columns only for the values that it is given, so here they "
                "differ from those of line {line}. These differ: `{names}`.",
                line=other.node.lineno,
                names=listed(differing),
            )
            return Symptom("columns", message, own)
        keys = (key for e in upstream(model) if type(e.node) is ast.Name for key, _ in stores(e))
        added = next((e for e in keys if type(e.value) is str and e.value in differing), None)
        if added and added.value in fitted:
            message = say(
                "Line {line} adds `{name}` to the table that the model is fitted on, but `{code}` "
                "does not get that column.",
                line=added.node.lineno,
                name=added.value,
                code=rows.code,
            )
            return Symptom("columns", message)
        message = say(
            "`{code}` does not have the columns that `{model}` was fitted on. These differ: "
            "`{names}`.",
            code=rows.code,
            model=model.code,
            names=listed(differing),
        )
        return Symptom("columns", message)
    found = failure.says(r"X has (\d+) features, but .* expecting (\d+)")
    if not found or int(found[1]) != (shape(rows.value) or ())[1]:
        return None
    made = made_for(rows)
    is_refit = made and made.called == "fit_transform"
    # The training rows are the ones to learn from.
    if made and is_refit and "train" not in words(made.given[0].code):
        message = say(
            "`fit_transform` learns new columns from these rows, so they differ from those that "
            "the model was fitted on. Use `transform`."
        )
        return Diagnosis("shapes", message, made)
    message = say(
        "The number of columns was {fitted} when the model was fitted, but is {given} here. "
        "Prepare both tables in the same way.",
        fitted=found[2],
        given=found[1],
    )
    return Symptom("shapes", message, made if made and type(made.node) is ast.Subscript else None)


def column_lists(failure: Failure) -> list[tuple[Any, list[str]]]:
    """Each transformer of a `ColumnTransformer`, with the names of its columns."""
    entries = (entry for each in members_of(failure) for entry in getattr(each, "transformers", ()))
    return [(step, names) for _, step, names in entries if type(names) is list]


def listed_column(failure: Failure) -> Diagnosis | None:
    rows = rows_of(failure)
    if failure.says("only supported for dataframes") and not is_frame(rows.value):
        message = say(
            "`{code}` is a NumPy array, not a pandas table, so it has no `{name}`.",
            code=rows.code,
            name="columns",
        )
        return Diagnosis("columns", message)
    entries = [entry for each in members_of(failure) for entry in getattr(each, "transformers", ())]
    for _, step, name in entries if failure.says(_NOT_A_TABLE) else ():
        if type(name) is str and not any(
            "Vectorizer" in type(each).__name__ for each in parts(step)
        ):
            entry = _entry_of(failure, name)
            typed = entry and made_for(entry.part(entry.node.elts[-1]))
            advice = instead(repr(name), repr([name]))
            return Diagnosis("shapes", advice, typed or entry) if entry else None
    if failure.says("not a column of the dataframe"):
        for _, names in column_lists(failure):
            if absent := [name for name in names if name not in rows.value.columns]:
                return missing_column(
                    failure, rows, absent[0], _entry_of(failure, names) or failure.at
                )
    return None


def text_column(failure: Failure) -> Diagnosis | None:
    found = failure.says(
        r"could not convert string to float: (?:np\.str_\()?'(.*?)'|dtype 'str'|string dtype"
    )
    if not found or failure.operation != "call":
        return None
    for table in filter(None, [failure.receiver, *failure.at.given]):
        for name, column in columns_of(table.value):
            if not is_text(column) or (found[1] is not None and not (column == found[1]).any()):
                continue
            if name is None or table is failure.arguments.get("y_true"):
                message = say("`{code}` holds text, not numbers.", code=table.code)
                return Symptom("text-data", message, about=(table,) if name else ())
            if found[1] is not None and _is_mostly_numbers(column):
                message = say(
                    "The column `{name}` looks like numbers, but is stored as text, and `{text}` "
                    "in it cannot be read as a number.",
                    name=name,
                    text=repr(found[1][:60]),
                )
                return Diagnosis("text-data", message)
            lists = [names for _, names in column_lists(failure) if name in names]
            if (
                failure.says("Cannot use me(di)?an strategy")
                and lists
                and all(is_text(table.value[each]) for each in lists[0])
            ):
                message = say(
                    "The column `{name}` holds text, which has no mean or median. Give its "
                    'imputer `strategy="most_frequent"` or `"constant"`.',
                    name=name,
                )
                return Diagnosis("text-data", message, _imputer_of(failure, lists[0]))
            entry = _entry_of(failure, lists[-1]) if lists else None
            if entry and all(is_text(table.value[each]) for each in lists[0]):
                # The list is sound, and the steps that it goes to are not for text.
                steps = entry.part(entry.node.elts[-2])
                scaler = find_upstream(steps, lambda each: each.called.endswith("Scaler"))
                return _holds_text(table, name, scaler or origin(steps))
            place = _in_a_list(failure, name, lists[:1])
            if not (place or lists or failure.says("strategy")):
                place = _chosen_by_dropping(table)
            return _holds_text(
                table, name, place or (_entry_of(failure, lists[0]) if lists else None)
            )
    return None


def _chosen_by_dropping(table: Expression) -> Expression | None:
    made = split_input(origin(table)) or origin(table)
    return find_upstream(made, lambda each: each.called == "drop" and each.place == made.place)


def _is_mostly_numbers(column: Any) -> bool:
    texts = column.dropna().head(200).astype(str)
    return bool(texts.str.fullmatch(r"\W{0,2}\d[\d.,]*\W{0,2}").mean() > 0.5)


def _holds_text(table: Expression, name: str, place: Expression | None = None) -> Diagnosis:
    message = say(
        "The column `{name}` of `{code}` holds text, but it reaches a step that needs "
        "numbers. Encode it, or leave it out of that step.",
        name=name,
        code=table.code,
    )
    return Symptom("text-data", message, place)


def _entry_of(failure: Failure, names: list[str] | str) -> Expression | None:
    def is_entry(each: Expression) -> bool:
        return (
            type(each.node) is ast.Tuple
            and type(each.value[-1]) is type(names)
            and each.value[-1] == names
        )

    return find_upstream(failure.at, is_entry)


def _imputer_of(failure: Failure, names: list[str]) -> Expression | None:
    entry = _entry_of(failure, names)
    return entry and find_upstream(entry, lambda each: each.called == "SimpleImputer")


def _in_a_list(failure: Failure, name: str, wanted: list[list[str]]) -> Expression | None:
    lists = (each for each in upstream(failure.at) if isinstance(each.node, ast.List))
    fitting = (
        each
        for each in lists
        if each.value in wanted or (not wanted and getattr(each.parent, "arg", "") != "columns")
    )
    return next(filter(None, (literal(each, name) for each in fitting)), None)


def _gaps_in(column: Any) -> Any:
    return column.isna() if is_series(column) else column != column


def _has_gaps(column: Any) -> bool:
    return bool(sys.modules["numpy"].any(_gaps_in(column)))


def not_in_the_map(failure: Failure) -> Diagnosis | None:
    if not failure.says(_HAS_GAPS):
        return None
    for call in (each for each in upstream(failure.at) if each.called == "map" and each.given):
        column, known = call.part(call.node.func.value).value, call.given[0].value
        if not is_series(column) or type(known) is not dict:
            continue
        present = set(column.dropna())
        # A column that was overwritten holds the results by now.
        if absent := sorted(present - known.keys() - set(known.values()), key=str):
            message = say(
                "`map` gives NaN for each value that its dictionary lacks: `{names}`.",
                names=listed(map(repr, absent)),
            )
            return Diagnosis("missing-values", message, origin(call.given[0]))
    return None


def gaps(failure: Failure) -> Diagnosis | None:
    if not failure.says(_HAS_GAPS):
        return None
    labels = next(filter(None, map(failure.arguments.get, ("y", "y_true", "stratify"))), None)
    is_of_labels = labels and dimensions(labels.value) == 1 and _has_gaps(labels.value)
    if labels and is_of_labels and not failure.says("Input X"):
        column = label_column(labels, _has_gaps)
        message = say(
            "The labels `{code}` have missing values (NaN). A model cannot use rows without a "
            "label.",
            code=(column or labels).code,
        )
        return Diagnosis("missing-values", message, column)
    inputs = [] if failure.says("Input y") else [failure.receiver, *failure.at.given]
    unfilled = [
        name
        for step, names in column_lists(failure)
        for name in names
        if not any(
            word in type(part).__name__ for part in parts(step) for word in ("Imputer", "OneHot")
        )
    ]
    for table in filter(None, inputs):
        holed = [name for name, column in columns_of(table.value) if _has_gaps(column)]
        holed = [name for name in holed if name in unfilled] or (
            [] if column_lists(failure) else holed
        )
        if holed and holed[0] and is_text(table.value[holed[0]]) and not column_lists(failure):
            return _holds_text(table, holed[0])
        if holed:
            where = table.code if holed[0] is None else f"{table.code}[{holed[0]!r}]"
            cells = table.value if holed[0] is None else table.value[holed[0]]
            if sys.modules["numpy"].all(_gaps_in(cells)):
                message = say("`{code}` holds nothing but missing values (NaN).", code=where)
                return Symptom("missing-values", message)
            message = say(
                "`{code}` has missing values (NaN), and nothing fills them before they are used. "
                "Fill them, for example with `SimpleImputer` in a pipeline, or drop those rows.",
                code=where,
            )
            lists = [names for _, names in column_lists(failure) if holed[0] in names]
            entry = _entry_of(failure, lists[0]) if lists else None
            step = entry and origin(entry.part(entry.node.elts[-2]))
            return Symptom("missing-values", message, step)
    return None


RULES = (
    split_out_of_order,
    names_for_data,
    stratified_by_no_classes,
    swapped,
    text_input,
    not_a_table,
    probabilities,
    wrong_labels,
    labels_all_differ,
    row_counts,
    other_columns,
    listed_column,
    text_column,
    not_in_the_map,
    gaps,
)
