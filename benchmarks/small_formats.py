"""Everyday formats as grammars. Each gives documents as people write them, and an oracle that takes more."""

from functools import cache

from format_samples import WORDS

import gramloom


def _either(words):
    return " | ".join(f'"{word}"' for word in words)


# `_` is white space that people leave out, `s` is one that they put in, and `S` is one that must be there.
WRITTEN = f"""
word ::= {_either(WORDS)}
name ::= word | word | word | word "_" word | word [1-9] | [a-z]
Name ::= {_either(word.capitalize() for word in WORDS)}
int ::= [0-9] | [1-9] [0-9] | [1-9] [0-9] [0-9] [0-9]?
num ::= int | int | int "." [0-9] [0-9]?
text ::= word | word " " word | Name " " word " " word | Name " " word ", " word " " int "!"
_ ::= ""
s ::= " "
S ::= " "
nl ::= "\\n"
"""
ALLOWED = """
word ::= [a-z]+
name ::= [A-Za-z_] [A-Za-z0-9_]*
Name ::= [A-Z] [A-Za-z0-9]*
int ::= [0-9]+
num ::= int ("." [0-9]+)?
text ::= [^\\x00-\\x1f"'\\\\{}<>]*
_ ::= [ \\t\\n]*
s ::= _
S ::= [ \\t\\n]+
nl ::= _
"""

DEVELOPMENT = {
    "sql": """
        query ::= select _ ";" | select _ ";" | insert _ ";" | "DELETE" S "FROM" S name S where _ ";"
        select ::= "SELECT" S columns S "FROM" S name (S where)? (S "ORDER" S "BY" S name (S "DESC")?)?
        insert ::= "INSERT" S "INTO" S name S "VALUES" s "(" _ value (_ "," s value)* _ ")"
        columns ::= "*" | column (_ "," s column)*
        column ::= name | name | name "." name | "COUNT" _ "(" _ name _ ")"
        where ::= "WHERE" S condition
        condition ::= test | test | test S ("AND" | "OR") S condition
        test ::= name s ("=" | "<" | ">" | "<>") s value | name s "=" s value | "(" _ condition _ ")"
        value ::= num | "'" text "'" | "NULL"
    """,
    "url": """
        url ::= ("http" | "https" | "ftp") "://" word ("." word)* "." top (":" int)? path query? ("#" name)?
        top ::= "com" | "org" | "net"
        path ::= ("/" (name | name | int))*
        query ::= "?" name "=" (name | int) ("&" name "=" (name | int))*
    """,
    "timestamp": """
        stamp ::= date | date "T" time zone?
        date ::= ("19" | "20") [0-9] [0-9] "-" ("0" [1-9] | "0" [1-9] | "1" [0-2]) "-" ("0" [1-9] | [12] [0-9])
        time ::= ([01] [0-9] | "2" [0-3]) ":" [0-5] [0-9] (":" [0-5] [0-9])?
        zone ::= "Z" | [+\\-] "0" [0-9] ":" ("00" | "30")
    """,
    "version range": """
        range ::= bound (_ "," s bound)*
        bound ::= (">=" | "<" | "==" | "~=" | "!=") _ int "." int ("." int)? ("-" ("alpha" | "beta" | "rc") int)?
    """,
    "ini": """
        file ::= section+
        section ::= "[" name "]" "\\n" line+
        line ::= name " "? "=" " "? (num | name | "true" | "false") "\\n" | name " = " num "\\n" | "; " text "\\n"
    """,
    "csv": """
        file ::= "id,name,price,note\\n" row row*
        row ::= int "," word "," num "," ("\\"" text "\\"")? "\\n"
    """,
    "access log": """
        line ::= int "." int "." int "." int " - " (word | "-") " [" when "] \\"" request "\\" " status " " int
        when ::= [012] [0-9] "/" ("Jan" | "Feb" | "Mar") "/2024:" [01] [0-9] ":" [0-5] [0-9] ":" [0-5] [0-9]
        request ::= ("GET" | "GET" | "POST") " " ("/" word)+ " HTTP/1.1"
        status ::= "200" | "200" | "404" | "500"
    """,
    "css": """
        sheet ::= rule (nl rule)*
        rule ::= selector (_ "," s selector)* s "{" s (word _ ":" s value _ ";" s)+ "}"
        selector ::= simple | simple | simple s ">" s selector
        simple ::= word | "." word | "#" word | word ":" word
        value ::= word | num ("px" | "em" | "%") | "rgb(" int "," s int "," s int ")"
    """,
    "regex": """
        regex ::= branch | branch | branch "|" regex
        branch ::= piece+
        piece ::= atom | atom | atom [*+?]
        atom ::= [a-z] | [a-z] | [a-z] | [a-z] | [a-z] | "." | "\\\\" [dws] | "[" [a-z]+ "]" | "(" regex ")"
    """,
    "dot": """
        graph ::= "digraph" S Name s "{" nl (statement _ ";" nl)+ "}"
        statement ::= name (s "->" s name)+ (s attributes)? | name s attributes
        attributes ::= "[" _ attribute (_ "," s attribute)* _ "]"
        attribute ::= word _ "=" _ (name | num | "\\"" text "\\"")
    """,
    "lua": """
        block ::= statement (S statement)*
        statement ::= "local" S name s "=" s sum | name s "=" s sum | name s "=" s sum | call | call | nested
        nested ::= "if" S test S "then" S block (S "else" S block)? S "end" | "while" S test S "do" S block S "end"
        test ::= sum s ("<" | "==") s sum
        sum ::= term | term | term s [+\\-*] s sum
        term ::= name | name | name | int | int | "\\"" text "\\"" | call | "(" _ sum _ ")"
        call ::= name "(" _ (sum (_ "," s sum)*)? _ ")"
    """,
    "calls": """
        call ::= name "(" _ (argument (_ "," s argument)*)? _ ")"
        argument ::= int | name | name | call | "[" _ (int (_ "," s int)*)? _ "]"
    """,
    "arithmetic": """
        sum ::= term (s [+\\-*/] s term)*
        term ::= int | int | int | name | "(" _ sum _ ")"
    """,
    "cron": """
        line ::= field " " field " " field " " field " " field
        field ::= "*" | "*" | "*/" int | int ("," int)* | int "-" int
    """,
    "email": """
        address ::= plain | plain | Name " " Name " <" plain ">"
        plain ::= word ("." word)? ("+" word)? "@" word ("." word)? (".com" | ".org" | ".de")
    """,
    "prolog": """
        clause ::= term _ "." | term s ":-" s term (_ "," s term)* _ "."
        term ::= word "(" _ argument (_ "," s argument)* _ ")"
        argument ::= word | Name | Name | int | "[" _ "]" | "[" _ Name _ "|" _ Name _ "]" | term
    """,
    "graphql": """
        query ::= ("query" S Name s)? selection
        selection ::= "{" s field (S field)* s "}"
        field ::= name | name | name | name arguments? s selection
        arguments ::= "(" _ argument (_ "," s argument)* _ ")"
        argument ::= name _ ":" s (int | "\\"" text "\\"" | "$" name)
    """,
    "protobuf": """
        file ::= message (nl message)*
        message ::= "message" S Name s "{" nl (member nl)+ "}"
        member ::= field | field | field | field | "enum" S Name s "{" s (Name s "=" s int _ ";" s)+ "}"
        field ::= ("repeated" S)? ("string" | "int32" | "bool" | Name) S name s "=" s int _ ";"
    """,
    "pipeline": """
        line ::= command ((" | " | " && ") command)* (" > " word ".txt")?
        command ::= word (" " argument)*
        argument ::= "-" [a-z] | "--" word ("=" int)? | word | "'" text "'"
    """,
    "json path": """
        path ::= "$" step+
        step ::= "." name | "." name | ".." name | "[" (int | "*" | int ":" int) "]" | "[?(@." name test ")]"
        test ::= s ("<" | ">" | "==") s num
    """,
    "bibtex": """
        entry ::= "@" ("article" | "book") "{" word int _ "," nl field (_ "," nl field)* nl "}"
        field ::= ("title" | "author" | "note") s "=" s "{" text "}" | "year" s "=" s int
    """,
    "newick": """
        tree ::= clade ";"
        clade ::= "(" node ("," node)+ ")"
        node ::= (Name | Name | Name | Name | clade) (":" num)?
    """,
    "duration": """
        duration ::= "P" (int "Y")? (int "M")? int "D" ("T" int "H" (int "M")? (num "S")?)?
    """,
    "lambda": """
        term ::= name | name | "(" _ "fn" S name s "=>" s term _ ")" | "(" _ term S term _ ")" | int
    """,
    "spreadsheet": """
        formula ::= "=" sum
        sum ::= term | term | term [+\\-*/] sum
        term ::= cell | cell | num | ("SUM" | "MAX") "(" cell ":" cell ")" | "IF(" cell ">" num "," sum "," sum ")"
        cell ::= [A-H] int
    """,
    "pascal": """
        block ::= "begin" S statement (_ ";" s statement)* S "end"
        statement ::= set | set | set | set | "write" _ "(" _ sum _ ")" | nested
        nested ::= block | "for" S set S "to" S sum S "do" S statement
        set ::= name s ":=" s sum
        sum ::= term (s [+*] s term)*
        term ::= name | name | int | int | name "[" _ sum _ "]"
    """,
    "ldap filter": """
        filter ::= test | test | test | "(" [&|] filter filter+ ")" | "(!" filter ")"
        test ::= "(" word ("=" | ">=") (word | int | "*") ")"
    """,
    "http request": """
        request ::= ("GET" | "PUT" | "DELETE") " " ("/" word)+ " HTTP/1." [01] "\\r\\n" header+ "\\r\\n"
        header ::= Name ("-" Name)? ": " (word | int | word "/" word) "\\r\\n"
    """,
    "chess": """
        game ::= (int ". " move " " move " ")+ ("1-0" | "0-1" | "1/2-1/2")
        move ::= square | square | [KQRBN] "x"? square "+"? | [KQRBN] square | "O-O"
        square ::= [a-h] [1-8]
    """,
    "sensor log": """
        log ::= line+
        line ::= [01] [0-9] ":" [0-5] [0-9] " " ("INFO" | "INFO" | "WARN") " " word (" " word "=" "-"? num)+ "\\n"
    """,
}

# These were held out from the search, and then used to develop the rules for samples.
SECOND = {
    "makefile": """
        file ::= (assign | target | target)+
        assign ::= Name " = " word (" " word)* "\\n"
        target ::= word ":" (" " word ".o")* "\\n" ("\\t" word (" " ("-" [a-z] | "$(" Name ")" | word))+ "\\n")+
    """,
    "geometry": """
        shape ::= "POINT" s "(" point ")" | "LINE" s ring | "POLYGON" s "(" ring ("," s ring)* ")" | group
        group ::= "GROUP" s "(" shape ("," s shape)* ")"
        ring ::= "(" point ("," s point)+ ")"
        point ::= "-"? num S "-"? num
    """,
    "type": """
        type ::= Name | Name | Name | Name "<" _ type (_ "," s type)* _ ">" | type "[]" | function
        function ::= "(" _ (name _ ":" s type (_ "," s name _ ":" s type)*)? _ ")" s "=>" s Name
    """,
    "subtitle": """
        file ::= (int "\\n" time " --> " time "\\n" "- " text "\\n\\n")+
        time ::= "00:" [0-5] [0-9] ":" [0-5] [0-9] "," [0-9] [0-9] [0-9]
    """,
    "assembly": """
        program ::= ((name ":\\n")? "  " instruction "\\n")+
        instruction ::= ("mov" | "add" | "cmp") " " register ", " operand | ("jmp" | "jne") " " name | "ret"
        operand ::= register | "#" int | "[" register (" + " int)? "]"
        register ::= "r" [0-7]
    """,
    "search query": """
        query ::= clause (S ("AND" | "OR") S clause)*
        clause ::= term | term | term | "NOT" S term | "(" _ query _ ")"
        term ::= word | word ":" (word | int | "\\"" text "\\"") | word ":[" int S "TO" S int "]"
    """,
    "nginx": """
        file ::= directive (nl directive)*
        directive ::= setting | setting | setting | word (S "/" word)? s "{" nl (directive nl)+ "}"
        setting ::= name (S (int | word | "on" | "off"))+ _ ";"
    """,
    "metric": """
        line ::= name ("{" label ("," label)* "}")? " " num (" " int)?
        label ::= word "=\\"" text "\\""
    """,
    "svg path": """
        path ::= "M" s point (s ("L" s point | "H" s num | "C" s point S point S point))+ (s "Z")?
        point ::= num _ "," _ num
    """,
    "basic": """
        program ::= (int " " statement "\\n")+
        statement ::= simple | simple | simple | "IF " sum [<>] sum " THEN " simple
        simple ::= "LET " [A-Z] "=" sum | "PRINT " (sum | "\\"" text "\\"") | "GOTO " int
        sum ::= term ([+*] term)*
        term ::= [A-Z] | [A-Z] | int | int | "(" sum ")"
    """,
    "mac table": """
        line ::= byte ":" byte ":" byte ":" byte " " ("up" | "down") " vlan=" int
        byte ::= [0-9a-f] [0-9a-f]
    """,
    "dice": """
        roll ::= term (s [+\\-] s term)*
        term ::= int? "d" int ("k" int)? | int? "d" int | int | "(" roll ")"
    """,
}

HELD_OUT = {
    "docker image": """
        image ::= (word "." ("io" | "com") (":" int)? "/")? word ("/" word)? (":" tag | "@sha256:" hex hex hex)?
        tag ::= "latest" | int "." int ("-" word)?
        hex ::= [0-9a-f] [0-9a-f] [0-9a-f] [0-9a-f]
    """,
    "g-code": """
        program ::= (command "\\n")+
        command ::= move | move | "M" int " S" int | "G28" | "; " text
        move ::= "G" [01] " X" num " Y" num (" Z" "-"? num)? (" F" int)?
    """,
    "hosts": """
        file ::= (line "\\n")+
        line ::= address "\\t" host (" " word)* | address "\\t" host | "# " text
        address ::= int "." int "." int "." int
        host ::= word ("." word)*
    """,
    "xpath": """
        path ::= (("/" | "/" | "//") step)+ ("/@" word)?
        step ::= word | word | "*" | word "[" test "]"
        test ::= int | "@" word "='" word "'" | "last()"
    """,
    "cookie": """
        header ::= name "=" (word | int) ("; " attribute)*
        attribute ::= "Secure" | "HttpOnly" | "Path=/" word? | "Max-Age=" int | "SameSite=" ("Lax" | "Strict")
    """,
    "molecule": """
        formula ::= part+ (("+" | "-") [1-3]?)?
        part ::= element [2-9]? | element [2-9]? | element | "(" part part+ ")" [2-4]
        element ::= "H" | "C" | "O" | "N" | "Na" | "Cl" | "Fe" | "S"
    """,
    "signature": """
        signature ::= "def" S name _ "(" _ (parameter (_ "," s parameter)*)? _ ")" (s "->" s type)?
        parameter ::= name _ ":" s type (s "=" s int)?
        type ::= Name | Name | Name | Name "[" _ type (_ "," s type)* _ "]"
    """,
    "firewall": """
        rule ::= ("allow" | "deny") " " ("tcp" | "udp") " from " source " to " source (" port " ports)?
        source ::= "any" | "10." int "." int ".0/" ("16" | "24")
        ports ::= int ("," int)* | int ":" int
    """,
    "recurrence": """
        rule ::= "FREQ=" ("DAILY" | "WEEKLY" | "MONTHLY") (";INTERVAL=" int)? (";BYDAY=" day ("," day)*)? end?
        day ::= "MO" | "TU" | "WE" | "TH" | "FR"
        end ::= ";COUNT=" int | ";UNTIL=202" [4-9] "0" [1-9] [12] [0-8]
    """,
    "template": """
        body ::= (word " " | word " " | "{{ " name ("|" word)? " }}" | block)+
        block ::= "{% if " name " %}" body "{% endif %}" | "{% for " name " in " name " %}" body "{% endfor %}"
    """,
    "ledger": """
        entry ::= "2024/0" [1-9] "/" [12] [0-8] " " Name "\\n" posting posting+
        posting ::= "  " Name (":" Name)+ "  " "-"? int "." [0-9] [0-9] " " ("EUR" | "USD") "\\n"
    """,
    "sequent": """
        sequent ::= (formula (_ "," s formula)* s)? "|-" s formula
        formula ::= atom | atom | atom s ("&" | "->") s atom
        atom ::= [p-t] | [p-t] | [p-t] | "~" atom | "(" _ formula _ ")"
    """,
}


@cache
def _grammar(format, tokens):
    rules = (DEVELOPMENT | SECOND | HELD_OUT)[format]
    return gramloom.read_grammar("\n".join(line.strip() for line in (rules + tokens).splitlines()))


def documents(format, count, seed):
    """Distinct documents of up to 400 characters."""
    drawn = gramloom.sample(_grammar(format, WRITTEN), 20 * count, seed, weighted=True)
    return list(dict.fromkeys(text for text in drawn if len(text) <= 400))[:count]


def oracle(format):
    return gramloom.Parser(_grammar(format, ALLOWED)).accepts
