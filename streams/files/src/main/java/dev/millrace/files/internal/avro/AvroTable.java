package dev.millrace.files.internal.avro;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.BinaryInput;
import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.StoredValues;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.spi.Block;
import dev.millrace.spi.InputFile;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.TableFormat;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.avro.AvroMeaning;
import dev.millrace.streams.internal.avro.AvroSchemas;
import dev.millrace.streams.internal.records.LogicalTime;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Avro files. All are read as the last one's schema that has a place for the fields of each, so aliases and defaults apply. */
public final class AvroTable implements TableFormat.Table {
    private static final int BLOCK_BYTES = 1 << 18;
    private static final int BLOCK_ROWS = 4096;
    private static final int MOST_STARTS = 1024;

    private final Map<InputFile, AvroContainer> containers = new LinkedHashMap<>();
    private final Map<InputFile, Index> indexes = new ConcurrentHashMap<>();
    private final Schema reader;
    private final dev.millrace.rows.Schema schema;

    /** {@code starts} has the position of some blocks, by their first row. */
    private record Index(long rows, NavigableMap<Long, Long> starts) {}

    public AvroTable(List<DataFile> files, FileOptions options) {
        Map<Schema, DataFile> schemas = new LinkedHashMap<>();
        for (DataFile file : files) {
            try {
                AvroContainer container = AvroContainer.of(file);
                containers.put(file, container);
                // Schemas that differ only in aliases are equal.
                schemas.remove(container.schema());
                schemas.put(container.schema(), file);
            } catch (RuntimeException e) {
                throw file.isNo("Avro", e);
            }
        }
        reader = readerAmong(schemas);
        if (!(typeOf(reader, new HashSet<>()) instanceof ColumnType.Struct struct)) {
            throw new SourceException(files.get(0).path() + " holds records whose fields have no types in common");
        }
        schema = options.apply(struct.fields(), files.get(0));
    }

    private static Schema readerAmong(Map<Schema, DataFile> schemas) {
        Schema last =
                schemas.keySet().stream().reduce((earlier, later) -> later).orElseThrow();
        return schemas.keySet().stream()
                .filter(reader -> schemas.keySet().stream()
                        .allMatch(writer -> AvroSchemas.lossIn(writer, reader).isEmpty()))
                .reduce((earlier, later) -> later)
                .orElseThrow(() -> schemas.entrySet().stream()
                        .flatMap(file -> AvroSchemas.lossIn(file.getKey(), last)
                                .map(loss -> new SourceException(
                                        "No file's schema fits all the others. Between %s and %s, %s; read them as separate sources"
                                                .formatted(
                                                        file.getValue().path(),
                                                        requireNonNull(schemas.get(last))
                                                                .path(),
                                                        loss)))
                                .stream())
                        .findFirst()
                        .orElseThrow());
    }

    /** A record that contains itself stays an object. */
    private static ColumnType typeOf(Schema schema, Set<String> enclosing) {
        LogicalTime time = AvroMeaning.timeOf(schema, true);
        LogicalTypes.Decimal decimal = AvroMeaning.decimalOf(schema);
        return switch (schema.getType()) {
            case NULL -> ColumnType.NULL;
            case BOOLEAN -> ColumnType.BOOL;
            case INT, LONG -> time == null ? ColumnType.INT64 : time.type();
            case FLOAT -> ColumnType.FLOAT32;
            case DOUBLE -> ColumnType.FLOAT64;
            case STRING, ENUM -> ColumnType.STRING;
            case BYTES, FIXED ->
                decimal == null
                        ? ColumnType.BYTES
                        : StoredValues.decimalType(decimal.getPrecision(), decimal.getScale());
            case ARRAY -> new ColumnType.ListOf(typeOf(schema.getElementType(), enclosing));
            case MAP -> ColumnType.map(typeOf(schema.getValueType(), enclosing));
            case UNION ->
                schema.getTypes().stream()
                        .map(branch -> typeOf(branch, enclosing))
                        .reduce(ColumnType.NULL, ColumnType::widen);
            case RECORD -> {
                if (enclosing.size() == Limits.MAX_DEPTH || !enclosing.add(schema.getFullName())) {
                    yield ColumnType.OBJECT;
                }
                Map<String, ColumnType> fields = new LinkedHashMap<>();
                schema.getFields().forEach(field -> fields.put(field.name(), typeOf(field.schema(), enclosing)));
                enclosing.remove(schema.getFullName());
                yield new ColumnType.Struct(dev.millrace.rows.Schema.of(fields));
            }
        };
    }

    @Override
    public dev.millrace.rows.Schema schema() {
        return schema;
    }

    @Override
    public SplitInfo describe(InputFile file, SplitInfo known) {
        Index index = indexes.get(file);
        return index == null ? known : known.withRows(index.rows).seekableAt(List.copyOf(index.starts.keySet()));
    }

    @Override
    public SplitInfo measure(InputFile file, SplitInfo known) {
        AvroContainer container = requireNonNull(containers.get(file));
        NavigableMap<Long, Long> starts = new TreeMap<>();
        long rows = 0;
        try (BinaryInput in = new BinaryInput(container.file())) {
            long noted = container.start();
            long position = container.start();
            for (AvroContainer.Piece piece;
                    (piece = container.pieceAt(in, position)) != null;
                    position = piece.next()) {
                if (rows > 0 && piece.rows() > 0 && position - noted >= file.size() / MOST_STARTS) {
                    starts.put(rows, position);
                    noted = position;
                }
                rows += piece.rows();
            }
        } catch (IOException | RuntimeException e) {
            throw container.file().isNo("Avro", e);
        }
        indexes.put(file, new Index(rows, starts));
        return describe(file, known);
    }

    @Override
    public SplitReader<Row> open(InputFile file, long from, long to) throws IOException {
        return open(file, from, to, schema);
    }

    @Override
    public SplitReader<Row> open(InputFile file, long from, long to, dev.millrace.rows.Schema wanted)
            throws IOException {
        AvroContainer container = requireNonNull(containers.get(file));
        Map.Entry<Long, Long> start = Optional.ofNullable(indexes.get(file))
                .map(index -> index.starts.floorEntry(from))
                .orElse(Map.entry(0L, container.start()));
        BinaryInput in = new BinaryInput(container.file());
        return new SplitReader<>() {
            private long row = start.getKey();
            private long position = start.getValue();

            @Override
            public @Nullable Block<Row> next() {
                try {
                    return read();
                } catch (IOException | RuntimeException e) {
                    throw container.file().isNo("Avro", e);
                }
            }

            @SuppressWarnings("ByteBufferBackingArray") // It is a whole array.
            private @Nullable Block<Row> read() throws IOException {
                List<AvroBlock.Packed> pieces = new ArrayList<>();
                long size = 0;
                long bytes = 0;
                for (AvroContainer.Piece piece;
                        row < to
                                && size < BLOCK_ROWS
                                && bytes < BLOCK_BYTES
                                && (piece = container.pieceAt(in, position)) != null;
                        position = piece.next()) {
                    row += piece.rows();
                    if (row > from && piece.rows() > 0) {
                        pieces.add(new AvroBlock.Packed(
                                (int) piece.rows(),
                                in.read(piece.start(), piece.end() - piece.start())
                                        .array()));
                        size += piece.rows();
                        bytes += piece.end() - piece.start();
                    }
                }
                return pieces.isEmpty() ? null : new AvroBlock(container, reader, wanted, row - size, pieces);
            }

            @Override
            public void close() throws IOException {
                in.close();
            }
        };
    }
}
