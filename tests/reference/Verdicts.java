import java.nio.file.*;
import java.util.*;
import org.antlr.v4.Tool;
import org.antlr.v4.runtime.*;
import org.antlr.v4.runtime.misc.ParseCancellationException;
import org.antlr.v4.tool.Grammar;
import org.antlr.v4.tool.LexerGrammar;

/**
 * Takes triples of a grammar, its start rule, and a file of texts, one a line in hex. For each triple it prints the
 * number of ANTLR's complaints and its verdicts. A text is valid if it is read to its end without any error.
 */
public class Verdicts {
    public static void main(String[] arguments) throws Exception {
        for (int at = 0; at < arguments.length; at += 3) {
            Path path = Path.of(arguments[at]).toAbsolutePath();
            Tool tool = new Tool(new String[] {"-lib", path.getParent().toString(), "-encoding", "UTF-8"});
            String vocabulary = tool.parseGrammar(path.toString()).getOptionString("tokenVocab");
            Grammar grammar, tokens;
            if (vocabulary == null) {
                grammar = tokens = tool.loadGrammar(path.toString());
            } else {
                tokens = tool.loadGrammar(path.resolveSibling(vocabulary + ".g4").toString());
                String text = Files.readString(path).replaceFirst("tokenVocab\\s*=\\s*\\w+\\s*;", "");
                grammar = new Grammar(path.toString(), text, (LexerGrammar) tokens, null);
            }
            StringBuilder verdicts = new StringBuilder(tool.getNumErrors() + tool.errMgr.warnings + " ");
            for (String line : Files.readAllLines(Path.of(arguments[at + 2]))) {
                String text = new String(HexFormat.of().parseHex(line), "UTF-8");
                verdicts.append(accepts(grammar, tokens, arguments[at + 1], text) ? 1 : 0);
            }
            System.out.println(verdicts);
        }
    }

    static boolean accepts(Grammar grammar, Grammar tokens, String start, String text) {
        Lexer lexer = tokens.createLexerInterpreter(CharStreams.fromString(text));
        lexer.removeErrorListeners();
        lexer.addErrorListener(new BaseErrorListener() {
            @Override
            public void syntaxError(Recognizer<?, ?> r, Object o, int l, int c, String m, RecognitionException e) {
                throw new ParseCancellationException();
            }
        });
        CommonTokenStream stream = new CommonTokenStream(lexer);
        ParserInterpreter parser = grammar.createParserInterpreter(stream);
        parser.removeErrorListeners();
        parser.setErrorHandler(new BailErrorStrategy());
        try {
            parser.parse(grammar.getRule(start).index);
            return stream.LA(1) == Token.EOF;
        } catch (ParseCancellationException | EmptyStackException rejected) {
            return false;
        }
    }
}
