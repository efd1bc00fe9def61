package dev.millrace.acceptance;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The manual's pages, and the programs in them. */
final class Manual {
    /** What a program prints stands in a block of text, either right after it or after the commands that run it. */
    private static final Pattern BLOCK =
            Pattern.compile("```java\n([^`]*)```(?:\\s*```sh\n[^`]*```)?(?:\\s*```text\n([^`]*)```)?");

    static final String SEPARATOR = "--- next program ---";

    private Manual() {}

    /** {@code prints} is null for one that is only compiled, as when it never ends or needs a server. */
    record Program(String page, String code, String prints) {
        String name() {
            return Pattern.compile("(?m)^public class (\\w+)")
                    .matcher(code)
                    .results()
                    .map(found -> found.group(1))
                    .findFirst()
                    .orElseThrow(() -> new AssertionError("A block in " + page + " is not a whole file:\n" + code));
        }

        @Override
        public String toString() {
            return page + ": " + name();
        }
    }

    /** The tutorial comes first, since it fills the topic that others read. */
    static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.list(Launcher.ROOT.resolve("docs"))) {
            return Stream.concat(docs, Stream.of("README.md", "CHANGELOG.md").map(Launcher.ROOT::resolve))
                    .filter(file -> file.toString().endsWith(".md"))
                    .sorted(Comparator.comparing((Path file) -> !file.endsWith("tutorial.md"))
                            .thenComparing(Comparator.naturalOrder()))
                    .toList();
        }
    }

    static List<Program> programs() throws IOException {
        return pages().stream()
                .flatMap(page -> BLOCK.matcher(read(page))
                        .results()
                        .map(block -> new Program(page.getFileName().toString(), block.group(1), block.group(2))))
                .toList();
    }

    static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs programs one after another, in a process whose folder has their files. Arguments: a broker, and their names. */
    public static void main(String[] args) throws Exception {
        for (String name : List.of(args).subList(1, args.length)) {
            Class.forName(name).getMethod("main", String[].class).invoke(null, (Object) new String[] {args[0]});
            System.out.println(SEPARATOR);
        }
    }
}
