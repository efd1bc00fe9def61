package dev.millrace.loaders;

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
}
