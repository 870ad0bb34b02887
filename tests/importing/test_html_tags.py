import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.course.importers.html_tags import html_to_markdown

SEEDED = settings(derandomize=True, deadline=None, max_examples=200)


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ('<IMG alt="a > b" src="a b.png", width=3>', "![](a b.png)"),
        ("<a class=x href='u?a=1&amp;b'>A\n<b>B</b></a>", "[A <b>B</b>](<u?a=1&amp;b>)"),
        ("<a href=u><img src=i.png></a>", "[![](i.png)](<u>)"),
        ("<h2 id=t>\n  Two <font color=red>words</font>\n</h2>", "## Two words"),
        ("a <div>    b</div>", "a\n\nb"),
        ("<tr><td>1</td><td>2</td></tr>", "1  2"),
        ("a<!-- <p> -->b<!-- never closed", "ab"),
        ("<input hidden>a<svg/>b<script>if (x<y) '</div>'</script>c", "abc"),
    ],
)
def test_tags_become_markdown(html, markdown):
    assert html_to_markdown(html)[0].strip() == markdown


PLAIN = [
    "x<y",
    " < ",
    "R&D",
    "&amp;",
    "&#60;",
    "<https://a.org>",
    "<a@b.org>",
    "\n    ",
    "<b>",
    "é",
]
TEXT = st.lists(st.sampled_from(PLAIN), max_size=5).map("".join)


@SEEDED
@given(TEXT)
def test_markdown_is_left_as_it_was(text):
    assert html_to_markdown(text) == (text, [])


@SEEDED
@given(TEXT, TEXT, st.sampled_from(["hidden", 'title="a<b" STYLE="Display : none"']))
def test_hidden_text_stays_out_however_it_nests(before, inside, hiding):
    html = f"{before}<div {hiding}>{inside}<div>secret</div>secret</div>after"
    text, notes = html_to_markdown(html)
    assert text == f"{before}after" and "left out" in notes[0]
