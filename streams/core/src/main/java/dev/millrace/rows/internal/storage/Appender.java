package dev.millrace.rows.internal.storage;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds a storage from runs of rows of others of its type, making no object for a value. */
public abstract sealed class Appender
        permits TextAppender, Appender.OfNumbers, Appender.OfLists, Appender.OfStructs, Appender.OfObjects {
    final BitSet missing = new BitSet(0);
    int size;

    /** It grows beyond {@code capacity} rows if it has to. */
    public static Appender of(ColumnType type, int capacity) {
        if (type.layout() != null) {
            return new OfNumbers(type, capacity);
        }
        if (type instanceof ColumnType.ListOf list) {
            return new OfLists(list, capacity);
        }
        if (type instanceof ColumnType.Struct struct) {
            return new OfStructs(struct.fields(), capacity);
        }
        return type.equals(ColumnType.STRING) ? new TextAppender(capacity) : new OfObjects(type, capacity);
    }

    public static Storage allMissing(ColumnType type, int size) {
        Appender rows = of(type, size);
        rows.addMissing(size);
        return rows.finish();
    }

    public abstract void add(Storage source, int from, int to);

    public abstract void addMissing(int count);

    /** Nothing may be added afterwards. */
    public abstract Storage finish();

    /** Call it before the rows are counted in {@link #size}. */
    final void noteMissing(Storage source, int from, int to) {
        for (int row = source.hasMissing() ? from : to; row < to; row++) {
            if (source.isMissing(row)) {
                missing.set(size + row - from);
            }
        }
    }

    static final class OfNumbers extends Appender {
        private final ColumnType type;
        private final int width;
        private Object array;
        private int room;

        OfNumbers(ColumnType type, int capacity) {
            this.type = type;
            DenseStorage first = DenseStorage.allocate(type, capacity);
            width = first.width;
            array = first.array();
            room = capacity * width;
        }

        @Override
        public void add(Storage source, int from, int to) {
            makeRoom(to - from);
            noteMissing(source, from, to);
            System.arraycopy(((DenseStorage) source).array(), from * width, array, size * width, (to - from) * width);
            size += to - from;
        }

        @Override
        public void addMissing(int count) {
            makeRoom(count);
            missing.set(size, size + count);
            size += count;
        }

        private void makeRoom(int rows) {
            long needed = ((long) size + rows) * width;
            if (needed > room) {
                room = Elements.grown(room, needed);
                array = Elements.resized(array, room);
            }
        }

        @Override
        public Storage finish() {
            return new DenseStorage(type, size, Elements.resized(array, size * width), missing);
        }
    }

    static final class OfLists extends Appender {
        private final Appender items;
        private int[] offsets;

        OfLists(ColumnType.ListOf type, int capacity) {
            items = of(type.item(), capacity);
            offsets = new int[capacity + 1];
        }

        @Override
        public void add(Storage source, int from, int to) {
            ListStorage lists = (ListStorage) source;
            makeRoom(to - from);
            noteMissing(source, from, to);
            items.add(lists.items(), lists.offsets()[from], lists.offsets()[to]);
            int shift = offsets[size] - lists.offsets()[from];
            for (int row = from; row < to; row++) {
                offsets[++size] = lists.offsets()[row + 1] + shift;
            }
        }

        @Override
        public void addMissing(int count) {
            makeRoom(count);
            missing.set(size, size + count);
            Arrays.fill(offsets, size + 1, size + 1 + count, offsets[size]);
            size += count;
        }

        private void makeRoom(int rows) {
            if (rows >= offsets.length - size) {
                offsets = Arrays.copyOf(offsets, Elements.grown(offsets.length, 1L + size + rows));
            }
        }

        @Override
        public Storage finish() {
            return new ListStorage((int[]) Elements.resized(offsets, size + 1), items.finish(), missing);
        }
    }

    static final class OfStructs extends Appender {
        private final Schema schema;
        private final Appender[] fields;

        OfStructs(Schema schema, int capacity) {
            this.schema = schema;
            fields = schema.types().stream().map(type -> of(type, capacity)).toArray(Appender[]::new);
        }

        @Override
        public void add(Storage source, int from, int to) {
            noteMissing(source, from, to);
            for (int i = 0; i < fields.length; i++) {
                fields[i].add(((StructStorage) source).fields[i], from, to);
            }
            size += to - from;
        }

        @Override
        public void addMissing(int count) {
            missing.set(size, size + count);
            for (Appender field : fields) {
                field.addMissing(count);
            }
            size += count;
        }

        @Override
        public Storage finish() {
            return new StructStorage(
                    schema, Stream.of(fields).map(Appender::finish).toArray(Storage[]::new), size, missing);
        }
    }

    static final class OfObjects extends Appender {
        private final ColumnType type;
        private final List<@Nullable Object> values;

        OfObjects(ColumnType type, int capacity) {
            this.type = type;
            values = new ArrayList<>(capacity);
        }

        @Override
        public void add(Storage source, int from, int to) {
            for (int row = from; row < to; row++) {
                values.add(source.get(row));
            }
        }

        @Override
        public void addMissing(int count) {
            values.addAll(Collections.nCopies(count, null));
        }

        @Override
        public Storage finish() {
            return new ObjectStorage(type, values.toArray());
        }
    }
}
