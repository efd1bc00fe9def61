package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.cli.Millrace;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Runs the {@code millrace} command as a user does: through the launcher, from another directory. */
final class Launcher {
    static final Path ROOT = Path.of(System.getProperty("millrace.root"));

    private Launcher() {}

    record Result(int exit, String out, String err) {
        /** Parses standard output, which must be JSON and nothing else. */
        List<JsonNode> json() {
            assertThat(exit).as(err).isZero();
            return out.lines().map(Launcher::parse).toList();
        }

        JsonNode last() {
            List<JsonNode> lines = json();
            return lines.get(lines.size() - 1);
        }
    }

    static JsonNode parse(String line) {
        try {
            return new ObjectMapper().readTree(line);
        } catch (JsonProcessingException e) {
            throw new AssertionError("Not JSON: " + line, e);
        }
    }

    static ProcessBuilder command(Object... args) {
        return new ProcessBuilder(Stream.concat(Stream.of(ROOT.resolve("millrace")), Stream.of(args))
                        .map(String::valueOf)
                        .toList())
                .directory(new File(System.getProperty("java.io.tmpdir")));
    }

    /** Starts a JVM on the tests' class path. */
    static ProcessBuilder java(Object... args) {
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        return new ProcessBuilder(Stream.concat(
                        Stream.of(
                                java,
                                "-XX:TieredStopAtLevel=1",
                                "-XX:+UseSerialGC",
                                "-XX:+IgnoreUnrecognizedVMOptions",
                                "--enable-native-access=ALL-UNNAMED",
                                "--sun-misc-unsafe-memory-access=allow",
                                "-cp",
                                System.getProperty("java.class.path")),
                        Stream.of(args))
                .map(String::valueOf)
                .toList());
    }

    static Result run(Object... args) throws IOException, InterruptedException {
        return run(command(args));
    }

    static Result run(ProcessBuilder command) throws IOException, InterruptedException {
        Path out = Files.createTempFile("millrace", ".out");
        Path err = Files.createTempFile("millrace", ".err");
        Process process =
                command.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
        try {
            return new Result(process.waitFor(), Files.readString(out, UTF_8), Files.readString(err, UTF_8));
        } finally {
            process.destroyForcibly();
            Files.delete(out);
            Files.delete(err);
        }
    }

    /** Runs a command in this JVM, which is quicker. */
    static Result call(Object... args) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exit = Millrace.run(
                new PrintWriter(out, true),
                new PrintWriter(err, true),
                Stream.of(args).map(String::valueOf).toArray(String[]::new));
        return new Result(exit, out.toString(), err.toString());
    }
}
