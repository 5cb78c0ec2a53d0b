import pytest

from gramloom import FileFunction, GramloomError, Mutator, read_grammar, target_words

TARGET = '''
KEYWORDS = {"select": 4096}

def run(text, *, strict: bool = True):
    """A docstring has too many words."""
    import tokenize_later
    raise ValueError(tokenize_later.first(text))
'''


def test_the_words_are_the_short_constants_of_the_files_that_run(tmp_path):
    (tmp_path / "program.py").write_text(TARGET)
    (tmp_path / "tokenize_later.py").write_text("import only_imported\ndef first(text): return text == '<=>'")
    (tmp_path / "only_imported.py").write_text("UNUSED = 'elsewhere'")
    words = target_words(FileFunction(f"{tmp_path}/program.py:run"), "x")
    assert words == ["<=>", "select", "4096"]  # first those of the functions that ran


def test_damage_puts_added_words_where_the_grammar_has_no_place_for_them():
    mutator = Mutator(read_grammar('list ::= "a" ("," "a")*'), ["a,a"])
    mutator.add_words(["<=>"])
    assert any("<=>" in mutator.damage("a,a,a", seed) for seed in range(200))
    assert not any("<=>" in mutator.mutate("a,a,a", seed) for seed in range(200))
    with pytest.raises(GramloomError, match="a list of texts"):
        mutator.add_words("word")


def test_damage_puts_neighbouring_words_together_at_a_rare_place_of_a_long_text():
    text = "(" + "a," * 300 + "a)"
    mutator = Mutator(read_grammar('list ::= "(" "a" ("," "a")* ")"'), [text])
    mutator.add_words(["on", "delete"])
    found = [mutator.damage(text, seed) for seed in range(1500)]
    assert f"{text}on delete " in found and text[:-1] in found
