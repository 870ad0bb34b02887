from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course.files.problems import AuthoringError
from grader.course.load import load_lab
from grader.course.model import Example
from tests.course.labs import only_problem, write_lab

FULL = """\
# The *first* lab

Opening words.

## In 60 seconds

Short.

## Adding up {#sums test_total NameError}

Before.

```python run
import numpy
```

After.

## Your task

First this.

1. Add.
2. Print.

Then that.

## You are done when

- [ ] The total is right. {test_total}
- You can explain the set {a, b}

## Hints

- Use `sum`.
  {test_total}

## Hard questions

### Why?

Because.

## FAQ

### May I?

Yes.

## Further reading

A [book][b].

[b]: https://example.org/book

## Quiz

### What is $1+1$? {#add}

Think of:

- apples

1. [ ] 1
2. [x] `2`

It is two.

## Written answers

### Explain. {#why points=2.5}

Briefly.
"""


def lesson_of(tmp_path, text, files=None):
    return load_lab(write_lab(tmp_path, files, lesson=text)).lesson


def html_of(tmp_path, prose, files=None):
    return lesson_of(tmp_path, f"# T\n\n## In 60 seconds\n\n{prose}\n", files).summary


def test_every_part_is_read(tmp_path):
    lab = load_lab(write_lab(tmp_path, lesson=FULL))
    lesson = lab.lesson
    assert (lesson.title, lesson.summary) == ("The first lab", "<p>Short.</p>")
    opening, section = lesson.sections
    assert (opening.title, opening.blocks[0].html) == ("", "<p>Opening words.</p>")
    assert (section.anchor, section.topics) == ("sums", ("test_total", "NameError"))
    assert [isinstance(block, Example) for block in section.blocks] == [False, True, False]
    assert lab.environment.packages == {"numpy"}
    assert lesson.task.steps == ("Add.", "Print.")
    assert (lesson.task.intro, lesson.task.outro) == ("<p>First this.</p>", "<p>Then that.</p>")
    assert [(item.html, item.checks) for item in lesson.done_when] == [
        ("The total is right.", ("test_total",)),
        ("You can explain the set {a, b}", ()),
    ]
    assert lesson.hints[0].html == 'Use <code dir="ltr">sum</code>.'
    assert lesson.hints[0].checks == ("test_total",)
    assert lesson.hard_questions[0].answer == "<p>Because.</p>"
    assert lesson.faq[0].question == "May I?"
    assert 'href="https://example.org/book"' in lesson.further_reading
    (question,) = lesson.quiz.questions
    assert (question.id, question.answer, question.options[0]) == ("add", 1, "1")
    assert "<math" in question.question and "apples" in question.detail
    assert question.explanation == "<p>It is two.</p>"
    assert [(each.id, each.text, each.points) for each in lesson.written] == [
        ("why", "Explain.", 2.5)
    ]


@pytest.mark.parametrize(("questions", "pass_mark"), [(1, 1), (5, 3), (10, 6), (15, 9)])
def test_the_pass_mark_is_three_fifths(tmp_path, questions, pass_mark):
    quiz = "".join(f"### Q {{#q{n}}}\n- [x] a\n- [ ] b\n" for n in range(questions))
    assert lesson_of(tmp_path, f"# T\n## Quiz\n{quiz}").quiz.pass_mark == pass_mark


def test_no_break_spaces_do_not_hide_headings_or_lists(tmp_path):
    lesson = lesson_of(tmp_path, "# T\n## Your task:\n1. Add".replace(" ", "\xa0"))
    assert lesson.task.steps == ("Add",)


def test_anchors_differ_even_if_headings_do_not(tmp_path):
    lesson = lesson_of(tmp_path, "# T\nx\n## Introduction\n## A\n## A\n## ?\n## Summary\n")
    anchors = [section.anchor for section in lesson.sections]
    assert len(set(anchors)) == 6 and all(anchors)


@pytest.mark.parametrize(
    ("prose", "wanted"),
    [
        ("| a |\n|--:|\n| 1 |", '<td class="align-right">1</td>'),
        ("> [!TIP]\n> Go.", '"callout tip">\n<p class="callout-title">Tip</p>\n<p>Go.</p>\n</div>'),
        ("> [!note] *Own*\n>\n> > Quoted", "<p>Quoted</p>\n</blockquote>\n</div>"),
        ("It costs $5 or $10.", "$5 or $10"),
        ("$a < b$", "<mo>&lt;</mo>"),
        ("$$\n\\begin{aligned} a &= b \\\\ c &= d \\end{aligned}\n$$", "<mtable"),
        ("```python\nimport x\n```", '<span class="kn">import</span>'),
        ("```no-such-language\n<b>\n```", "&lt;b&gt;"),
        ("Press <kbd>Tab</kbd> in <class 'int'>", "<kbd>Tab</kbd> in &lt;class"),
    ],
)
def test_prose(tmp_path, prose, wanted):
    assert wanted in html_of(tmp_path, prose)


def test_comments_are_not_published(tmp_path):
    text = "<!-- seven -->\n# T <!-- seven -->\n## A\nx <!-- seven -->\n\n<!--\nseven\n\nseven\n-->"
    written = "\n## Written answers\n### Why? <!-- seven --> {#a}\n- <!-- seven\n  seven -->"
    assert "seven" not in repr(lesson_of(tmp_path, text + written))


def test_only_images_that_are_shown_are_taken(tmp_path):
    files = {"my figures/ä.png": b"shown", "answer.png": b"not shown"}
    lesson = lesson_of(tmp_path, "# T\n![A plot](<my figures/ä.png>)", files)
    ((address, content),) = lesson.images.items()
    assert content == b"shown"
    assert f'<img src="{address}" alt="A plot">' in lesson.sections[0].blocks[0].html
    assert f"![A plot]({address})" in lesson.markdown


@pytest.mark.parametrize(
    ("body", "line", "words"),
    [
        ("![](gone.png)", 2, "is missing"),
        ("![](solution.py)", 2, "not an image"),
        ("![](private/key.png)", 2, "never published"),
        ("![](../outside.png)", 2, "outside"),
        ("![](https://example.org/a.png)", 2, "nothing from elsewhere"),
        ("\n$\\nosuch{x}$", 3, "nosuch"),
        ("```python\nx\n## Quiz", 2, "never closed"),
        ("<!-- x\n## Quiz", 2, "never closed"),
        ("$x^$", 2, "incomplete"),
        ("> [!DANGER]\n> x", 2, "DANGER"),
        ("## Hints\n- x {test_totl}", 3, "Did you mean test_total?"),
        ("## Hints\n- x {test_private}", 3, "no check named"),
        ("## A {test_totl}", 2, "Did you mean"),
        ("## Hints\nA paragraph.", 3, "Only a list"),
        ("## Hints\n## Hints", 3, "already"),
        ("## Quizz\n### Q\n- [x] a", 4, "## Quiz"),
        ("## Quiz\n### Q\n- [x] a\n- [ ] b", 3, "needs an id"),
        ("## Quiz\n### Q {#q}\n- [ ] a\n- [ ] b", 3, "0 of them ticked"),
        ("## Quiz\n### Q {#q}\n- [x] a\n- [X] b", 3, "2 of them ticked"),
        ("## Quiz\n### Q {#q}\n- [x] a\n- [ ] b\n\n  Why.", 5, "one paragraph"),
        ("## FAQ\nLoose text.", 3, "no question"),
        ("## FAQ\n### Q", 3, "no answer"),
        ("## Written answers\n### Q {#a points=two}", 3, "not a number"),
        ("## Written answers\n### Q {#a point=2}", 3, "point means nothing"),
        ("## Written answers\n### Q {#a}\n### R {#a}", 4, "Two questions"),
        ("## Your task\n```python run\nx\n```", 3, "only in the lesson's prose"),
    ],
)
def test_faults_have_a_place_and_a_fix(tmp_path, body, line, words):
    (tmp_path / "outside.png").write_bytes(b"x")
    files = {"private/key.png": b"x", "private/more.py": "def test_private(): pass"}
    problem = only_problem(write_lab(tmp_path / "lab", files, lesson=f"# T\n{body}\n"))
    assert (problem.file.name, problem.line) == ("lab.md", line)
    assert words in str(problem)


class Unsafe(HTMLParser):
    def handle_starttag(self, tag, attrs):
        assert tag not in ("script", "style", "iframe", "form", "svg")
        for name, value in attrs:
            assert name != "style" and not name.startswith("on")
            assert not (name in ("href", "src") and value.lower().startswith("javascript"))


PIECES = [
    *("\n", "\n\n", "  ", "- ", "1. ", "> ", "[!TIP] ", "[x] ", "$", "$$", "`", "```", "{", "}"),
    *("### ", "| a |\n|:-:|\n", "<!--", "-->", "<script>x</script>", "<b onclick=x>", "\\text{"),
    *("[a](javascript:x)", "$\\text{<script>}$", "$\\style{a}{b}$", "$\\href{javascript:x}{b}$"),
    *("\n## Quiz\n", "\n## Hints\n", "\n## Task\n", "{#a}", "![a](", "\n---\n", "\r", "word"),
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_text_gives_safe_html_or_an_authoring_error(tmp_path_factory, text):
    try:
        html = html_of(tmp_path_factory.mktemp("lab"), text)
    except AuthoringError:
        return
    Unsafe().feed(html)
