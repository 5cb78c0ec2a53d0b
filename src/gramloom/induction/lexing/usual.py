"""What many languages have. These are guesses only: the oracle confirms each before it is used."""

LINE_COMMENTS = ("//", "#", "--", ";", "%", "!")
# Three equals signs stand for three or more.
BLOCK_COMMENTS = (
    ("/*", "*/"),
    ("<!--", "-->"),
    ("<?", "?>"),
    ("--[[", "]]"),
    ("--[=[", "]=]"),
    ("--[==[", "]==]"),
    ("#[[", "]]"),
    ("#[=[", "]=]"),
    ("#[==[", "]==]"),
    ("#[===[", "]===]"),
    ("(*", "*)"),
    ("{-", "-}"),
    ("#|", "|#"),
    ("#=", "=#"),
    ("#[", "]#"),
    ("<#", "#>"),
    ("{#", "#}"),
    ("{", "}"),
)
# Comments of whole lines: an opener, its closer, and the pattern of the openers that go with that closer.
LINE_BLOCKS = (
    ("=begin", "=end", "=begin"),
    ("=pod", "=cut", "=[a-z]"),
    ("__END__", "", "__END__"),
    ("__DATA__", "", "__DATA__"),
)
QUOTES = ('"""', "'''", '"', "'", "`")
LONG_QUOTES = (("[[", "]]"), ("[=[", "]=]"), ("[==[", "]==]"), ("$$", "$$"), ("<![CDATA[", "]]>"))
# These are operators too, so what comes before them decides.
AMBIGUOUS_QUOTES = (("/", "/"), ("<", ">"))
HERE_OPENERS = ("<<", "<<-", "<<~", "<<<")
# What may enclose the text after a head such as `%w`.
DELIMITERS = (*zip("([{</|!#,", ")]}>/|!#,"), ('"', '"'), ("'", "'"), ('"""', '"""'))
INTERPOLATIONS = (("{", "}"), ("${", "}"), ("#{", "}"), ("$(", ")"))
SIGILS = {
    "$": "VARIABLE",
    "@": "AT_NAME",
    "@@": "AT_AT_NAME",
    ":": "SYMBOL",
    "%": "PERCENT_NAME",
    "&": "AMPERSAND_NAME",
    "?": "QUERY_NAME",
    "'": "QUOTED_NAME",
    "`": "BACKQUOTED_NAME",
    "#": "HASH_NAME",
    "\\": "ROOTED_NAME",
}
FINAL_MARKS = {"?": "PREDICATE", "!": "BANG_NAME", "'": "PRIMED_NAME", ":": "LABEL"}
STRING_MARKS = ("$", "@", "$@", "@$", ":")  # that may be a string's prefix
STRING_PREFIXES = ("r", "b", "f", "u", "R", "B", "F", "U", "L", "E", "rb", "br", "rf", "fr", "u8")
MEMBER_MARKS = (".", "?.", "&.", "->", "?->", "::", "\\")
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
        "+ - * / % ** // & | ^ << >> >>> .. ~ @ && || ?? == != < > <= >= <> ~= === !== <=> =~ !~ and or xor in is",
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
# Keywords that tend to stand in each other's places, and that many languages do not reserve.
LIKE_WORDS = tuple(
    group.split()
    for group in (
        "in of",
        "catch except rescue finally ensure",
        "return throw raise yield echo print assert defer go",
        "import include require include_once require_once",
        "break continue next redo retry fallthrough",
        "public private protected internal static final abstract sealed open override virtual readonly volatile "
        "transient extern external inline async unsafe partial native synchronized lazy mutable operator infix "
        "implicit explicit required suspend",
        "ref out params vararg noinline crossinline",
        "class struct interface enum trait record object union",
        "extends implements permits",
        "and or xor mod div rem",
        "if unless while until",
        "var val let const my our",
        "get set",
    )
)
# Where these are keywords, people seldom use them as names, whatever a lax parser allows.
RESERVED = """
    break case catch class const continue do done elif else elseif elsif esac extends fi finally for if implements
    instanceof return switch then throw throws try until while
""".split()  # noqa: SIM905
QUALIFIERS = ("type", "default", "static", "async", "abstract", "const", "function", "readonly")
SMALL_KIN = (("==", "!=", "<", "<=", ">", ">="), ("+", "-", "*", "/"))  # for formats, where queries are few
KEYWORDS = """
    abstract as assert async await bool boolean break byte case catch char class const continue debugger def default
    defer del delete do double elif else elseif elsif end enum except export extends extern final finally float fn for
    foreach from func function global goto if impl implements import in inline instanceof int interface lambda let
    local long loop match mut namespace native new nonlocal of override package pass private protected pub public
    raise register repeat restrict return short signed sizeof static strict struct switch synchronized then throw
    throws transient try typedef typeof union unless unsigned until using var void volatile when where while with yield
""".split()  # noqa: SIM905

# Constructs of many languages, where `a` is a name and `1` a literal. Each is learned if the oracle takes it.
EXPRESSIONS = (
    *(
        "1 + 1",
        "1 * 1",
        "1 < 1",
        "1 == 1",
        "1 & 1",
        "1 && 1",
        "a = 1",
        "a += 1",
        "1 ? 1 : 1",
        "1 if 1 else 1",
    ),
    *("- 1", "! 1", "not 1", "++ a", "a ++", "( a ) 1", "( int ) 1", "1 as a", "1 is a", "1 instanceof a"),
    *("a . a", "a ?. a", "a -> a", "a :: a", "a [ 1 ]", "a [ 1 : 1 ]", "a ( )", "a ( 1 , 1 )"),
    *("a ?. ( )", "a ?. [ 1 ]", "a . class", "a . this", "a :: new"),
    *(
        "a => 1",
        "( ) => 1",
        "( ) -> 1",
        "( a , a ) => { }",
        "( a , a ) -> { }",
        "await 1",
        "yield 1",
        "sizeof ( a )",
    ),
    *(
        "new a ( )",
        "new a ( ) { }",
        "new a [ 1 ]",
        "new a [ ] { 1 , 1 }",
        "[ 1 , 1 ]",
        "{ a : 1 }",
        "( 1 , 1 )",
    ),
)
STATEMENTS = (
    *("if ( 1 ) { } else { }", "if 1 { } else { }", "while ( 1 ) { }", "while 1 { }", "do { } while ( 1 )"),
    *(
        "for ( ; ; ) { }",
        "for ( a = 1 ; 1 ; a ++ ) { }",
        "for ( a a : a ) { }",
        "for ( a in a ) { }",
        "for a in a { }",
    ),
    *(
        "switch ( 1 ) { case 1 : a ( ) ; default : a ( ) ; }",
        "try { } catch ( a ) { }",
        "try { } catch ( a a ) { }",
    ),
    *(
        "try { } finally { }",
        "return 1",
        "throw a",
        "break",
        "continue",
        "break a",
        "continue a",
        "goto a",
        "assert 1",
    ),
    *("a : a ( )", "{ }", "class a { }", "interface a { }", "struct a { }", "enum a { }", "enum a { a , a }"),
    *(
        "enum a { a = 1 , a , }",
        "namespace a { }",
        "a a , a",
        "var a , a",
        "let a , a",
        "const a = 1",
        "static a a",
    ),
    *("function a ( ) { }", "func a ( ) { }", "fn a ( ) { }", "import a", "import a . *", "import a as a"),
    *("void a ( ) { }", "void a ( )", "static { }"),
)
CONTENTS = (
    "a = 1 , a = 1",
    "a : 1 , a : 1",
    "1 => 1 , 1 => 1",
    "... a",
    "a ...",
    "* a",
    "1 , 1",
    "a := 1",
    "a , a",
)  # of brackets
