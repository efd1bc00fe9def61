package dev.millrace.sampling.internal;

import dev.millrace.sampling.IndexSet;
import java.util.HexFormat;
import java.util.stream.LongStream;

/** Short, stable names for samplers and their data, as saved state holds them. */
public final class Identities {
    private static final int HASHED_MEMBERS = 1 << 22;
    private static final int SAMPLED_MEMBERS = 1024;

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

    /** A large set is known by some of its members. */
    static String of(IndexSet rows) {
        return of(
                rows.size() <= HASHED_MEMBERS
                        ? rows.stream()
                        : LongStream.range(0, SAMPLED_MEMBERS).map(i -> rows.get(i * rows.size() / SAMPLED_MEMBERS)));
    }
}
