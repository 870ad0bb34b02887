"""Errors of NumPy, pandas, scikit-learn and matplotlib. The first rule that matches is used."""

from grader.core.learner.tutor.rules import Rule
from grader.core.protocol.messages import say

_SHAPE = r"\([\d, ]*\)"

LIBRARY_RULES = (
    Rule(
        "TypeError ValueError",
        r"from dtype\('u?int64'\) to dtype\('u?int32'\)|dtype mismatch, expected .* but got 'long "
        r"long'",
        "32-bit",
        say(
            "Python is 32-bit here, so positions and counts must be 32-bit integers. Convert the "
            "array with `.astype(np.intp)`, which works on any computer."
        ),
    ),
    Rule(
        "OverflowError ValueError",
        "out of bounds for int32|too large to convert to C|index-sized",
        "32-bit",
        say(
            "Python is 32-bit here, so NumPy's usual integers end at about 2 billion. Use "
            "`dtype=np.int64` or floats."
        ),
    ),
    Rule(
        "MemoryError",
        "",
        "memory",
        say("Your program ran out of memory. Look for a huge array or an ever-growing list."),
    ),
    Rule(
        "ValueError",
        "array is too big|Maximum allowed (?:dimension|size) exceeded",
        "memory",
        say("This array is too large for the memory available. Check the sizes that you gave it."),
    ),
    Rule(
        "NotFittedError",
        "",
        "unfitted",
        say(
            "This model has not been fitted yet. Call `fit` on it first. `cross_val_score` fits "
            "only copies of it."
        ),
    ),
    Rule(
        "ValueError",
        "contains? NaN|contains infinity|NaN to integer|non-finite values",
        "missing-values",
        say(
            "The data has missing (NaN) or infinite values. Fill them in, for example with "
            "`SimpleImputer` in a pipeline, or drop those rows."
        ),
    ),
    Rule(
        "ValueError",
        "Expected (?:a )?2(?:D array|-dimensional)",
        "shapes",
        say(
            "scikit-learn needs a table with one row for each sample. Use `reshape(-1, 1)` for "
            "one feature, `reshape(1, -1)` for one sample, or double brackets to pick a column."
        ),
    ),
    Rule(
        "ValueError",
        r"inconsistent numbers of samples: \[(?P<counts>[^\]]+)\]",
        "shapes",
        say(
            "The inputs have different numbers of rows: {counts}. Check that you have not mixed "
            "training and test data, and the order of the names before `train_test_split`."
        ),
    ),
    Rule(
        "ValueError",
        r"X has (?P<given>\d+) features, but .* expecting (?P<fitted>\d+)",
        "shapes",
        say(
            "The number of columns was {fitted} when the model was fitted, but is {given} here. "
            "Prepare both tables in the same way."
        ),
    ),
    Rule(
        "ValueError",
        "feature names should match",
        "columns",
        say(
            "These columns are not the ones that the model was fitted on. Use the same columns, "
            "in the same order."
        ),
    ),
    Rule(
        "ValueError",
        "y should be a 1d array",
        "shapes",
        say(
            "The labels must be a single column. Check the order of the arguments, and of the "
            "names before `train_test_split`."
        ),
    ),
    Rule(
        "ValueError",
        rf"broadcast.*?(?P<left>{_SHAPE}).*?(?P<right>{_SHAPE})",
        "shapes",
        say(
            "Arrays of shapes `{left}` and `{right}` do not fit together. Print each one's `shape`."
        ),
    ),
    Rule(
        "ValueError",
        rf"same first dimension.*?(?P<left>{_SHAPE}).*?(?P<right>{_SHAPE})",
        "shapes",
        say(
            "Arrays of shapes `{left}` and `{right}` do not fit together. Print each one's `shape`."
        ),
    ),
    Rule(
        "ValueError",
        "mismatch in its core dimension|not aligned",
        "shapes",
        say(
            "In a matrix product, the first array needs as many columns as the second has rows. "
            "One of them may need `.T`."
        ),
    ),
    Rule(
        "ValueError",
        r"cannot reshape array of size (?P<size>\d+) into shape (?P<shape>\(.*\))",
        "shapes",
        say(
            "An array of size {size} cannot take the shape `{shape}`. The lengths must multiply "
            "to the size."
        ),
    ),
    Rule(
        "ValueError IndexError",
        "inhomogeneous|must match exactly|same length|same size|does not match length|boolean "
        "index did not match",
        "shapes",
        say("The parts have different lengths. Print the `len` or the `shape` of each."),
    ),
    Rule(
        "IndexError",
        "too many indices|is out of bounds for array of dimension",
        "shapes",
        say("This array has fewer dimensions than the code assumes. Print its `shape`."),
    ),
    Rule(
        "ValueError",
        "truth value of an? .* is ambiguous",
        "conditions",
        say(
            "`if`, `and` and `or` need one truth value, not a whole array. Use `&` and `|` with "
            "brackets around each condition, or `.any()` or `.all()`."
        ),
    ),
    Rule(
        "ValueError TypeError",
        "could not convert string to float: .*?'(?P<text>[^']+)'",
        "text-data",
        say(
            "The text `{text}` is where a number is needed. Encode columns of text, for example "
            "with `OneHotEncoder`, or leave them out."
        ),
    ),
    Rule(
        "TypeError",
        "with string dtype|dtype 'str' does not support|string .* to numeric",
        "text-data",
        say(
            "A column of text cannot be used in this calculation. Select the numeric columns, or "
            "pass `numeric_only=True`."
        ),
    ),
    Rule(
        "ValueError",
        "Found unknown categor",
        "text-data",
        say(
            "This data has a category that the encoder did not see when it was fitted. Give the "
            "encoder a `handle_unknown` setting."
        ),
    ),
    Rule(
        "ValueError",
        "Unknown label type|mix of .*continuous|continuous is not supported",
        "labels",
        say(
            "Classifiers and their metrics need classes, but these values are continuous numbers. "
            "Use a regression model and metric, or pass predicted classes."
        ),
    ),
    Rule(
        "ValueError",
        "Target is multiclass but average",
        "labels",
        say(
            "With more than two classes, this metric needs an `average` setting, such as "
            "`average='macro'`."
        ),
    ),
    Rule(
        "ValueError",
        "n_neighbors <= n_samples|n_splits=\\d+ (?:cannot be )?greater|least populated class",
        "too-few-rows",
        say(
            "There are too few rows, in all or in one class, for this number of neighbours or "
            "folds."
        ),
    ),
    Rule(
        "ValueError",
        "Found array with 0",
        "empty",
        say("The data is empty. Check the step that selects its rows or columns."),
    ),
    Rule(
        "ValueError",
        r"The '(?P<name>\w+)' parameter",
        "parameters",
        say(
            "`{name}` was given a value that it cannot take. The error's text lists what it "
            "accepts."
        ),
    ),
    Rule(
        "ValueError",
        "Invalid parameter '(?P<name>[^']+)'",
        "parameters",
        say(
            "The model has no parameter `{name}`. In a pipeline, write the step's name, two "
            "underscores, then the parameter. `get_params()` lists them all."
        ),
    ),
    Rule(
        "ValueError",
        "random_state has no effect",
        "parameters",
        say(
            "`random_state` matters only when rows are shuffled. Add `shuffle=True`, or remove it."
        ),
    ),
    Rule(
        "TypeError AttributeError",
        "(?:ndarray|DataFrame)' object has no attribute '(?:fit|_validate_params)'|should be "
        "transformers|Last step of Pipeline|instead of a class|missing 1 required "
        "positional argument: 'self'",
        "pipelines",
        say(
            "Each step or model must be an object, as in `StandardScaler()` with its brackets. In "
            "a pipeline, the model comes last."
        ),
    ),
    Rule(
        "InvalidIndexError",
        r"slice\(",
        "indexing",
        say(
            "A pandas table cannot be indexed like an array. Use `iloc`, as in `table.iloc[:, 0]`."
        ),
    ),
)
