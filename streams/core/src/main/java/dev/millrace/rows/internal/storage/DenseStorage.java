package dev.millrace.rows.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ColumnType.Category;
import dev.millrace.rows.ColumnType.Dense;
import dev.millrace.rows.ColumnType.MultiHot;
import dev.millrace.rows.ColumnType.Timestamp;
import dev.millrace.rows.Tensor;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Rows of a type that has a {@linkplain ColumnType#layout() layout}, one after another in a primitive array. */
public final class DenseStorage implements Storage {
    private final ColumnType type;
    private final int size;
    public final Dense layout;
    public final int width;
    /** The array, the {@link LazyNumbers} that make it, or for a single row, the tensor that has it. */
    private final Object storage;

    public final BitSet missing;

    public DenseStorage(ColumnType type, int size, Object storage, BitSet missing) {
        this.type = type;
        this.size = size;
        this.layout = requireNonNull(type.layout());
        this.width = layout.width();
        this.storage = storage;
        this.missing = missing;
    }

    public static DenseStorage allocate(ColumnType type, int size) {
        Dense layout = requireNonNull(type.layout());
        return new DenseStorage(
                type, size, Elements.allocate(layout.element(), (long) size * layout.width()), new BitSet(0));
    }

    public Object array() {
        return storage instanceof Tensor tensor
                ? tensor.array()
                : storage instanceof LazyNumbers lazy ? lazy.joined() : storage;
    }

    /** Returns what writes single rows, unless those lie in {@link #array}. */
    @Nullable
    LazyNumbers lazyRows() {
        return storage instanceof LazyNumbers rows && rows.length == width ? rows : null;
    }

    @Nullable
    Tensor onlyRow() {
        return storage instanceof Tensor tensor ? tensor : null;
    }

    @Override
    public ColumnType type() {
        return type;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public boolean isMissing(int row) {
        return missing.get(row);
    }

    @Override
    public boolean hasMissing() {
        return !missing.isEmpty();
    }

    @Override
    public Object value(int row) {
        if (type instanceof Timestamp timestamp) {
            return Timestamps.value(timestamp, ((long[]) array())[row]);
        }
        if (type instanceof Category category) {
            return category.vocabulary().values().get(((int[]) array())[row]);
        }
        if (type instanceof MultiHot multiHot) {
            return IntStream.range(0, width)
                    .filter(code -> ((byte[]) array())[row * width + code] != 0)
                    .mapToObj(multiHot.vocabulary().values()::get)
                    .toList();
        }
        if (layout.shape().isEmpty()) {
            return Elements.get(layout.element(), array(), row);
        }
        if (size == 1) {
            return storage instanceof Tensor tensor
                    ? tensor
                    : Tensor.wrap(layout.element(), layout.dimensions(), array());
        }
        Object copy = Elements.allocate(layout.element(), width);
        LazyNumbers lazy = lazyRows();
        if (lazy != null) {
            lazy.write(row, copy, 0);
        } else {
            System.arraycopy(array(), row * width, copy, 0, width);
        }
        return Tensor.wrap(layout.element(), layout.dimensions(), copy);
    }

    @Override
    public long bytes(int row) {
        return (long) width * layout.element().bytes();
    }

    @Override
    public long bytesOfEach() {
        return bytes(0);
    }
}
