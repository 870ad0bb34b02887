from grader.marking.reports.similarity import SimilarityIndex
from tests.marking.samples import RIGHT

UNUSUAL = """
def mean(values):
    total, seen = 0.0, 0
    while seen < len(values):
        total = total + values[seen] * 1.0
        seen += 1
    return total / max(seen, 1)

def median(values):
    rest = list(values)[:]
    while len(rest) > 2:
        rest.remove(min(rest)); rest.remove(max(rest))
    return (rest[0] + rest[-1]) * 0.5
"""
DISGUISED = UNUSUAL.replace("total", "acc").replace("rest", "xs").replace(":\n", ":  # mine\n\n")


def pairs(scheme, programs):
    likeness = SimilarityIndex(scheme.starter, scheme.solution)
    for number, code in enumerate(programs):
        likeness.add(f"s{number}", code)
    return [pair["students"] for pair in likeness.pairs()]


def test_a_copy_is_found_through_new_names_and_comments(scheme):
    assert pairs(scheme, [UNUSUAL, *[RIGHT] * 10, DISGUISED]) == [["s0", "s11"]]


def test_the_starter_and_the_expected_answer_are_no_evidence(scheme):
    assert pairs(scheme, [scheme.starter, scheme.starter, scheme.solution, scheme.solution]) == []


def test_what_much_of_the_class_wrote_is_no_evidence(scheme):
    assert pairs(scheme, [*[UNUSUAL] * 12, *[RIGHT] * 12]) == []


def test_sharing_a_part_is_not_near_identical(scheme):
    half = UNUSUAL.partition("def median")[0]
    assert pairs(scheme, [UNUSUAL, half + RIGHT]) == []
