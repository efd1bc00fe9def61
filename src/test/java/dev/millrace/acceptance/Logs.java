package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Captures what is logged. */
final class Logs {
    private Logs() {}

    static String during(Runnable action) {
        return watching(log -> action.run());
    }

    static String watching(Consumer<Supplier<String>> action) {
        PrintStream before = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            action.accept(() -> log.toString(UTF_8));
        } finally {
            System.setErr(before);
        }
        return log.toString(UTF_8);
    }
}
