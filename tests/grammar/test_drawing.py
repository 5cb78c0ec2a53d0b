from bs4 import BeautifulSoup

from gramloom import Parser, learn, read_grammar

GRAMMAR = read_grammar('S ::= "<b>" T+\nT ::= "&" | "(" S ")"')


def labels(markup):
    page = BeautifulSoup(markup, "html.parser")
    assert not page.select("svg b")
    return page.find_all("text")


def test_a_tree_keeps_its_text_in_order_along_the_bottom():
    drawn = labels(Parser(GRAMMAR).parse("<b>&(<b>&)")._repr_svg_())
    bottom = [label for label in drawn if label["y"] == drawn[-1]["y"]]
    assert [label.text for label in sorted(bottom, key=lambda label: int(label["x"]))] == [
        '"<b>"',
        '"&"',
        '"("',
        '"<b>"',
        '"&"',
        '")"',
    ]


def test_grammars_and_results_draw_themselves():
    assert {'"<b>"', "T"} <= {label.text for label in labels(GRAMMAR._repr_html_())}
    assert '"<b>"' in {label.text for label in labels(learn(["<b>"])._repr_html_())}
