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
