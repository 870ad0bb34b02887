from tools.protocol_ts import TARGET, typescript


def test_the_typescript_types_are_those_of_the_python():
    assert TARGET.read_text("utf-8") == typescript(), "Run `python tools/protocol_ts.py`."
