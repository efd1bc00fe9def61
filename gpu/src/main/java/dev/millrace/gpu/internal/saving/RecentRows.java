package dev.millrace.gpu.internal.saving;

import dev.millrace.rows.Rows;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The last batches of training, each with the loss that it had before it was learned. */
public final class RecentRows {
    private static final int KEPT_ROWS = 4096;
    private static final int LEAST_ROWS = 256;
    private static final int LEAST_BATCHES = 8;

    private final Deque<Scored> batches = new ArrayDeque<>();
    private long rows;

    record Scored(long step, Rows rows, double loss) {}

    public void add(long step, Rows encoded, double loss) {
        batches.add(new Scored(step, encoded, loss));
        rows += encoded.size();
        while (batches.size() > LEAST_BATCHES && rows - batches.element().rows.size() >= KEPT_ROWS) {
            rows -= batches.remove().rows.size();
        }
    }

    /** Returns those after a step, or none if they are too few to judge by. */
    List<Scored> after(long step) {
        List<Scored> later = batches.stream().filter(batch -> batch.step > step).toList();
        return later.size() >= LEAST_BATCHES
                        && later.stream().mapToInt(batch -> batch.rows.size()).sum() >= LEAST_ROWS
                ? later
                : List.of();
    }
}
