package dev.millrace.rows;

import dev.millrace.Internal;
import dev.millrace.rows.ColumnType.Dense;
import dev.millrace.rows.internal.collate.ArrayRows;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.rows.internal.collate.ColumnBuilder;
import dev.millrace.rows.internal.collate.DenseValues;
import dev.millrace.rows.internal.collate.Retyping;
import dev.millrace.rows.internal.collate.UsualNumbers;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.Buffers;
import dev.millrace.rows.internal.storage.ColumnView;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Gather;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The values of one column of a batch or a table. Immutable.
 *
 * <p>For numbers, {@link #toFloatArray} and its like give one flat array, and {@link #toTensor} also gives the shape. {@link #get} and
 * {@link #toList} give Java values of any type, with null for a missing one.
 */
public final class Column implements Sized {
    private final String name;
    private final ColumnType type;
    private final ColumnView view;
    private final Origins origins;

    Column(String name, ColumnView view, Origins origins) {
        this.name = name;
        this.type = view.type();
        this.view = view;
        this.origins = origins;
    }

    static Column of(String name, Storage vector, Origins origins) {
        return new Column(name, ColumnView.of(vector), origins);
    }

    /**
     * Makes a column of numbers, timestamps or codes, with a row for each leading element of the tensor.
     *
     * @param missing the rows whose numbers are to be ignored
     */
    public static Column of(ColumnType type, Tensor values, BitSet missing) {
        Dense layout = type.layout();
        int size = values.rank() == 0 ? 0 : values.dimension(0);
        if (layout == null
                || layout.element() != values.element()
                || !Arrays.equals(layout.stacked(size), values.shape())) {
            throw new IllegalArgumentException("A tensor of " + values.type() + " does not hold rows of " + type);
        }
        Storage vector = new DenseStorage(type, size, values.array(), (BitSet) missing.clone());
        return of(Collator.VALUE, vector, Origins.range(Split.INDEXED, 0, size));
    }

    /**
     * Makes a column of Java values, with null for a missing one.
     *
     * @throws DataException if the type cannot hold a value exactly
     */
    public static Column of(ColumnType type, List<?> values) {
        Origins origins = Origins.range(Split.INDEXED, 0, values.size());
        try {
            return of(Collator.VALUE, ColumnBuilder.read(values.toArray(new Object[0]), type), origins);
        } catch (BadValue e) {
            throw e.locate(origins);
        }
    }

    public ColumnType type() {
        return type;
    }

    @Override
    public int size() {
        return view.size();
    }

    public boolean isMissing(int row) {
        return view.source(row).isMissing(view.row(row));
    }

    public int missingCount() {
        int count = 0;
        if (!view.isComplete()) {
            for (int row = 0; row < size(); row++) {
                count += isMissing(row) ? 1 : 0;
            }
        }
        return count;
    }

    /**
     * Returns a row's value, or null if it is missing. A number is boxed ({@code Short} for uint8) and an array is a
     * {@link Tensor}. A list or multi-hot set is a {@code List}, a struct a {@code Map}, and a category its value. A
     * timestamp is a {@code LocalDateTime}, an {@code Instant} in UTC, or a {@code ZonedDateTime} in any other zone.
     */
    public @Nullable Object get(int row) {
        return view.source(row).get(view.row(row));
    }

    /** Returns every row's value, as {@link #get} gives it. */
    public List<@Nullable Object> toList() {
        return Collections.unmodifiableList(Arrays.asList(view.values()));
    }

    /** Returns one field of a struct column. */
    public Column field(String field) {
        if (!(view.stored() instanceof StructStorage struct)) {
            throw new DataException("Column \"" + name + "\" holds " + type + ", which has no fields");
        }
        return of(name + "." + field, struct.fields[struct.schema.positionOf(field)], origins);
    }

    /**
     * Returns this column as another type. Going to float32 from a wider float takes the nearest value. Text is read as numbers, times or lists, and
     * then a marker such as {@code NA} is a missing value.
     *
     * @throws DataException naming the row, if any other value would change
     */
    public Column as(ColumnType target) {
        try {
            return target.equals(type)
                    ? this
                    : of(name, Retyping.reading(target instanceof Dense ? numbers().view : view, target), origins);
        } catch (BadValue e) {
            throw e.inField(name).locate(origins);
        }
    }

    /**
     * Stacks the rows into one tensor whose first dimension is the number of rows. This works for dense columns,
     * timestamps (as counts), categories (as codes), multi-hot sets, sparse vectors, and lists or ragged rows that have one shape.
     *
     * @throws DataException naming the row, if one is missing or has another shape
     */
    public Tensor toTensor() {
        requirePresent();
        DenseStorage dense = (DenseStorage) (type.layout() != null ? view.stored() : convert(denseType()));
        return Tensor.wrap(dense.layout.element(), dense.layout.stacked(size()), dense.array());
    }

    /** Returns the values of {@link #toTensor()} in one flat array. */
    public float[] toFloatArray() {
        return (float[]) flat(ElementType.FLOAT32);
    }

    /** Returns the values of {@link #toTensor()} in one flat array. */
    public double[] toDoubleArray() {
        return (double[]) flat(ElementType.FLOAT64);
    }

    /** Returns the values of {@link #toTensor()} in one flat array. */
    public long[] toLongArray() {
        return (long[]) flat(ElementType.INT64);
    }

    /** Returns a sparse column as one matrix. No row may be missing. */
    public Csr toCsr() {
        if (!(type instanceof ColumnType.Sparse sparse)) {
            throw new DataException("Column \"" + name + "\" holds " + type + ", not sparse vectors");
        }
        requirePresent();
        return Csr.of(sparse, toList().stream().map(SparseVector.class::cast).toList());
    }

    /** Pads arrays or lists of numbers to one shape. A missing row has length 0. */
    public Padding.Padded pad(Padding padding) {
        try {
            return padding.apply(ArrayRows.of(view));
        } catch (BadValue e) {
            throw e.inField(name).locate(origins);
        }
    }

    /** Lays arrays or lists of numbers end to end. A missing row has length 0. */
    public Packed pack() {
        try {
            return Packed.of(ArrayRows.of(view));
        } catch (BadValue e) {
            throw e.inField(name).locate(origins);
        }
    }

    /** Returns the numbers of this column, with {@code fill} for each element of a missing row. */
    public Column withMissingAs(Number fill) {
        if (missingCount() == 0) {
            return this;
        }
        try {
            return of(name, DenseValues.filled((DenseStorage) convert(denseType()), fill), origins);
        } catch (BadValue e) {
            throw e.inField(name).locate(origins);
        }
    }

    /**
     * Writes the values of {@link #toTensor()} at the buffer's position, in its byte order, and moves the position past
     * them. A column that has a {@linkplain ColumnType#layout() layout}, or lists of one shape, goes straight from its chunks to the buffer.
     */
    public void writeTo(ByteBuffer buffer) {
        Dense layout = type instanceof ColumnType.ListOf ? denseType() : type.layout();
        if (layout == null
                || (type instanceof ColumnType.ListOf
                        ? !view.areListsOf(layout)
                        : view.selection().isWholeChunk())) {
            toTensor().writeTo(buffer);
            return;
        }
        requirePresent();
        int end = Buffers.endOf(buffer, layout.element(), (long) size() * layout.width());
        new Gather(layout, view).into(buffer);
        buffer.position(end);
    }

    /**
     * Returns where the values are stored.
     *
     * @hidden
     */
    @Internal
    public ColumnView view() {
        return view;
    }

    private Storage convert(ColumnType target) {
        try {
            return Retyping.of(numbers().view, target);
        } catch (BadValue e) {
            throw e.inField(name).locate(origins);
        }
    }

    private Object flat(ElementType element) {
        Tensor tensor = toTensor();
        Dense layout = ColumnType.dense(element, Arrays.copyOfRange(tensor.shape(), 1, tensor.rank()));
        return ((DenseStorage) convert(layout)).array();
    }

    /** Returns the type of each row of {@link #toTensor()}. For lists and ragged rows, the first that is present decides. */
    public Dense denseType() {
        if (holdsListsOfTimes()) {
            return numbers().denseType();
        }
        Dense layout = type.equals(ColumnType.NULL)
                ? ColumnType.FLOAT64
                : type instanceof ColumnType.Sparse sparse
                        ? ColumnType.dense(sparse.element(), sparse.width())
                        : type.layout();
        if (layout != null) {
            return layout;
        }
        if (UsualNumbers.areNeededFor(type)) {
            try {
                UsualNumbers usual = UsualNumbers.among(view.values(), 0);
                return ColumnType.dense(usual.element(), usual.shape());
            } catch (BadValue e) {
                throw e.inField(name).locate(origins);
            }
        }
        ElementType element = DenseValues.elementOf(type);
        if (element == null) {
            throw new DataException("Column \"" + name + "\" holds " + type + ", which has no form as a tensor"
                    + (type.equals(ColumnType.STRING)
                            ? "; if it is numbers written as text, declare their type with columnType(...)"
                            : ""));
        }
        OptionalInt first =
                IntStream.range(0, size()).filter(row -> !isMissing(row)).findFirst();
        if (first.isEmpty()) {
            requirePresent();
        }
        int row = first.orElse(-1);
        return ColumnType.dense(
                element,
                row < 0
                        ? new int[1]
                        : view.source(row) instanceof ListStorage list && list.numbers() != null
                                ? list.shapeOf(view.row(row))
                                : DenseValues.shapeOf(get(row)));
    }

    private boolean holdsListsOfTimes() {
        return type instanceof ColumnType.ListOf list && list.item() instanceof ColumnType.Timestamp;
    }

    /** Returns this column, with counts in place of any times in its lists. */
    private Column numbers() {
        if (holdsListsOfTimes()
                && view.stored() instanceof ListStorage lists
                && lists.items() instanceof DenseStorage times) {
            Storage counts = new DenseStorage(ColumnType.INT64, times.size(), times.array(), times.missing);
            return of(name, new ListStorage(lists.offsets(), counts, lists.missing()), origins);
        }
        return this;
    }

    private void requirePresent() {
        if (view.isComplete()) {
            return;
        }
        for (int row = 0; row < size(); row++) {
            if (isMissing(row)) {
                throw new BadValue(
                                "the value is missing, and a tensor has no place for that; fill or filter such rows first")
                        .atRow(row)
                        .inField(name)
                        .locate(origins);
            }
        }
    }

    @Override
    public String toString() {
        return name + ": " + type + ", " + size() + " rows";
    }
}
