import java.nio.file.*;
import java.util.*;
import org.antlr.v4.Tool;
import org.antlr.v4.runtime.*;
import org.antlr.v4.tool.Grammar;

/** For each NAME.g4, prints ANTLR's complaints, and its verdict on each line of NAME.g4.hex. */
public class Verdicts {
    public static void main(String[] paths) throws Exception {
        for (String path : paths) {
            Tool tool = new Tool();
            Grammar grammar = tool.loadGrammar(path);
            StringBuilder verdicts = new StringBuilder(tool.getNumErrors() + tool.errMgr.warnings + " ");
            for (String line : Files.readAllLines(Path.of(path + ".hex"))) {
                String text = new String(HexFormat.of().parseHex(line), "UTF-8");
                Lexer lexer = grammar.createLexerInterpreter(CharStreams.fromString(text));
                ParserInterpreter parser = grammar.createParserInterpreter(new CommonTokenStream(lexer));
                parser.removeErrorListeners();
                parser.setErrorHandler(new BailErrorStrategy());
                try {
                    parser.parse(grammar.getRule("start").index);
                    verdicts.append(1);
                } catch (org.antlr.v4.runtime.misc.ParseCancellationException rejected) {
                    verdicts.append(0);
                }
            }
            System.out.println(verdicts);
        }
    }
}
