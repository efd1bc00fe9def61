package dev.millrace.loaders;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/** Collects what loaders deliver. */
final class Drain {
    private Drain() {}

    static List<Long> numbers(int count) {
        return LongStream.range(0, count).boxed().toList();
    }

    static List<Batch> epoch(Run run) {
        List<Batch> batches = new ArrayList<>();
        run.forEach(batches::add);
        return batches;
    }

    static List<Batch> batches(LoaderBuilder<?> builder) {
        try (Run run = builder.build().open()) {
            return epoch(run);
        }
    }

    static List<List<Object>> values(List<Batch> batches, String column) {
        return batches.stream().map(batch -> batch.column(column).toList()).toList();
    }

    static List<Object> flat(List<Batch> batches, String column) {
        return values(batches, column).stream().flatMap(List::stream).toList();
    }

    static String log(Runnable action) {
        PrintStream before = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            action.run();
        } finally {
            System.setErr(before);
        }
        return log.toString(UTF_8);
    }
}
