import pytest
from bs4 import BeautifulSoup

from gramloom import grammar_page, read_grammar


def test_users_text_stays_text_and_the_page_needs_nothing_else():
    grammar = read_grammar(
        r'S ::= "<b>" <\x3cscript\>>{2,5} | "$a$ &amp;" [<&]*' + "\n" + r'<\x3cscript\>> ::= "[/x]"'
    )
    page = BeautifulSoup(grammar_page(grammar), "html.parser")
    assert {'"<b>"', "<script>", '"$a$ &amp;"', '"[/x]"', "2 to 5"} <= {
        label.text for label in page.find_all("text")
    }
    assert len(page.find_all("svg")) == 2
    assert not page.find_all(["script", "b", "link", "img"])


def drawn(text):
    """The first diagram's width and height, and the label, left and bottom of each box."""
    svg = BeautifulSoup(grammar_page(read_grammar(text)), "html.parser").svg
    boxes = [
        (box.find_next("text").text, float(box["x"]), float(box["y"]) + float(box["height"]))
        for box in svg.find_all("rect")
    ]
    return float(svg["width"]), float(svg["height"]), boxes


@pytest.mark.parametrize("form", ["{}", '"a" | {}', "({})?", "({})*", '"a" ("b" | ({})+)? "c"', '{} | "a"'])
def test_a_long_sequence_is_broken_into_rows_that_are_all_in_the_picture(form):
    words = [f'"word{number}"' for number in range(40)]
    width, height, boxes = drawn("s ::= " + form.format(" ".join(words)))
    assert [label for label, _, _ in boxes if "word" in label] == words
    assert width < 1120
    assert max(bottom for _, _, bottom in boxes) < height


def test_alternatives_start_in_line_and_many_short_ones_stand_in_columns():
    assert len({left for _, left, _ in drawn('s ::= "a" | "a long one"')[2]}) == 1
    _, height, boxes = drawn("s ::= " + " | ".join(f'"{number}"' for number in range(40)))
    assert len(boxes) == 40
    assert height < 400


@pytest.mark.parametrize(
    ("body", "boxes"),
    [('"x" ("," "x")*', 2), ('"x" ("," "x")+', 3), ('"x" ("," "y")*', 3), ('"x" (("," ";") "x")*', 4)],
)
def test_only_a_list_with_a_separator_of_one_symbol_is_one_loop(body, boxes):
    assert len(drawn(f"s ::= {body}")[2]) == boxes


def test_the_deepest_nesting_is_drawn():
    assert len(drawn("s ::= " + '("a" | "b" ' * 98 + ")" * 98)[2]) == 196


def test_a_large_grammar_has_an_index_and_short_facts():
    rules = "\n".join(f'r{number} ::= "a" r{(number + 1) % 50} | "b"' for number in range(50))
    page = BeautifulSoup(grammar_page(read_grammar(rules)), "html.parser")
    assert "r29 and 20 more" in page.table.text
    assert {link.text: page.find(id=link["href"][1:]).h2.text for link in page.nav.find_all("a")} == {
        f"r{number}": f"r{number}" for number in range(50)
    }
