from reference.grammars import all_strings

from gramloom.induction.corpus import Corpus
from gramloom.induction.rules import START
from gramloom.induction.search import search
from gramloom.runtime.budget import Budget
from gramloom.runtime.progress import ignore


def found(corpus, **options):
    return search(corpus, Budget(), 0, 1, ignore, **options)


def derives(rules, string, longest=12):
    """Leftmost rewriting, which is slow but plainly right."""
    forms, seen = [START], set()
    for form in forms:
        at = next((place for place, symbol in enumerate(form) if symbol < "\uffff"), None)
        if at is not None and string.startswith(form[:at]) and len(form) <= longest:
            fresh = {form[:at] + rule[1:] + form[at + 1 :] for rule in rules if rule[0] == form[at]} - seen
            seen |= fresh
            forms += fresh
    return string in seen


def test_a_start_that_accepts_a_negative_is_repaired():
    corpus = Corpus(["a" * n + "b" * n for n in range(1, 9)], ["aab", "abb"])
    start = {START + corpus.spell("a") + START: 1.0, START + START + corpus.spell("b"): 1.0, START: 1.0}
    rules = found(corpus, start=start)
    accepted = [text for text in all_strings(6) if text and derives(rules, corpus.spell(text))]
    assert accepted == ["ab", "aabb", "aaabbb"]


def test_a_veto_adds_negatives():
    corpus = Corpus(["a" * n for n in range(1, 20) if n != 5])
    assert derives(found(corpus), corpus.spell("aaaaa"))
    assert not derives(found(corpus, veto=lambda current, candidate: ["aaaaa"]), corpus.spell("aaaaa"))
