"""One small grammar for each way of cutting a text into tokens, with a sentence of it."""

from gramloom import read_grammar

DATA = read_grammar(r"""
value ::= "[" (value ("," " "* value)*)? "]" | "{" (pair ("," pair)*)? "}" | string | [0-9]+ | "null"
pair ::= string ":" value
string ::= "'" [a-z]* "'"
""")
WORDS = read_grammar("""
%tokens words
sentence ::= noun verb noun? ("and" sentence)?
noun ::= "cats" | "dogs" | "very big" noun
verb ::= "see" | "chase"
""")
BRACES = read_grammar(r"""
block ::= statement*
statement ::= "let" NAME "=" sum ";" | "while" sum "{" block "}" | "return" sum ";"
sum ::= term | sum ("+" | "-") term
term ::= NAME | NUMBER | STRING | "(" sum ")"
%token NAME ::= [a-z]+
%token NUMBER ::= [0-9]+
%token STRING ::= "'" [^'\n]* "'"
%skip SPACE ::= [ \n]+ | "/*" .*? "*/"
""")
INDENTED = read_grammar(r"""
file ::= statement+
statement ::= NAME "=" sum NEWLINE | "if" sum ":" NEWLINE INDENT statement+ DEDENT | "pass" NEWLINE
sum ::= NAME | sum "+" NAME | "(" sum ")"
%layout indentation
%brackets "(" ")"
%token NAME ::= [a-z]+
%skip SPACE ::= [ \t]+ | "#" [^\n]*
""")
TAGS = read_grammar(r"""
element ::= "<" NAME ("/>" | ">" (TEXT | element)* "</" NAME ">")
%same element NAME
%token NAME ::= [a-z]+
%token TEXT ::= [^<]+  %after ">" "/>"  %priority 1  %sample [a-z]+
""")
SOFT_LINES = read_grammar(r"""
program ::= (sum (";" | NEWLINE))*
sum ::= NAME | sum "+" NAME
%layout soft-lines
%token NAME ::= [a-z]+
%skip SPACE ::= " "
""")
CONTEXTUAL = read_grammar(
    r"""
start: entry+
entry: KEY "=" VALUE ";" | "(" entry* ")"
KEY: /[a-z]+/
VALUE: /[a-z0-9]+/
%ignore " "
""",
    "lark",
)

# A grammar, a sentence that holds "needle" or "chase", and the shortest such sentence's length.
CASES = {
    "characters": (DATA, "{'one':[1, 22,  {'two':null,'three':['x','needle',[]]}],'four':333}", 8),
    "words": (WORDS, "cats see dogs and very big very big dogs chase cats and cats see", 10),
    "lexer": (
        BRACES,
        "let ab = 1; /* note */\nwhile ab { while (ab - 2) { let cd = 'x' + (needle + 3); } }\n",
        13,
    ),
    "indentation": (
        INDENTED,
        "a = b # note\nif a:\n\tif (b +\n c):\n\t\tpass\n\n\t\td = e + needle\n\tf = g\nh = i",
        8,
    ),
    "tags": (TAGS, "<doc><one>text<br/></one><two><deep>a needle</deep></two></doc>", 9),
    "contextual": (CONTEXTUAL, "ab = cd; (ef = 12; (gh = needle;) ij = k3;)", 9),
    "soft lines": (SOFT_LINES, "a + b\nc +\n needle + d; e\n", 6),
}
