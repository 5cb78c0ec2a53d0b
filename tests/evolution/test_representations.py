import json
import random
import re

import numpy as np
import pytest
from reference.evolution import map_codons

from gramloom import Evolution, GramloomError, Parser, evolve, read_grammar
from gramloom.evolution.breeding import Breeder
from gramloom.evolution.genotypes import Mapper
from gramloom.evolution.kernels import Ragged
from gramloom.evolution.productions import Productions
from gramloom.evolution.settings import METHODS, Settings
from gramloom.runtime.parallel.threads import Threads

SLIDE = read_grammar("""
start ::= expr op expr | expr
expr ::= term op term | "(" term op term ")"
term ::= "x" | "0.5"
op ::= "+" | "-" | "*" | "/"
""")
INDIRECT = read_grammar('e ::= t "+" e | t\nt ::= "x" | "y" | "(" e ")"')
NESTED = read_grammar('e ::= "(" e "+" e ")" | "[" e "]" | "x" | "y"')
RICH = read_grammar(r"""
line ::= item ("," item)* "é÷"? | ""
item ::= [a-c]+ | "\"" [^"]{0,3} "\"" | "<" line ">" | [α-ω😀]
""")
WORDS = read_grammar('%tokens words\ns ::= np "sees it" | s "and" s | ""\nnp ::= "the" [a-c] "dog"{1,2}')


def generations(grammar, count=8, **settings):
    """Every text of a run with a fitness that favours long ones."""
    with Evolution(grammar, population=60, jobs=1, **settings) as engine:
        for _ in range(count):
            texts = engine.ask()
            engine.tell([-len(text) for text in texts])
            yield from texts


def nesting(text):
    return max(np.cumsum([0, *((char in "([") - (char in ")]") for char in text)]))


def test_the_slides_ge_example():
    grammar = read_grammar('movement ::= "left" | "back" | "right" | "front"')
    assert Mapper(grammar, "ge").texts([[38, 46, 39, 6]]) == ["right"]


def test_the_slides_sge_examples():
    mapper = Mapper(SLIDE, "sge")
    assert mapper.list_sizes() == [1, 2, 4, 3]
    genotypes = [[[0], [0, 1], [0, 1, 0, 1], [0, 2, 1]], [[1], [1, 0], [0, 0, 0, 1], [2, 3, 1]]]
    assert mapper.texts(genotypes) == ["x+0.5*(x-0.5)", "(x*x)"]


def test_the_slides_dsge_example():
    grammar = read_grammar(
        'number ::= digit "." digit digit | "-" digit "." digit digit\ndigit ::= '
        + " | ".join(f'"{n}"' for n in range(10))
    )
    assert Mapper(grammar, "dsge").texts([[[1], [1, 5, 9]]]) == ["-1.59"]


def test_sge_sizes_are_exact_under_direct_and_indirect_recursion():
    assert Mapper(NESTED, "sge", recursion=3).list_sizes() == [1, 2, 4, 8]
    assert Mapper(INDIRECT, "sge", recursion=2).list_sizes() == [1, 2, 4, 1, 2, 4]


def test_sge_crosses_whole_lists_and_mutates_one_used_gene():
    parents = [[[0], [0, 1], [0, 1, 0, 1], [0, 2, 1]], [[1], [1, 0], [0, 0, 0, 1], [2, 3, 1]]]

    def children(mother, **settings):
        breeder = Breeder(Productions(SLIDE), Settings(method="sge", recursion=0, paper=True, **settings))
        used = [[1, 2, 4, 3], [1, 1, 2, 1]]
        rows = [
            [n for genes, count in zip(*pair) for n in (len(genes), count, 0, *genes)]
            for pair in zip(parents, used)
        ]
        made = breeder.breed(
            Ragged.of_rows(rows), np.array([[mother, 1 - mother]] * 300), np.uint64(1), Threads(1)
        )
        for row in map(made.genomes.row, range(300)):
            yield tuple(tuple(row[start:end]) for start, end in [(3, 4), (7, 9), (12, 16), (19, 22)])

    crossed = set(children(0, crossover=1, mutation=0))
    assert len(crossed) == 16
    assert all(list(genes) in (a, c) for child in crossed for genes, a, c in zip(child, *parents))
    for child in children(1, crossover=0, mutation=1):
        changed = [np.flatnonzero(np.array(genes) != old).tolist() for genes, old in zip(child, parents[1])]
        assert changed in ([[0], [0], [0], [0]], [[0], [0], [1], [0]])


@pytest.mark.parametrize("method", ["ge", "dsge"])
def test_reference_mappings(shared_data, method):
    files = sorted((shared_data / "evolution" / "mappings").glob(f"{method}-*.json"))
    assert len(files) == 6
    for file in files:
        given = json.loads(file.read_text())
        grammar = read_grammar(
            given["grammar"]["bnf"].replace("> ", ">").replace(" <", "<").replace(" ", ""), dialect="sge"
        )
        pairs = given["genotype_to_phenotype_mappings"]
        genotypes = [json.loads(key if key[0] == "[" else f"[{key}]") for key in pairs]
        if method == "dsge":
            names = [name[1:-1] for name in given["grammar"]["nonterminals"]]
            genotypes = [[lists[names.index(name)] for name in grammar.alternatives] for lists in genotypes]
        texts = Mapper(grammar, method, wraps=30).texts(genotypes)
        assert [text or "MappingException" for text in texts] == list(pairs.values()), file.name


@pytest.mark.parametrize("single", [False, True])
def test_ge_maps_as_the_plain_algorithm_does(single):
    grammar = read_grammar('s ::= e\ne ::= e op e | "(" s ")" | "x" | "y" | "z"\nop ::= "+" | "*"')
    rng = random.Random(0)
    genotypes = [rng.choices(range(256), k=rng.randrange(30)) for _ in range(500)]
    texts = Mapper(grammar, "ge", wraps=2, codon_for_single=single).texts(genotypes)
    assert texts == [map_codons(grammar, codons, 2, single) for codons in genotypes]
    assert 20 < texts.count(None) < 450


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("paper", [False, True])
def test_every_text_is_in_the_language(method, paper):
    for grammar in (RICH, WORDS, INDIRECT):
        texts = list(generations(grammar, 4, method=method, paper=paper, max_size=120))
        assert len(set(texts)) == len(texts) > 20
        assert all(Parser(grammar).accepts_all(texts, jobs=1))
    assert all(text == " ".join(text.split()) for text in generations(WORDS, 1, method=method))


@pytest.mark.parametrize("method", METHODS)
def test_one_genotype_maps_to_one_text(method):
    with Evolution(RICH, method=method, population=100, max_depth=6, jobs=1) as engine:
        for _ in range(5):
            engine.tell([-len(text) for text in engine.ask()])
        clones = np.array([[index, -2] for index in range(100)])
        again = engine.breeder.breed(engine.population.genomes, clones, np.uint64(99), engine.threads)
        assert again.programs.texts() == engine.population.programs.texts()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("paper", [False, True])
def test_limits_are_hard(method, paper):
    texts = generations(NESTED, 25, method=method, paper=paper, max_depth=4, mutation=0.5)
    assert max(map(nesting, texts)) == 3
    texts = generations(NESTED, 25, method=method, paper=paper, max_size=9)
    assert max(len(re.findall(r"[(\[xy]", text)) for text in texts) == 9


@pytest.mark.parametrize("method", ["sge", "dsge"])
def test_recursion_is_limited_for_each_non_terminal(method):
    grammar = read_grammar('a ::= "a" a | b\nb ::= "b" b | ""')
    assert set(generations(grammar, 20, method=method, recursion=3)) == {
        "a" * m + "b" * n for m in range(4) for n in range(4)
    }
    assert max(map(nesting, generations(INDIRECT, 20, method=method, recursion=2))) == 2


def test_a_limit_below_the_least_depth_states_it():
    with pytest.raises(GramloomError, match="least depth is 3"):
        evolve(SLIDE, len, max_depth=2)


@pytest.mark.parametrize("paper", [False, True])
def test_alternatives_past_a_codons_values_are_reached(paper):
    grammar = read_grammar("s ::= " + " | ".join(f'"{n}"' for n in range(40)))
    texts = generations(grammar, 60, method="ge", codon_bits=2, paper=paper, mutation=0.5)
    assert set(texts) == set(map(str, range(40)))


def test_repetitions_keep_their_bounds():
    grammar = read_grammar('s ::= item (" and " item){4,9}\nitem ::= "p" | "q"')
    for method in METHODS:
        assert {text.count("and") + 1 for text in generations(grammar, method=method)} == set(range(5, 11))


@pytest.mark.parametrize("source", ['s ::= s s | "a" | ""', 'a ::= a | "a"'])
def test_cyclic_grammars_end(source):
    for method in METHODS:
        assert (
            evolve(
                read_grammar(source), lambda text: abs(len(text) - 1), method, population=20, generations=3
            ).best
            == "a"
        )


def test_a_vast_shortest_sentence_is_refused():
    source = "\n".join(f"a{n} ::= a{n + 1} a{n + 1}" for n in range(120)) + '\na120 ::= "x"'
    with pytest.raises(GramloomError, match="1,329,227"):
        evolve(read_grammar(source), len)


@pytest.mark.parametrize("method", METHODS)
def test_samples_are_in_the_first_population(method):
    samples = ['ab,"日\0x",<😀,<>>é÷', "", "<" * 80 + "β" + ">" * 80]
    with Evolution(RICH, method=method, start_from=samples, population=10, codon_bits=3) as engine:
        assert engine.ask()[:3] == samples
    with Evolution(WORDS, method=method, start_from=["the  b dog dog sees it and"]) as engine:
        assert engine.ask()[0] == "the b dog dog sees it and"


def test_a_sample_outside_the_language_or_the_limits_is_named():
    with pytest.raises(GramloomError, match='not in the language: unexpected "z"'):
        Evolution(NESTED, start_from=["[z]"])
    with pytest.raises(GramloomError, match="a sample's depth is 3"):
        Evolution(NESTED, start_from=["[[x]]"], max_depth=2)


def test_a_long_genome_of_which_little_is_used_has_whole_children():
    productions = Productions(read_grammar('s ::= "a" | "b" s'))
    breeder = Breeder(productions, Settings(method="ge", crossover=0, mutation=0))
    parents = Ragged.of_rows([[1, *[0] * 300]])
    children = breeder.breed(parents, np.zeros((4, 2), np.int64), np.uint64(0), Threads(1))
    assert children.programs.texts() == ["a"] * 4
    assert (children.genomes.ends - children.genomes.starts).tolist() == [2 * 1 + 32] * 4
