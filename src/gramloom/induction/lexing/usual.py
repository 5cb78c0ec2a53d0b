"""What many languages have. These are guesses only: the oracle confirms each before it is used."""

LINE_COMMENTS = ("//", "#", "--", ";", "%", "!")
BLOCK_COMMENTS = (
    ("/*", "*/"),
    ("<!--", "-->"),
    ("<?", "?>"),
    ("--[[", "]]"),
    ("--[=[", "]=]"),
    ("--[==[", "]==]"),
    ("(*", "*)"),
    ("{-", "-}"),
    ("#|", "|#"),
    ("#=", "=#"),
    ("#[", "]#"),
    ("<#", "#>"),
    ("{#", "#}"),
    ("{", "}"),
)
QUOTES = ('"""', "'''", '"', "'", "`")
LONG_QUOTES = (("[[", "]]"), ("[=[", "]=]"), ("[==[", "]==]"), ("$$", "$$"), ("<![CDATA[", "]]>"))
# These are operators too, so what comes before them decides.
AMBIGUOUS_QUOTES = (("/", "/"), ("<", ">"))
STRING_PREFIXES = ("r", "b", "f", "u", "R", "B", "F", "U", "L", "E", "rb", "br", "rf", "fr", "u8")
NUMBER_SUFFIXES = (
    "j",
    "J",
    "n",
    "l",
    "L",
    "u",
    "U",
    "ul",
    "UL",
    "ll",
    "LL",
    "ull",
    "ULL",
    "f",
    "F",
    "d",
    "D",
)
SEPARATORS = (",", ";")
BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))

CONSTANTS = (
    "true",
    "false",
    "nil",
    "null",
    "NULL",
    "none",
    "undefined",
    "True",
    "False",
    "None",
    "NaN",
    "Infinity",
)
# Tokens that tend to stand in each other's places.
KIN = tuple(
    group.split()
    for group in (
        "+ - * / % ** // & | ^ << >> >>> .. ~ @ && || ?? == != < > <= >= <> ~= === !== <=> =~ and or xor in is",
        "= += -= *= /= %= **= //= &= |= ^= <<= >>= >>>= &&= ||= ??= @= .= :=",
        "- + ! ~ # & * ++ -- not typeof void delete await",
        ". ?. -> :: :",
        "-> -- => <-",
        ", ;",
        "break continue pass debugger",
        "return throw raise yield del assert",
        "global nonlocal",
        "var let const local",
        " ".join([*CONSTANTS, "this super ..."]),
        "graph digraph",
    )
)
SMALL_KIN = (("==", "!=", "<", "<=", ">", ">="), ("+", "-", "*", "/"))  # for formats, where queries are few
KEYWORDS = """
    abstract as assert async await bool boolean break byte case catch char class const continue debugger def default
    defer del delete do double elif else elseif elsif end enum except export extends extern final finally float fn for
    foreach from func function global goto if impl implements import in inline instanceof int interface lambda let
    local long loop match mut namespace native new nonlocal of override package pass private protected pub public
    raise register repeat restrict return short signed sizeof static strict struct switch synchronized then throw
    throws transient try typedef typeof union unless unsigned until using var void volatile when where while with yield
""".split()  # noqa: SIM905
