package dev.millrace.loaders.internal.checkpoint;

import dev.millrace.loaders.internal.run.Replay.Fetch;
import java.util.ArrayList;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** Groups journalled batches into fetches of many rows, each from one epoch. */
public final class JournalFetches implements Iterator<Fetch> {
    private static final long ROWS_IN_FETCH = 16_384;

    private final Iterator<RecordedStep> steps;
    private @Nullable RecordedStep held;

    public JournalFetches(Iterable<RecordedStep> steps) {
        this.steps = steps.iterator();
    }

    @Override
    public boolean hasNext() {
        return held != null || steps.hasNext();
    }

    @Override
    public Fetch next() {
        RecordedStep step = held != null ? held : steps.next();
        Fetch fetch = new Fetch(step.epoch(), new ArrayList<>());
        for (long rows = 0;
                step != null && step.epoch() == fetch.epoch() && rows < ROWS_IN_FETCH;
                step = steps.hasNext() ? steps.next() : null) {
            fetch.batches().addAll(step.deliveries);
            rows += step.deliveries.stream()
                    .mapToInt(batch -> batch.inputs().size())
                    .sum();
        }
        held = step;
        return fetch;
    }
}
