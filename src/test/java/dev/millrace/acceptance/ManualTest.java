package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.Manual.Program;
import dev.millrace.testkit.LocalBroker;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the manual true. */
class ManualTest {
    private static final String PAGES = "dev.millrace.acceptance.Manual#pages";
    private static final String CLASS_PATH = System.getProperty("java.class.path");
    private static final String DECIMAL = "\\d+\\.\\d+";

    private static Stream<MatchResult> matches(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results();
    }

    private static void compile(Program program, Path classes) throws IOException {
        Path file = Files.writeString(classes.resolve(program.name() + ".java"), program.code());
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int exit = ToolProvider.getSystemJavaCompiler()
                .run(
                        null,
                        errors,
                        errors,
                        "-proc:none",
                        "-Xlint:rawtypes,unchecked,deprecation",
                        "-Werror",
                        "-cp",
                        CLASS_PATH,
                        file.toString());
        assertThat(exit)
                .as("%s%n%s", program, errors.toString(StandardCharsets.UTF_8))
                .isZero();
    }

    @Test
    void everyBlockOfJava_compilesAsItStands_andPrintsWhatThePageShows(@TempDir Path classes, @TempDir Path folder)
            throws Exception {
        List<Program> programs = Manual.programs();
        assertThat(programs.stream().map(Program::name)).doesNotHaveDuplicates().hasSize((int) Manual.pages().stream()
                .flatMap(page -> matches("```java", Manual.read(page)))
                .count());
        for (Program program : programs) {
            compile(program, classes);
        }
        List<Program> shown =
                programs.stream().filter(program -> program.prints() != null).toList();

        String[] printed = run(shown, classes, folder).split(Manual.SEPARATOR + "\n", -1);

        SoftAssertions.assertSoftly(softly -> {
            for (int i = 0; i < shown.size(); i++) {
                if (!isAlike(printed[i], shown.get(i).prints())) {
                    softly.fail("%s prints:%n%s", shown.get(i), printed[i]);
                }
            }
        });
    }

    private static String run(List<Program> programs, Path classes, Path folder) throws Exception {
        Path data = Launcher.ROOT.resolve("examples/data");
        try (Stream<Path> files = Files.walk(data)) {
            for (Path file : files.skip(1).toList()) {
                Files.copy(file, folder.resolve(data.relativize(file)));
            }
        }
        try (LocalBroker broker = LocalBroker.start()) {
            broker.createTopic("clicks", 4);
            Stream<String> start = Stream.of(
                    "-cp",
                    classes + File.pathSeparator + CLASS_PATH,
                    "-Duser.language=en",
                    "-Dakka.loglevel=OFF",
                    "-Dakka.stdout-loglevel=OFF",
                    Manual.class.getName(),
                    broker.bootstrap());
            Launcher.Result result = Launcher.run(Launcher.java(
                            Stream.concat(start, programs.stream().map(Program::name))
                                    .toArray())
                    .directory(folder.toFile()));
            assertThat(result.exit()).as(result.err()).isZero();
            return result.out();
        }
    }

    /** What a model learns differs a little between processors. */
    private static boolean isAlike(String printed, String shown) {
        double[] actual = decimals(printed);
        double[] expected = decimals(shown);
        boolean alike = printed.replaceAll(DECIMAL, "#").equals(shown.replaceAll(DECIMAL, "#"));
        for (int i = 0; alike && i < actual.length; i++) {
            alike = Math.abs(actual[i] - expected[i]) <= 0.01 + 0.03 * expected[i];
        }
        return alike;
    }

    private static double[] decimals(String text) {
        return matches(DECIMAL, text)
                .mapToDouble(number -> Double.parseDouble(number.group()))
                .toArray();
    }

    @ParameterizedTest
    @MethodSource(PAGES)
    void everyLink_leadsToAFileAndAHeading(Path page) {
        assertThat(matches("]\\((?!https?:)([^)#]*)(?:#([^)]+))?\\)", Manual.read(page)))
                .allSatisfy(link -> {
                    Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                    assertThat(target).exists();
                    if (link.group(2) != null) {
                        assertThat(matches("(?m)^#+ (.*)", Manual.read(target))
                                        .map(heading -> heading.group(1)
                                                .toLowerCase(Locale.ROOT)
                                                .replaceAll("[^\\w -]", "")
                                                .replace(' ', '-')))
                                .contains(link.group(2));
                    }
                });
    }

    @Test
    void theReadme_listsEveryPage() throws IOException {
        assertThat(Manual.read(Launcher.ROOT.resolve("README.md")))
                .contains(Manual.pages().stream()
                        .filter(page -> !page.endsWith("README.md"))
                        .map(page -> "(" + Launcher.ROOT.relativize(page) + ")")
                        .toList());
    }

    @Test
    void everyOptionOfACommand_isInItsHelp() throws IOException {
        String all = Manual.pages().stream()
                .map(Manual::read)
                .collect(Collectors.joining())
                .replace("\\\n", " ");
        assertThat(matches("(?m)(?:^|`)(?:\\./)?millrace (?!run|example)([a-z]+) ([^`\n#]*)", all))
                .isNotEmpty()
                .allSatisfy(command -> assertThat(
                                matches("--[a-z-]+", command.group(2)).map(MatchResult::group))
                        .isSubsetOf(matches(
                                        "--[a-z-]+",
                                        Launcher.call(command.group(1), "--help")
                                                .out())
                                .map(MatchResult::group)
                                .toList()));
    }

    @Test
    void everyMessageThatTroubleshootingQuotes_isInTheSource() throws IOException {
        String source;
        try (Stream<Path> files = Files.walk(Launcher.ROOT)) {
            source = files.filter(file -> file.toString().matches(".*/src/main/java/.*\\.java"))
                    .map(Manual::read)
                    .collect(Collectors.joining());
        }
        String page = Manual.read(Launcher.ROOT.resolve("docs/troubleshooting.md"));

        assertThat(matches("(?m)^\\| (`[^|]*`) \\|", page)
                        .flatMap(row -> matches("`([^`]+)`", row.group(1)))
                        .map(quoted -> quoted.group(1)))
                .hasSizeGreaterThan(20)
                .filteredOn(message -> !source.contains(message))
                .isEmpty();
    }
}
