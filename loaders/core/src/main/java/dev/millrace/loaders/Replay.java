package dev.millrace.loaders;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import dev.millrace.streams.Chunk;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Puts journalled batches together again, fetching the rows of many steps at once. */
final class Replay {

    private Replay() {}

    /** {@code fetch} gives the rows that these origins lead to, after the row steps, in any order. */
    static Source<Chunk<Object>, NotUsed> of(
            List<Origins> batches, boolean indexed, Function<List<Origin>, Source<Chunk<Object>, NotUsed>> fetch) {
        // A dataset has one split, and filler only borrows its rows.
        UnaryOperator<Origin> key =
                origin -> indexed ? new Origin(Split.INDEXED, origin.offset(), origin.part(), origin.parts()) : origin;
        return fetch.apply(batches.stream().flatMap(Origins::stream).map(key).toList())
                .<List<Chunk<Object>>>fold(new ArrayList<>(), (chunks, chunk) -> {
                    chunks.add(chunk);
                    return chunks;
                })
                .mapConcat(chunks -> assemble(batches, Chunk.join(chunks), key));
    }

    private static List<Chunk<Object>> assemble(List<Origins> batches, Chunk<Object> rows, UnaryOperator<Origin> key) {
        Map<Origin, Integer> positions = new HashMap<>();
        for (int row = 0; row < rows.size(); row++) {
            positions.put(rows.origins().get(row), row);
        }
        return batches.stream()
                .map(batch -> {
                    Chunk<Object> chunk = rows.select(batch.stream()
                            .mapToInt(origin -> position(positions, key.apply(origin)))
                            .toArray());
                    return batch.split(0).equals(RankBatches.FILLER)
                            ? chunk.withSplits(split -> RankBatches.FILLER)
                            : chunk;
                })
                .toList();
    }

    private static int position(Map<Origin, Integer> positions, Origin origin) {
        Integer position = positions.get(origin);
        if (position == null) {
            throw new DataException(
                    origin,
                    "cannot be replayed: the source no longer has it, or the loader's steps have changed",
                    null);
        }
        return position;
    }
}
