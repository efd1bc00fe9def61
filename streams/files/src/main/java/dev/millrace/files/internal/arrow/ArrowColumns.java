package dev.millrace.files.internal.arrow;

import dev.millrace.files.internal.BinaryInput;
import dev.millrace.files.internal.StoredValues;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.collate.Entries;
import dev.millrace.rows.internal.collate.Retyping;
import dev.millrace.rows.internal.storage.Appender;
import dev.millrace.rows.internal.storage.CodedStorage;
import dev.millrace.rows.internal.storage.ColumnView;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.ObjectStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.rows.internal.storage.TextDictionary;
import dev.millrace.rows.internal.storage.TextStorage;
import java.io.IOException;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.apache.arrow.flatbuf.FixedSizeList;
import org.apache.arrow.flatbuf.Type;
import org.jspecify.annotations.Nullable;

/** Reads some rows of one batch into columns. */
record ArrowColumns(ArrowFile file, BinaryInput in, ArrowBody body, Map<Long, List<Long>> dictionaries) {
    /** The values that some messages make up. {@code texts} is null unless they are all strings. */
    record Dictionary(
            List<Long> messages, Storage values, @Nullable TextDictionary texts) {}

    /** {@code declared} is the type that they will be converted to. Under a struct, {@code absent} has the rows in which that is missing. */
    Storage read(ArrowPlace place, long from, int count, ColumnType declared, BitSet absent) throws IOException {
        ArrowField field = place.field();
        Objects.checkFromIndexSize(from, count, body.batch.nodes(place.node()).length());
        if (count == 0 || field.kind() == Type.Null) {
            return Appender.allMissing(field.type(), count);
        }
        BitSet missing = (BitSet) absent.clone();
        if (body.batch.nodes(place.node()).nullCount() != 0) {
            BitSet absentHere = bits(place.buffer(), from, count);
            absentHere.flip(0, count);
            missing.or(absentHere);
        }
        if (place.isCoded()) {
            return lookedUp(place, from, count, missing);
        }
        return switch (field.kind()) {
            case Type.Bool -> booleans(bits(place.buffer() + 1, from, count), count, missing);
            case Type.Utf8,
                    Type.LargeUtf8,
                    Type.Binary,
                    Type.LargeBinary,
                    Type.Utf8View,
                    Type.BinaryView,
                    Type.FixedSizeBinary,
                    Type.Decimal -> new ArrowBytes(body, place, from, count, missing).read(declared);
            case Type.List, Type.LargeList, Type.FixedSizeList, Type.Map -> lists(place, from, count, missing);
            case Type.Struct_ -> struct(place, from, count, missing);
            default -> numbers(place, from, count, missing, declared);
        };
    }

    private BitSet bits(int buffer, long from, int count) throws IOException {
        int skipped = (int) (from % Byte.SIZE);
        return BitSet.valueOf(body.borrow(buffer, from / Byte.SIZE, (skipped + count + 7L) / Byte.SIZE))
                .get(skipped, skipped + count);
    }

    private static Storage booleans(BitSet bits, int count, BitSet missing) {
        boolean[] values = new boolean[count];
        bits.stream().forEach(row -> values[row] = true);
        return new DenseStorage(ColumnType.BOOL, count, values, missing);
    }

    private Object stored(ArrowPlace place, StoredValues.NumberKind kind, long from, int count) throws IOException {
        return StoredValues.numbers(
                body.borrow(place.buffer() + 1, from * kind.bytes(), (long) count * kind.bytes()), kind, count);
    }

    private Storage numbers(ArrowPlace place, long from, int count, BitSet missing, ColumnType declared)
            throws IOException {
        ArrowField field = place.field();
        StoredValues.NumberKind kind = field.numbers();
        Object values = stored(place, kind, from, count);
        IntToLongFunction whole = row -> Elements.getLong(kind.element(), values, row);
        if (field.kind() == Type.Time) {
            TimeUnit unit = field.unit();
            return new ObjectStorage(
                    ColumnType.STRING,
                    IntStream.range(0, count)
                            .mapToObj(row -> missing.get(row)
                                    ? null
                                    : StoredValues.timeOfDay(unit.toNanos(whole.applyAsLong(row))))
                            .toArray());
        }
        if (field.kind() == Type.Date) {
            return new DenseStorage(
                    field.type(),
                    count,
                    IntStream.range(0, count)
                            .mapToLong(whole)
                            .map(
                                    kind.bytes() == Integer.BYTES
                                            ? TimeUnit.DAYS::toSeconds
                                            : TimeUnit.MILLISECONDS::toSeconds)
                            .toArray(),
                    missing);
        }
        return kind.mayOverflow()
                ? StoredValues.unsigned((long[]) values, missing, declared.equals(ColumnType.STRING))
                : new DenseStorage(field.type(), count, values, missing);
    }

    private Storage lists(ArrowPlace place, long from, int count, BitSet missing) throws IOException {
        ArrowField field = place.field();
        Bounds bounds = field.kind() == Type.FixedSizeList
                ? Bounds.even(from, count, field.as(new FixedSizeList()).listSize())
                : Bounds.read(body, place.buffer() + 1, field.kind() == Type.LargeList, from, count);
        Storage items =
                read(place.children().get(0), bounds.first(), bounds.offsets()[count], ColumnType.NULL, new BitSet(0));
        if (field.kind() == Type.Map && items instanceof StructStorage entries) {
            items = new StructStorage(
                    Schema.of(Entries.KEY, entries.fields[0].type()).with(Entries.VALUE, entries.fields[1].type()),
                    entries.fields,
                    entries.size(),
                    entries.missing);
        }
        if (bounds.areEmptyIn(missing)) {
            return new ListStorage(bounds.offsets(), items, missing);
        }
        Appender kept = Appender.of(items.type(), items.size());
        int[] offsets = new int[count + 1];
        for (int row = 0; row < count; row++) {
            int length = missing.get(row) ? 0 : bounds.offsets()[row + 1] - bounds.offsets()[row];
            kept.add(items, bounds.offsets()[row], bounds.offsets()[row] + length);
            offsets[row + 1] = offsets[row] + length;
        }
        return new ListStorage(offsets, kept.finish(), missing);
    }

    private Storage struct(ArrowPlace place, long from, int count, BitSet missing) throws IOException {
        Map<String, Storage> fields = new LinkedHashMap<>();
        for (ArrowPlace child : place.children()) {
            fields.put(child.field().name(), read(child, from, count, ColumnType.NULL, missing));
        }
        return StructStorage.of(fields, count, missing);
    }

    private Storage lookedUp(ArrowPlace place, long from, int count, BitSet missing) throws IOException {
        StoredValues.NumberKind kind =
                ArrowField.numbersOf(place.field().stored().dictionary().indexType());
        Object stored = stored(place, kind, from, count);
        Dictionary dictionary = dictionaryOf(place.field());
        int[] codes = new int[count];
        for (int row = 0, size = dictionary.values.size(); row < count; row++) {
            codes[row] = missing.get(row)
                    ? CodedStorage.MISSING
                    : (int) Objects.checkIndex(Elements.getLong(kind.element(), stored, row), size);
        }
        if (dictionary.texts != null) {
            return new CodedStorage(dictionary.texts, codes, !missing.isEmpty());
        }
        Appender values = Appender.of(dictionary.values.type(), count);
        for (int code : codes) {
            if (code == CodedStorage.MISSING) {
                values.addMissing(1);
            } else {
                values.add(dictionary.values, code, code + 1);
            }
        }
        return values.finish();
    }

    private Dictionary dictionaryOf(ArrowField field) throws IOException {
        long id = field.stored().dictionary().id();
        List<Long> messages = dictionaries.getOrDefault(id, List.of());
        Dictionary known = file.lastDictionaries().get(id);
        if (known == null || !known.messages.equals(messages)) {
            Appender all = Appender.of(field.type(), 0);
            for (long position : messages) {
                ArrowBody part = new ArrowBody(in, position);
                Storage values = new ArrowColumns(file, in, part, dictionaries)
                        .read(
                                new ArrowPlace.Counter(part.batch).next(field, false),
                                0,
                                Math.toIntExact(part.batch.length()),
                                ColumnType.NULL,
                                new BitSet(0));
                all.add(
                        values.type().equals(field.type())
                                ? values
                                : Retyping.reading(ColumnView.of(values), field.type()),
                        0,
                        values.size());
            }
            Storage values = all.finish();
            known = new Dictionary(
                    messages,
                    values,
                    values instanceof TextStorage text && !text.hasMissing() ? new TextDictionary(text) : null);
            file.lastDictionaries().put(id, known);
        }
        return known;
    }
}
