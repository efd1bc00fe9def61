package dev.millrace.sampling.internal;

import dev.millrace.sampling.Seeds;
import java.util.HexFormat;
import java.util.stream.LongStream;

/** Short, stable names for samplers and their data, as saved state holds them. */
public final class Identities {
    private Identities() {}

    /** Leaves out what differs between runs of one program: a lambda's number, and JShell's wrapper. */
    public static String ofClass(Object instance) {
        return instance.getClass()
                .getName()
                .replaceFirst("\\$\\$Lambda.*", "::lambda")
                .replaceFirst("^REPL\\.\\$JShell\\$\\w+\\$", "");
    }

    public static String of(LongStream values) {
        return "#" + HexFormat.of().toHexDigits(values.reduce(0, Seeds::mix));
    }
}
