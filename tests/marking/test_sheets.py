import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.errors import UserError
from grader.marking.intake.person import Person
from grader.marking.lms.gradebook import fill_gradebook, read_gradebook
from grader.marking.lms.roster import read_roster
from grader.marking.policy.people import match_people
from grader.marking.sheets import csv_text, read_sheet


def as_excel_saves(text):
    rows = [[cell.replace(".00", ",00") for cell in row] for row in csv.reader(io.StringIO(text))]
    width = len(rows[0])
    rows = [["Autumn term"] + [""] * (width - 1), *rows, [""] * width]
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=";").writerows(rows)
    return "\ufeff" + buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "student,name\n00417,Student A\n",
        as_excel_saves("STUDENT,Name\n00417,Student A\n"),
        "sep=;\nStudent ID;First name;Last name\n 00417 ;Student;A",
        "name\tstudent\nStudent A\t00417\nStudent A\t00417\n",
        "Student\nstudent,name\n00417,Student A\n",
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(text):
    assert read_roster("r.csv", text.encode()) == [Person("00417", "Student A", logins=("00417",))]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("student,name\ns1,Zo\xe9".encode("cp1252"), "Save it as 'CSV UTF-8'"),
        (b"who,name\ns1,A", "no header row"),
        (b"student,name\n", "no students"),
        (b"student,name\ns1,A\nS1,B", "line 3 has the same id as r.csv, line 2"),
        (b"student,name\n,A", "line 2 has no student id"),
        (b"student,name\n1.23457E+11,A", "rounded an id"),
        (b"student,name\ns1,A, Student", "more cells than the header"),
        (b'student,name\ns1,"A\ns2,B', "bad CSV"),
    ],
)
def test_a_bad_roster_is_named(content, cause):
    with pytest.raises(UserError, match=cause):
        read_roster("r.csv", content)


def listed(student, name=""):
    return Person(student, name, logins=(student,))


@pytest.mark.parametrize(
    ("people", "rows", "expected"),
    [
        ([listed("00417")], [listed("417")], {0: 0}),
        ([listed("07")], [listed("7"), listed("07")], {1: 0}),
        ([Person("x", "leeada", "canvas", "1")], [listed("s1", "Ada Lee")], {0: 0}),
        ([Person("x", "A Lee", "moodle", "1")], [listed("s1", "A Lee"), listed("s2", "A Lee")], {}),
        ([Person("x", "A Lee", "moodle", "7")], [listed("7", "B Kim")], {}),
        (
            [Person("x", "leea", "canvas", "2")],
            [listed("1", "A Lee"), listed("2", "A Lee")],
            {1: 0},
        ),
        ([Person("x", "A Lee", "moodle", "1"), Person("y", "A Lee")], [listed("s", "A Lee")], {}),
        ([Person("lab", typed_name="S1")], [listed("s1")], {0: 0}),
        ([Person("lab", typed_name="s1"), listed("s1")], [listed("s1")], {0: 1}),
        ([Person("x", "A Lee", "canvas", "1")], [Person("y", "A Lee", "canvas", "2")], {}),
    ],
)
def test_people_are_matched_only_where_it_is_clear(people, rows, expected):
    assert match_people(people, rows) == expected


CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 0 (3306),Lab 1 (3307),Final Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"A, Student",4411,S417,sa,X,5.00,,
"B, Student",4412,S418,sb,X,4.00,9.00,
"C, Student",4413,S419,sc,X,4.00,,
"""
MOODLE = """\
Identifier,Full name,Grade,Maximum grade,Last modified (grade),Feedback comments
Participant 4411,Student A,,10.00,-,Well done
Participant 4412,Student B,9.00,10.00,-,
"""
GERMAN_MOODLE = """\
ID,Vollständiger Name,Bewertung,Bestwertung,Zuletzt geändert (Bewertung)
Teilnehmer/in4411,Student A,,"100,00",-
"""
BLACKBOARD = """\
"Last Name","First Name","Username","Total [Total Pts: up to 10 Score] |1","Lab 1 [Total Pts: 10 Score] |88120"
"A","Student","sa","",""
"B","Student","sb","9.00","9.00"
"""  # noqa: E501
BRIGHTSPACE = """\
OrgDefinedId,Last Name,First Name,Lab 1 Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator
#00417,A,Student,,#
#00418,B,Student,9.00,#
"""


def fill(text, grades, column=None):
    return fill_gradebook(read_gradebook("g.csv", text.encode(), column, ["Lab 1"]), grades, 10)


@pytest.mark.parametrize("save", [str, as_excel_saves])
@pytest.mark.parametrize(
    ("platform", "text", "expected"),
    [
        ("canvas", CANVAS, ["A, Student", "4411", "S417", "sa", "X", "7.5"]),
        ("moodle", MOODLE, ["Participant 4411", "Student A", "7.5", "10.00", "-", "Well done"]),
        ("moodle", GERMAN_MOODLE, ["Teilnehmer/in4411", "Student A", "75", "100.00", "-"]),
        ("blackboard", BLACKBOARD, ["A", "Student", "sa", "7.5"]),
        ("brightspace", BRIGHTSPACE, ["#00417", "A", "Student", "7.5", "#"]),
    ],
)
def test_only_graded_students_are_in_the_upload(save, platform, text, expected):
    grades = [
        (Person("a", "Student A", platform, "4411"), 7.5),
        (Person("b", "Student B", platform, "4412"), None),
        (Person("z", "Student Z", platform, "9"), 3),
    ]
    filled = fill(save(text), grades)
    header, row = csv.reader(io.StringIO(filled.content.decode()))
    assert [cell.replace(",00", ".00") for cell in row] == expected
    assert set(header) <= set(next(csv.reader(io.StringIO(text))))
    assert (filled.platform, list(filled.left_out)) == (platform, ["z"])


def test_an_excused_student_stays_excused():
    filled = fill(CANVAS.replace("9.00", "EX"), [(listed("sb"), 3)])
    assert (filled.rows, list(filled.left_out)) == (0, ["sb"])


def test_a_moodle_group_grades_its_members_and_not_the_student_with_its_number():
    text = (
        "Identifier,Full name,Group,Grade,Maximum grade\n"
        "Participant 58,Student A,Team Red,,10\n"
        "Participant 59,Student B,Team Blue,,10\n"
        "Participant 60,Student C,Team Blue,,10\n"
    )
    content = fill(text, [(Person("t", "Team Blue", "moodle", "58"), 4)]).content.decode()
    assert [line[:14] for line in content.splitlines()[1:]] == ["Participant 59", "Participant 60"]


def test_zeros_that_excel_dropped_are_put_back():
    assert b"00417" in fill(BLACKBOARD.replace('"sa"', "417"), [(listed("00417"), 1)]).content


def test_an_unclear_column_is_asked_for():
    with pytest.raises(UserError, match=r"--column .* 'Lab 0 \(3306\)', 'Lab 1 \(3307\)'"):
        read_gradebook("g.csv", CANVAS.encode())
    assert fill(CANVAS, [(listed("sa"), 10)], "lab 0").content.endswith(b",5\r\n")


def test_a_gradebook_serves_as_a_roster():
    assert [person.student for person in read_roster("g", CANVAS.encode())] == [
        "S417",
        "S418",
        "S419",
    ]


def test_text_is_never_a_formula():
    row = ["=1+1", "+x", " @x", "-2+3", "a;=1", "-", "-2", 1.5, None]
    assert csv_text([row]) == "'=1+1,'+x,' @x,'-2+3,a;'=1,-,-2,1.5,\r\n"


@settings(derandomize=True, deadline=None)
@given(st.text('a1=+-@;,"\t\n é', min_size=1, max_size=8), st.sampled_from(",;\t"))
def test_what_is_written_reads_back(text, delimiter):
    content = csv_text([["student", "name"], ["s", text]], delimiter).encode()
    [row] = read_sheet("s", content, lambda header: "name" in header, "").rows
    assert row[1] == text.strip()
