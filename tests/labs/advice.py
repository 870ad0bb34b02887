def assert_advice(report, expected):
    """Just these checks fail, each with these words in its advice. Others may be blocked."""
    unmet = [each for each in report["checks"] if each["outcome"] not in ("passed", "blocked")]
    advice = {each["id"]: each["message"] for each in unmet}
    assert report["error"] is None
    assert advice.keys() == expected.keys(), advice
    assert {name: text for name, text in advice.items() if expected[name] not in text} == {}
