package dev.millrace.files.internal.avro;

import dev.millrace.files.internal.TableBlock;
import dev.millrace.rows.Collation;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.rows.internal.storage.ObjectStorage;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.streams.internal.avro.AvroInput;
import dev.millrace.streams.internal.avro.AvroValues;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.Irregular;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Some blocks of an Avro file, still packed. A record can only be found by reading those before it in its block. */
record AvroBlock(
        AvroContainer container, Schema reader, dev.millrace.rows.Schema wanted, long from, List<Packed> pieces)
        implements TableBlock {
    private static final AvroValues.Style STYLE = new AvroValues.Style(true, true);

    record Packed(int rows, byte[] bytes) {}

    @Override
    public int size() {
        return pieces.stream().mapToInt(Packed::rows).sum();
    }

    @Override
    public long bytes() {
        return pieces.stream().mapToLong(piece -> piece.bytes.length).sum();
    }

    @Override
    public String text(int row) {
        return container.file().split().place() + (from + row);
    }

    @Override
    public TableBlock slice(long first, long end) {
        int skipped = 0;
        long start = from;
        while (start + pieces.get(skipped).rows <= first) {
            start += pieces.get(skipped++).rows;
        }
        int kept = skipped;
        for (long row = start; row < end; ) {
            row += pieces.get(kept++).rows;
        }
        return new AvroBlock(container, reader, wanted, start, pieces.subList(skipped, kept));
    }

    @Override
    public Rows decode(int[] rows, Map<Integer, DataException> bad) {
        Origins origins = Origins.range(container.file().split(), from, size()).select(rows);
        try {
            GrowingColumn table = new GrowingColumn(rows.length);
            AvroValues values = valuesInto(table);
            forEach(rows, table::allowFor, values::add);
            return ((StructStorage) table.finish(rows.length)).rows(origins).as(wanted);
        } catch (Irregular | DataException e) {
            return byObjects(rows, origins, bad);
        }
    }

    /** Blames each row that cannot be resolved or converted, and only that one. */
    private Rows byObjects(int[] rows, Origins origins, Map<Integer, DataException> bad) {
        AvroValues values = valuesInto(new GrowingColumn(0));
        AvroValues skipped = asWritten();
        @Nullable Object[] objects = new Object[rows.length];
        forEach(rows, bytes -> {}, (in, place) -> {
            int start = in.position();
            try {
                objects[place] = values.read(in);
            } catch (DataException e) {
                bad.put(rows[place], new DataException(origins.get(place), e.problem(), null));
                in.rewind(start);
                skip(skipped, in);
            }
        });
        int[] good = IntStream.range(0, rows.length)
                .filter(place -> objects[place] != null)
                .toArray();
        Rows records = StructStorage.of(
                        Map.of(Collator.VALUE, new ObjectStorage(ColumnType.OBJECT, objects)),
                        rows.length,
                        new BitSet(0))
                .rows(origins)
                .select(good);
        Collator collator = new Collator(Collation.INFERRED.withSchema(wanted));
        return TableBlock.convert(
                records,
                from,
                bad,
                some -> collator.collate(some.column(Collator.VALUE).toList(), some.origins()));
    }

    private AvroValues valuesInto(GrowingColumn table) {
        return new AvroValues(container.schema(), reader, table, Set.copyOf(wanted.names()), STYLE);
    }

    private AvroValues asWritten() {
        return new AvroValues(container.schema(), container.schema(), new GrowingColumn(0), Set.of(), STYLE);
    }

    private void forEach(int[] rows, IntConsumer unpacked, ObjIntConsumer<AvroInput> action) {
        AvroValues skipped = asWritten();
        AvroInput in = new AvroInput();
        int row = 0;
        int place = 0;
        for (Packed piece : pieces) {
            byte[] bytes;
            try {
                bytes = container.unpack(piece.bytes);
            } catch (IOException | RuntimeException e) {
                throw container.file().isNo("Avro", e);
            }
            unpacked.accept(bytes.length);
            in.begin(bytes, 0, bytes.length);
            for (int end = row + piece.rows; row < end; row++) {
                in.rewind(in.position());
                if (place < rows.length && rows[place] == row) {
                    action.accept(in, place++);
                } else {
                    skip(skipped, in);
                }
            }
            if (in.position() != bytes.length) {
                throw container
                        .file()
                        .isNo("Avro", new DataException("a block before row " + (from + row) + " is damaged"));
            }
        }
    }

    /** After a record that is not even of the file's own schema, the next cannot be found. */
    private void skip(AvroValues asWritten, AvroInput in) {
        try {
            asWritten.skip(in);
        } catch (DataException e) {
            throw container.file().isNo("Avro", new DataException("a block after row " + from + " is damaged", e));
        }
    }
}
