package dev.millrace.rows;

import java.util.AbstractList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** An immutable list of origins on primitive storage. */
public final class Origins extends AbstractList<Origin> implements RandomAccess {
    private static final long WHOLE = pack(0, 1);
    private static final long REPLAYED = Long.MIN_VALUE;

    private final int size;
    /** One for each row, or a single one for all. */
    private final Split[] splits;
    /** Null when the offsets count up from {@link #first}. */
    private final long @Nullable [] offsets;

    private final long first;
    /** Null when every row is whole. */
    private final long @Nullable [] parts;

    private Origins(int size, Split[] splits, long @Nullable [] offsets, long first, long @Nullable [] parts) {
        this.size = size;
        this.splits = splits;
        this.offsets = offsets;
        this.first = first;
        this.parts = parts;
    }

    /** Returns {@code size} consecutive offsets of one split. */
    public static Origins range(Split split, long first, int size) {
        return new Origins(size, new Split[] {split}, null, first, null);
    }

    /** Returns these offsets of one split. The array is not copied. */
    public static Origins of(Split split, long... offsets) {
        return new Origins(offsets.length, new Split[] {split}, offsets, 0, null);
    }

    /** Returns a split and an offset for each row. The arrays are not copied. */
    public static Origins of(Split[] splits, long[] offsets) {
        if (splits.length != offsets.length) {
            throw new IllegalArgumentException(offsets.length + " offsets need as many splits, got " + splits.length);
        }
        return new Origins(offsets.length, splits, offsets, 0, null);
    }

    /** Returns the given origins on primitive storage. */
    public static Origins copyOf(List<Origin> origins) {
        return new Origins(
                origins.size(),
                origins.stream().map(Origin::split).toArray(Split[]::new),
                origins.stream().mapToLong(Origin::offset).toArray(),
                0,
                origins.stream().mapToLong(o -> pack(o.part(), o.parts())).toArray());
    }

    @SuppressWarnings("ReferenceEquality") // A split that was rewound equals the one before.
    public static Origins concat(List<Origins> pieces) {
        int size = pieces.stream().mapToInt(Origins::size).sum();
        Split only = size == 0 ? null : pieces.get(0).onlySplit();
        boolean isOne = only != null && pieces.stream().allMatch(piece -> piece.onlySplit() == only);
        Split[] splits = isOne ? pieces.get(0).splits : new Split[size];
        long[] offsets = new long[size];
        long[] parts = pieces.stream().allMatch(piece -> piece.parts == null) ? null : new long[size];
        int at = 0;
        for (Origins piece : pieces) {
            if (!isOne && piece.splits.length == 1) {
                Arrays.fill(splits, at, at + piece.size, piece.splits[0]);
            } else if (!isOne) {
                System.arraycopy(piece.splits, 0, splits, at, piece.size);
            }
            for (int row = 0; row < piece.size; row++) {
                offsets[at + row] = piece.offset(row);
            }
            for (int row = 0; parts != null && row < piece.size; row++) {
                parts[at + row] = piece.packed(row);
            }
            at += piece.size;
        }

        return new Origins(size, splits, offsets, 0, parts);
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public Origin get(int row) {
        return new Origin(split(row), offset(row), part(row), parts(row));
    }

    public Split split(int row) {
        return splits[splits.length == 1 ? 0 : row];
    }

    public long offset(int row) {
        return offsets == null ? first + Objects.checkIndex(row, size) : offsets[row];
    }

    public int part(int row) {
        return (int) packed(row);
    }

    public int parts(int row) {
        return (int) ((packed(row) & ~REPLAYED) >>> Integer.SIZE);
    }

    /** Whether the row is an earlier one that a replay buffer gave again. Its origin is then that of the new row that it came with. */
    public boolean isReplayed(int row) {
        return (packed(row) & REPLAYED) != 0;
    }

    /** Returns the same origins, with these rows marked as {@linkplain #isReplayed replayed} too. */
    public Origins withReplayed(BitSet rows) {
        long[] marked = new long[size];
        Arrays.setAll(marked, row -> packed(row) | (rows.get(row) ? REPLAYED : 0));
        return new Origins(size, splits, offsets, first, marked);
    }

    /** Returns the same records, with each row as another {@link Origin#part} of another number of {@link Origin#parts}. */
    public Origins withParts(int[] newPart, int[] newParts) {
        long[] renumbered = new long[size];
        boolean whole = true;
        for (int row = 0; row < size; row++) {
            renumbered[row] = pack(newPart[row], newParts[row]) | (packed(row) & REPLAYED);
            whole &= renumbered[row] == WHOLE;
        }
        return new Origins(size, splits, offsets, first, whole ? null : renumbered);
    }

    /** Returns a copy of every row's offset: for an indexed dataset, its index. */
    public long[] offsets() {
        return offsets == null ? LongStream.range(first, first + size).toArray() : offsets.clone();
    }

    public Origins select(int[] rows) {
        Split[] newSplits = splits.length == 1 ? splits : new Split[rows.length];
        long[] newOffsets = new long[rows.length];
        long[] newParts = parts == null ? null : new long[rows.length];
        for (int i = 0; i < rows.length; i++) {
            newOffsets[i] = offset(rows[i]);
            if (splits.length != 1) {
                newSplits[i] = splits[rows[i]];
            }
            if (newParts != null) {
                newParts[i] = packed(rows[i]);
            }
        }
        return new Origins(rows.length, newSplits, newOffsets, 0, newParts);
    }

    /** Returns the same offsets under other splits. */
    public Origins withSplits(UnaryOperator<Split> rename) {
        return new Origins(size, Arrays.stream(splits).map(rename).toArray(Split[]::new), offsets, first, parts);
    }

    @Override
    public Origins subList(int from, int to) {
        Objects.checkFromToIndex(from, to, size);
        return new Origins(
                to - from,
                splits.length == 1 ? splits : Arrays.copyOfRange(splits, from, to),
                offsets == null ? null : Arrays.copyOfRange(offsets, from, to),
                first + from,
                parts == null ? null : Arrays.copyOfRange(parts, from, to));
    }

    private @Nullable Split onlySplit() {
        return splits.length == 1 ? splits[0] : null;
    }

    private long packed(int row) {
        return parts == null ? WHOLE : parts[row];
    }

    private static long pack(int part, int parts) {
        return (long) parts << Integer.SIZE | part;
    }
}
