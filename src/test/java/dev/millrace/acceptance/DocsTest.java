package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the manual true: its code is code that the tests compile and run, and its links lead somewhere. */
class DocsTest {
    private static final Pattern JAVA = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);
    private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]+)");

    private static List<Path> files(String folder, String ending) throws IOException {
        try (Stream<Path> files = Files.walk(Launcher.ROOT.resolve(folder))) {
            return files.filter(file -> file.toString().endsWith(ending)).toList();
        }
    }

    private static List<Path> pages() throws IOException {
        List<Path> pages = new ArrayList<>(files("docs", ".md"));
        pages.add(Launcher.ROOT.resolve("README.md"));
        return pages;
    }

    private static String compact(String code) {
        return code.replaceAll("(?m)(^|\\s)//.*$", "").replaceAll("\\s", "");
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyParagraphOfCode_isInAnExampleOrATest(Path page) throws IOException {
        StringBuilder sources = new StringBuilder();
        for (String folder : List.of(
                "examples/programs/src",
                "examples/bench/src",
                "src/test/java",
                "loaders/core/src/test",
                "gpu/src/test",
                "loaders/vision/src/test")) {
            for (Path file : files(folder, ".java")) {
                sources.append(compact(Files.readString(file)));
            }
        }
        assertThat(JAVA.matcher(Files.readString(page))
                        .results()
                        .flatMap(block -> Pattern.compile("\n\n").splitAsStream(block.group(1)))
                        .filter(paragraph -> sources.indexOf(compact(paragraph)) < 0))
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyLink_leadsToAFile(Path page) throws IOException {
        assertThat(LINK.matcher(Files.readString(page)).results().map(link -> page.resolveSibling(link.group(1))))
                .allMatch(Files::exists);
    }
}
