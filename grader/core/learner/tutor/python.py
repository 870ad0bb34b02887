"""Errors of the language itself. The first rule that matches is used."""

from grader.core.learner.tutor.rules import Rule
from grader.core.protocol.messages import say

PYTHON_RULES = (
    Rule(
        "TypeError AttributeError",
        "ellipsis",
        "placeholder",
        say("A value here is still the placeholder `...`. Replace it with your own code."),
    ),
    Rule(
        "TypeError AttributeError",
        "NoneType",
        "none",
        say(
            "A value here is `None`. It may be a placeholder that you have not filled in, or the "
            "result of a function that has no `return`."
        ),
    ),
    Rule(
        "NotImplementedError",
        "",
        "placeholder",
        say("This part is not written yet. Replace the `raise` line with your own code."),
    ),
    Rule(
        "UnboundLocalError",
        r"variable '(?P<name>\w+)'",
        "undefined-name",
        say(
            "`{name}` is set inside this function, but is used before that. Pass it in as an "
            "argument, or set it first."
        ),
    ),
    Rule(
        "ModuleNotFoundError",
        "'(?P<name>[^']+)'",
        "imports",
        say(
            "There is no module `{name}` in this lab. Check the spelling. Other packages cannot "
            "be installed here."
        ),
    ),
    Rule(
        "TypeError",
        r"(?:method|function)' (?:object is not|and)|and '\w*(?:method|function)'",
        "types",
        say(
            "This is a function, not its result. Call it with round brackets, as in "
            "`values.mean()`."
        ),
    ),
    Rule(
        "TypeError",
        "'(?P<kind>[^']+)' object is not callable",
        "types",
        say(
            "A value of type `{kind}` cannot be called. Remove the round brackets, use square "
            "ones, or check that you have not reused a function's name."
        ),
    ),
    Rule(
        "TypeError",
        "object is not (?:subscriptable|iterable)|non-iterable",
        "types",
        say("This needs a collection, such as a list, but it got a single value."),
    ),
    Rule(
        "TypeError",
        "can only concatenate str|'str' and '(?:int|float)'|'(?:int|float)' and 'str'",
        "types",
        say(
            "Text and numbers cannot be combined directly. Convert one with `float(text)` or "
            "`str(number)`."
        ),
    ),
    Rule(
        "TypeError",
        "(?:unsupported operand|not supported between).*?'(?P<left>[^']+)' and '(?P<right>[^']+)'$",
        "types",
        say("This operation does not work between a `{left}` and a `{right}`."),
    ),
    Rule(
        "TypeError",
        "unexpected keyword argument '(?P<name>[^']+)'. Did you mean '(?P<meant>[^']+)'",
        "misspelt-name",
        say("There is no `{name}`. Did you mean `{meant}`?"),
    ),
    Rule(
        "TypeError",
        "unexpected keyword argument '(?P<name>[^']+)'",
        "arguments",
        say("This function has no argument called `{name}`. Check the spelling."),
    ),
    Rule(
        "TypeError",
        "missing .*required .*argument",
        "arguments",
        say(
            "This call lacks an argument. If you are using a class, make an object first, as in "
            "`StandardScaler()`."
        ),
    ),
    Rule(
        "TypeError",
        "takes .* (?:was|were) given",
        "arguments",
        say("This call has the wrong number of arguments."),
    ),
    Rule(
        "TypeError IndexError",
        "cannot be interpreted as an integer|indices must be|only integers|must be of integer",
        "indexing",
        say(
            "A whole number is needed here. `/` always gives a decimal number, while `//` and "
            "`int()` give whole ones."
        ),
    ),
    Rule(
        "TypeError",
        "unhashable type",
        "keys",
        say("A list, a dictionary or an array cannot be a key. Use a number, text or a tuple."),
    ),
    Rule(
        "IndexError",
        "",
        "indexing",
        say(
            "This position does not exist. Counting starts at 0, so the last position is one less "
            "than the length."
        ),
    ),
    Rule(
        "ValueError",
        "values to unpack",
        "unpacking",
        say("The number of names left of `=` differs from the number of values on the right."),
    ),
    Rule(
        "ValueError",
        "invalid literal for int|could not convert string to float: ''",
        "types",
        say("This text is not a number of the kind needed here. Print it to see what it holds."),
    ),
    Rule(
        "ValueError",
        "(?:max|min|argmax|argmin).*empty",
        "empty",
        say("There is nothing to choose from: the collection is empty. Fill it first."),
    ),
    Rule(
        "RuntimeError",
        "changed size during iteration",
        "loops",
        say(
            "The loop changes the collection that it is going through. Loop over a copy, made "
            "with `list()`."
        ),
    ),
    Rule(
        "ZeroDivisionError",
        "",
        "division",
        say("This divides by zero. Check whether something is empty, or a count is 0."),
    ),
    Rule(
        "RecursionError",
        "",
        "recursion",
        say(
            "A function keeps calling itself. It needs a case in which it returns without doing so."
        ),
    ),
    Rule(
        "FileNotFoundError",
        "",
        "files",
        say("That file is not here. Your program cannot see the files on your own computer."),
    ),
    Rule(
        "URLError ConnectionError",
        "",
        "network",
        say("Programs here cannot use the internet. Use the data that comes with the lab."),
    ),
    Rule(
        "RuntimeError OSError",
        "can't start new thread|does not support processes",
        "threads",
        say("Python here has no threads or processes. Use an ordinary loop instead."),
    ),
    Rule(
        "EOFError",
        "no more input",
        "input",
        say("Your program keeps calling `input()`, but nobody types during a Check."),
    ),
    Rule(
        "SystemExit",
        "",
        "exit",
        say("Your program ended itself here, so the lines after this did not run."),
    ),
    Rule("AssertionError", "", "assertion", say("The condition in an `assert` is not true.")),
)
