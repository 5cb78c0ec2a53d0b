"""Small grammars with lexers, one for each layout."""

BLOCKS = r"""
file ::= stmt+
stmt ::= NAME "=" expr NEWLINE @4 | "if" expr ":" NEWLINE INDENT stmt+ DEDENT | "match" "=" "None" NEWLINE
       | "print" expr NEWLINE @0
expr ::= atom @2 | "-" expr | atom "+" expr
atom ::= NAME | STRING | "(" expr ")" @0.5

%layout indentation
%brackets "(" ")"
%reserved "else"
%soft "match"
%tight-before ":" ")"
%tight-after "("
%token NAME ::= LETTER+  %sample "x" | "y" | "if"
%token STRING ::= "'''" .*? "'''"  %sample "'''" [a-z\n]* "'''"
%fragment LETTER ::= [a-zA-Z]
%skip SPACE ::= " "+ | "#" [^\n]*
%skip JOIN ::= "\\\n"  %joins-lines
"""
TAGS = r"""
element ::= "<" NAME (NAME "=" VALUE){0,1} ("/>" | ">" (TEXT | element){0,2} "</" NAME ">")
%same element NAME
%preamble "<?xml version='1.0'?>"
%token NAME ::= [a-z]+ (?! [0-9])
%token VALUE ::= "'" [a-z]* "'"
%token TEXT ::= [^<]+  %after ">" "/>"  %priority 1  %sample [a-z=]+
%skip SPACE ::= " "+  %not-after "<" "</"
%skip DECLARATION ::= "<?" .*? "?>"  %after ^
"""
SOFT = r"""
program ::= statement*
statement ::= sum end
end ::= ";" | NEWLINE
sum ::= NAME | sum "+" NAME | "+" NAME
%layout soft-lines
%literals ignore-case
%token NAME ::= [a-z]+  %ignore-case
%skip SPACE ::= " "
"""
CALLS = r"""
block ::= stat*
stat ::= "local" NAME "=" expr | NAME "(" (expr ("," expr)*)? ")" | "if" expr "then" block "end" @0.3
expr ::= NAME | INT | FLOAT | STRING | "-" expr | expr ".." INT @0.3
%soft "then"
%token NAME ::= LETTER (LETTER | [0-9])*
%token INT ::= [0-9]+ | [0-9]+ "e" [0-9]
%token FLOAT ::= [0-9] "." [0-9]
%token STRING ::= "[[" .*? "]]"
%fragment LETTER ::= [a-z]
%skip SPACE ::= [ \n]+
%skip COMMENT ::= "--" [^\n]*
%skip NOTE ::= "--<" .*? ">"  %priority 1
"""
