package dev.millrace.loaders.internal.run;

import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.chunks.Chunks;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How a batch came about. A replay must collate the rejected rows too, since padding and batch functions have seen them.
 *
 * @param inputs the origins of the rows that it was made from
 * @param rowForRow whether it had a row for each of those, which a batch function can change
 * @param rejected the rows that were then taken out, one after another, each by its position at the time
 */
public record Delivery(Origins inputs, boolean rowForRow, List<Integer> rejected) {
    static Delivery of(Chunk<Row> chunk) {
        return new Delivery(Chunks.inputsOf(chunk), Chunks.inputsOf(chunk).size() == chunk.size(), List.of());
    }

    public Delivery rejecting(int row) {
        List<Integer> more = new ArrayList<>(rejected);
        more.add(row);
        return new Delivery(inputs, rowForRow, List.copyOf(more));
    }

    /** Returns the origins of the rows that reached the model. */
    public Origins trained() {
        Origins left = inputs;
        for (int row : rowForRow ? rejected : List.<Integer>of()) {
            left = left.select(IntStream.range(0, left.size())
                    .filter(other -> other != row)
                    .toArray());
        }
        return left;
    }

    /** Takes the same rows out of the batch that a replay has made again. */
    Chunk<Row> repeat(Chunk<Row> replayed) {
        for (int row : rejected) {
            replayed = Chunks.without(replayed, row, List.of());
        }
        return replayed;
    }
}
