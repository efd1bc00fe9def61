package dev.millrace.xgboost;

import static java.util.Objects.requireNonNull;

import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** Consecutive blocks in native memory, dense or as compressed rows, as XGBoost takes them. */
final class Page implements AutoCloseable {
    final boolean sparse;
    final long width;
    private final MatrixColumns columns;
    private final Map<String, Integer> infoWidths;
    private final List<Memory> allocated = new ArrayList<>();
    private final Memory values;
    private final Memory indices;
    private final Memory offsets;
    private final Map<String, Memory> info = new TreeMap<>();
    private long rows;
    private long entries;

    Page(List<Block.Outline> blocks, MatrixColumns columns, Map<String, Integer> infoWidths) {
        this.columns = columns;
        this.infoWidths = infoWidths;
        width = widthOf(columns);
        sparse = blocks.stream().anyMatch(block -> isSparse(block, columns));
        long allRows = blocks.stream().mapToLong(Block.Outline::rows).sum();
        long allEntries =
                sparse ? blocks.stream().mapToLong(Block.Outline::entries).sum() : allRows * width;
        values = allocate(Float.BYTES * allEntries);
        indices = allocate(sparse ? Integer.BYTES * allEntries : 0);
        offsets = allocate(sparse ? Long.BYTES * allRows : 0);
        offsets.setLong(0, 0);
        infoWidths.forEach((role, each) -> info.put(role, allocate(Float.BYTES * allRows * each)));
    }

    static long widthOf(MatrixColumns columns) {
        return columns.fitted.stream()
                .mapToLong(feature -> feature.places(columns.oneHot))
                .sum();
    }

    /** A block that lacks a wide column is sparse too, so that the column takes no room. */
    static boolean isSparse(Block.Outline block, MatrixColumns columns) {
        return block.sparse() || columns.oneHot || block.entries() != block.rows() * widthOf(columns);
    }

    void add(Block block) {
        block.info()
                .forEach((role, numbers) -> requireNonNull(info.get(role))
                        .write(Float.BYTES * rows * (numbers.length / block.rows()), numbers, 0, numbers.length));
        if (sparse) {
            addCompressed(block);
        } else {
            float[] dense = block.pieces().size() == 1 ? block.pieces().get(0).values() : interleave(block);
            values.write(Float.BYTES * entries, dense, 0, dense.length);
            entries += dense.length;
        }
        rows += block.rows();
    }

    String values() {
        return sparse ? describe(values, "f4", entries) : describe(values, "f4", rows, width);
    }

    String indices() {
        return describe(indices, "u4", entries);
    }

    String offsets() {
        return describe(offsets, "u8", rows + 1);
    }

    void forEachInfo(BiConsumer<String, String> action) {
        info.forEach((role, memory) ->
                action.accept(role, describe(memory, "f4", rows, requireNonNull(infoWidths.get(role)))));
    }

    private float[] interleave(Block block) {
        float[] dense = new float[Math.toIntExact(block.rows() * width)];
        int at = 0;
        for (Piece piece : block.pieces()) {
            int each = piece.values().length / block.rows();
            for (int i = 0; i < each; i++, at++) {
                for (int row = 0; row < block.rows(); row++) {
                    dense[row * (int) width + at] = piece.values()[row * each + i];
                }
            }
        }
        return dense;
    }

    private void addCompressed(Block block) {
        float[] numbers = new float
                [block.pieces().stream()
                        .mapToInt(piece -> piece.values().length)
                        .sum()];
        int[] places = new int[numbers.length];
        long[] ends = new long[block.rows()];
        int count = 0;
        for (int row = 0; row < ends.length; row++) {
            int first = 0;
            for (int column = 0; column < block.pieces().size(); column++) {
                Piece piece = block.pieces().get(column);
                Feature feature = columns.fitted.get(column);
                boolean hot = columns.oneHot && feature.width() == 0;
                int each = piece.values().length / ends.length;
                int from = piece.isSparse() ? piece.offsets()[row] : row * each;
                int to = piece.isSparse() ? piece.offsets()[row + 1] : from + each;
                for (int i = from; i < to; i++) {
                    if (!Float.isNaN(piece.values()[i])) {
                        numbers[count] = hot ? 1 : piece.values()[i];
                        places[count++] = first
                                + (hot ? (int) piece.values()[i] : piece.isSparse() ? piece.indices()[i] : i - from);
                    }
                }
                first += feature.places(columns.oneHot);
            }
            ends[row] = entries + count;
        }
        values.write(Float.BYTES * entries, numbers, 0, count);
        indices.write(Integer.BYTES * entries, places, 0, count);
        offsets.write(Long.BYTES * (rows + 1), ends, 0, ends.length);
        entries += count;
    }

    private Memory allocate(long bytes) {
        Memory memory = new Memory(bytes + Long.BYTES);
        allocated.add(memory);
        return memory;
    }

    /** NumPy's array interface. */
    private static String describe(Memory memory, String type, long... shape) {
        return "{\"data\":[" + Pointer.nativeValue(memory) + ",true],\"shape\":" + Arrays.toString(shape)
                + ",\"typestr\":\"<" + type + "\",\"version\":3}";
    }

    @Override
    public void close() {
        allocated.forEach(Memory::close);
    }
}
