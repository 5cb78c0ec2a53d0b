"""The rules of the language for each kind of group: a list of items, or a block of statements."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, pairwise

from gramloom.grammar.model import Body
from gramloom.induction.output.algebra import Definitions, choice, repeat
from gramloom.induction.passive.expressions import ATOM, BLOCK, POSTFIX, SLOT, Part, Phrases, as_lists
from gramloom.induction.passive.rulebook import SURPRISE, Rulebook
from gramloom.induction.passive.statements import Cutter, Signature, Statement, signature
from gramloom.induction.passive.token_trees import ELEMENT, NEWLINE, enclosed

_ITEM_NAMES = {"object": "member", "arguments": "argument", "empty_element": "attributes"}
_CLAUSES, _SUITE, _ANY_STATEMENT = "clauses", "suite", "\0statement"
_Blocks = dict[str, list[list[Statement]]]  # by kind


def general_rules(phrases: Phrases, cutter: Cutter, check: Callable[[], None]) -> Definitions:
    writer = _Writer(phrases, cutter, check)
    writer.write_blocks([kind for kind in writer.book.names if kind.endswith(BLOCK)])
    for kind in phrases.levels:
        if not kind.endswith(BLOCK):
            writer.write_list(kind)
    writer.write_tails()
    return writer.book.tidied()


class _Writer:
    def __init__(self, phrases: Phrases, cutter: Cutter, check: Callable[[], None]) -> None:
        self.book, self._levels, self._cutter = Rulebook(phrases, check), phrases.levels, cutter
        # With no operators, brackets have nothing to group but a list.
        self._lists_need_no_marks = phrases.juxtaposed and not phrases.infixes
        self._simple: list[Body] = []  # the statements that have a terminator
        self._tails = defaultdict[str, list[list[Part]]](list)

    def _named(self, name: str, items: Sequence[Sequence[Part]], any_value: bool = False) -> Body:
        return self.book.named(name, self.book.alternatives(items, name, any_value))

    def _with_tail(self, parts: list[Part], at: int, name: str) -> list[Part]:
        """With one part for all from `at` on. Its rule serves every tail that starts with the same token."""
        key = f"{parts[at].key}\0{name}"
        if key not in self.book.names:
            self.book.names[key] = self.book.define(f"{parts[at].key}_{name}".removeprefix(":_"))[0]
        self._tails[key].append(parts[at:])
        return [*parts[:at], Part(key, parts[at].first)]

    def _with_clauses(self, parts: list[Part]) -> list[Part]:
        """What a keyword adds to an item, as in a comprehension, is alike in all kinds of list."""
        for at, (left, part) in enumerate(pairwise(parts[:-2]), 1):
            if left.key == SLOT and part.key.isalpha() and part.key.islower():
                return self._with_tail(parts, at, _CLAUSES)
        return parts

    def _with_suite(self, statement: Statement) -> list[Statement]:
        """All statements such as `if a: b` share what follows the colon. Here `b` is a statement too."""
        parts = as_lists(statement.parts)
        keys = [part.key for part in parts]
        if not (NEWLINE in self._cutter.terminators and ":" in keys and keys[0].isalpha()):
            return [Statement(parts, statement.ending)]
        at = keys.index(":")
        if NEWLINE in keys or not parts[at + 1 :] or statement.ending != NEWLINE:
            ending = [Part(statement.ending, parts[0].first)] if statement.ending else []
            return [Statement(self._with_tail(parts + ending, at, _SUITE), "")]
        head = self._with_tail([*parts[: at + 1], Part(_ANY_STATEMENT, parts[at].first)], at, _SUITE)
        return [Statement(head, ""), Statement(parts[at + 1 :], NEWLINE)]

    def write_tails(self) -> None:
        self.book.names[_ANY_STATEMENT], bodies = self.book.define("inline_statement")
        bodies += self._simple
        for key, tails in self._tails.items():
            name = self.book.names[key]
            bodies = self.book.alternatives(tails, name)
            self.book.rules[name] += [repeat(choice(bodies), 1)] if key.endswith(_CLAUSES) else bodies

    def write_list(self, kind: str) -> None:
        (key, role), name = kind.split("\0"), self.book.names[kind]
        levels = [parts for _, parts in self._levels[kind]]
        marks = Counter(part.key for part in chain(*levels) if part.key in (",", ";"))
        items, trailing, several = list[list[Part]](), False, False
        if marks[";"] > marks[","] / 2:  # the commas are inside the items
            del marks[","]
            levels = list(map(as_lists, levels))
        for parts in filter(None, levels):
            cuts = [-1, *(at for at, part in enumerate(parts) if part.key in marks), len(parts)]
            pieces = [parts[begin + 1 : end] for begin, end in pairwise(cuts)]
            trailing, several = trailing or not pieces[-1], several or len(pieces) > 1
            items += pieces if pieces[-1] else pieces[:-1]
        separator = choice(self.book.body([mark]) for mark in marks)
        body = self._named(
            _ITEM_NAMES.get(name, f"{name}_item"), [*map(self._with_clauses, items)], role == ATOM
        )
        if role == ATOM and not marks and self._lists_need_no_marks:
            body = repeat(body)
        body += repeat(separator + body) * several + repeat(separator, 0, 1) * trailing
        may_be_empty = not all(levels) or (several and (role == POSTFIX) == (key[0] == "("))
        self.book.rules[name].append(enclosed(key, repeat(body, int(not may_be_empty), 1)))

    def write_blocks(self, kinds: Sequence[str]) -> None:
        headers: dict[str, list[list[Part]]] = {kind: [] for kind in kinds}
        blocks: _Blocks = {kind: [] for kind in kinds}
        for kind in kinds:
            for group, parts in self._levels[kind]:
                header, statements = self._cutter.cut(group, parts)
                if kind in self._cutter.headed and statements:
                    header = statements.pop(0).parts
                headers[kind] += [as_lists(header)] if header else []
                blocks[kind].append(list(chain(*map(self._with_suite, statements))))
        contents: dict[str, Body] = {}
        for pool in _pools(blocks):
            contents |= self._contents({kind: blocks[kind] for kind in pool})
        for kind in kinds:
            name = self.book.names[kind]
            head = self._named(f"{name.removesuffix('_block')}_head", headers[kind])
            self.book.rules[name].append(enclosed(kind.split("\0")[0], head + contents.get(kind, ())))

    def _contents(self, blocks: _Blocks) -> dict[str, Body]:
        """These kinds of block share their statements, but for those that one of them plainly never has."""
        every = list(chain(*blocks.values()))
        hosts, company = _hosts(blocks), _company(every)
        classes = defaultdict[tuple[int, tuple[str, ...]], list[tuple[Statement, bool]]](list)
        for block in every:
            for at, statement in enumerate(block, 1):
                own = signature(statement.parts)
                classes[company[own], hosts[own]].append((statement, at == len(block)))
        options = {kind: defaultdict[int, list[tuple[Body, Body]]](list) for kind in blocks}
        for (family, kinds), statements in sorted(classes.items(), key=lambda item: -len(item[1])):
            written = self._statement(statements, "content" if kinds[0].startswith(ELEMENT) else "statement")
            for kind in kinds:
                options[kind][family].append(written)
        contents = {}
        for kind, found in blocks.items():
            is_single = max(map(len, found)) == 1 and not any(each.ending for each in chain(*found))
            runs = []
            for rules in options[kind].values():
                whole, unended = choice(body for body, _ in rules), [body for _, body in rules if body]
                runs.append(whole if is_single else repeat(whole) + choice([whole, *unended]))
            contents[kind] = repeat(choice(runs), int(all(found)), 1)
        return contents

    def _statement(self, statements: Sequence[tuple[Statement, bool]], name: str) -> tuple[Body, Body]:
        """Any of them, and those that may go without their terminator. Each comes with whether it ends its block."""
        ended = {
            parts[-1].key
            for (parts, ending), _ in statements
            if ending and parts and self._cutter.needs_terminators
        }
        ended -= {parts[-1].key for (parts, ending), last in statements if not (ending or last)} - {SLOT}
        simple, compound, unended = [], [], False
        endings, alone = dict[str, None](), dict[str, None]()
        for (parts, ending), last in statements:
            if parts and parts[-1].key in ended and (ending or last):
                simple.append(parts)
                unended |= not ending
            else:
                if parts:
                    compound.append(parts)
                alone["" if ending == NEWLINE and parts else ending] = None
            endings[ending] = None
        plain = self._named(f"simple_{name}", simple)
        bodies = [plain + choice(self.book.body([key]) for key in endings if key)] if plain else []
        self._simple += bodies
        bodies += self.book.alternatives(compound, name, any_value=all(last for _, last in statements))
        bodies += (self.book.body([key]) for key in alone if key)
        return self.book.named(name, bodies), plain if unended else ()


def _uses(blocks: _Blocks) -> dict[str, Counter[Signature]]:
    return {kind: Counter(signature(each.parts) for each in chain(*found)) for kind, found in blocks.items()}


def _pools(blocks: _Blocks) -> list[list[str]]:
    """Kinds of block are pooled if most statements of the smaller have signatures that the larger has too."""
    uses, pools = _uses(blocks), list[list[str]]()
    for kind in sorted(filter(uses.__getitem__, uses), key=lambda kind: -uses[kind].total()):
        for pool in pools:
            if sum(uses[kind][each] for each in uses[pool[0]]) > uses[kind].total() / 2:
                pool.append(kind)
                break
        else:
            pools.append([kind])
    return pools


def _hosts(blocks: _Blocks) -> dict[Signature, tuple[str, ...]]:
    """The kinds of block that may hold each. Style alone keeps some statements out, so it takes much evidence."""
    uses = _uses(blocks)
    users = Counter(own for block in chain(*blocks.values()) for own in {signature(s.parts) for s in block})
    shares = {
        kind: found.total() / sum(each.total() for each in uses.values()) for kind, found in uses.items()
    }
    return {
        own: tuple(kind for kind in blocks if uses[kind][own] or count * shares[kind] < 4 * SURPRISE)
        for own, count in users.items()
    }


def _company(blocks: Sequence[list[Statement]]) -> dict[Signature, int]:
    """A number for each signature. Those with different numbers are never in one block, and not by chance."""
    families: list[set[Signature]] = []
    held = Counter(frozenset(signature(each.parts) for each in block) for block in blocks if block)
    for signatures in held:
        met = [family for family in families if family & signatures]
        families = [family for family in families if family not in met] + [set(signatures).union(*met)]
    mixing = sum(len(block) > 1 for block in blocks) / len(blocks)
    sizes = [sum(count for each, count in held.items() if each & family) for family in families]
    # A rare keyword is often alone in its block.
    least = [3 if min(family)[0].isalpha() else 0.5 for family in families]
    return {
        own: at + 1 if least[at] <= mixing * sizes[at] and sizes[at] < max(sizes) else 0
        for at, family in enumerate(families)
        for own in family
    }
