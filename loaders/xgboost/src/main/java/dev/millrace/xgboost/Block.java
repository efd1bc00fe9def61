package dev.millrace.xgboost;

import dev.millrace.sampling.internal.Seeds;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.SortedMap;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * One batch as numbers, before the width of the whole matrix is known.
 *
 * @param info the labels, weights and base margins that it has, by XGBoost's name for them
 */
record Block(int rows, List<Piece> pieces, SortedMap<String, float[]> info) {
    static final String LABEL = "label";
    static final String WEIGHT = "weight";
    static final String MARGIN = "base_margin";

    /** What laying out pages needs to know of a block, and what tells it from another. */
    record Outline(int rows, long entries, boolean sparse, long hash) {}

    Outline outline() {
        CRC32C hash = new CRC32C();
        ByteBuffer scratch = ByteBuffer.allocate(1 << 14).order(ByteOrder.nativeOrder());
        Stream.concat(pieces.stream().map(Piece::values), info.values().stream())
                .forEach(values -> {
                    for (int from = 0; from < values.length; from += scratch.capacity() / Float.BYTES) {
                        int count = Math.min(values.length - from, scratch.capacity() / Float.BYTES);
                        scratch.asFloatBuffer().put(values, from, count);
                        hash.update(scratch.array(), 0, count * Float.BYTES);
                    }
                });
        long places = pieces.stream()
                .filter(Piece::isSparse)
                .mapToLong(piece -> 31L * Arrays.hashCode(piece.offsets()) + Arrays.hashCode(piece.indices()))
                .reduce(hash.getValue(), Seeds::mix);
        return new Outline(
                rows,
                pieces.stream().mapToLong(piece -> piece.values().length).sum(),
                pieces.stream().anyMatch(Piece::isSparse),
                places);
    }
}
