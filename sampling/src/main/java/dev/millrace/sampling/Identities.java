package dev.millrace.sampling;

import java.util.HexFormat;
import java.util.stream.LongStream;

/** Short, stable names for samplers and their data, as saved state holds them. */
final class Identities {
    private Identities() {}

    /** Leaves out what differs between runs of one program: a lambda's number, and JShell's wrapper. */
    static String ofClass(Object instance) {
        return instance.getClass()
                .getName()
                .replaceFirst("\\$\\$Lambda.*", "::lambda")
                .replaceFirst("^REPL\\.\\$JShell\\$\\w+\\$", "");
    }

    static String of(LongStream values) {
        return "#" + HexFormat.of().toHexDigits(values.reduce(0, Seeds::mix));
    }
}
