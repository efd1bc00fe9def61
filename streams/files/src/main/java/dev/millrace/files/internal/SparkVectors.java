package dev.millrace.files.internal;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.rows.SparseVector;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.rows.internal.collate.ColumnBuilder;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.spi.Block;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.TableFormat;
import dev.millrace.streams.SourceException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Spark stores a vector as a struct, and chooses for each row between all its values and only those that are not zero. */
final class SparkVectors {
    private static final List<String> FIELDS = List.of("type", "size", "indices", "values");

    /** Wider ones are hashed words and the like, and stay sparse. */
    private static final int MOST_DENSE = 4096;

    private SparkVectors() {}

    static boolean areIn(ColumnType type) {
        return type instanceof ColumnType.Struct struct
                && struct.fields().names().equals(FIELDS)
                && struct.fields().type("type").equals(ColumnType.dense(ElementType.INT8))
                && struct.fields().type("values").equals(new ColumnType.ListOf(ColumnType.FLOAT64));
    }

    /** Only a row says how wide they are. */
    static ColumnType typeIn(TableFormat.Table table, List<DataFile> files, String column, ColumnType structs) {
        for (DataFile file : files) {
            try (SplitReader<Row> reader = table.open(file, 0, Long.MAX_VALUE, Schema.of(column, structs))) {
                for (Block<Row> next = reader.next(); next instanceof TableBlock block; next = reader.next()) {
                    for (Row row : block.decode(IntStream.range(0, block.size()).toArray(), new HashMap<>())) {
                        if (row.get(column) instanceof Map<?, ?> vector) {
                            int width = vectorOf(vector).width();
                            return width <= MOST_DENSE
                                    ? ColumnType.dense(ElementType.FLOAT64, width)
                                    : new ColumnType.Sparse(ElementType.FLOAT64, width);
                        }
                    }
                }
            } catch (Exception e) {
                throw e instanceof SourceException known ? known : file.cannotRead(e);
            }
        }
        return ColumnType.NULL;
    }

    static Column read(Column structs, ColumnType type) {
        @Nullable Object[] values = structs.view().values();
        boolean keepsSparse = type instanceof ColumnType.Sparse || type instanceof ColumnType.Dense;
        ColumnBuilder.forEachPresent(values, (struct, row) -> {
            SparseVector vector = vectorOf((Map<?, ?>) struct);
            values[row] = keepsSparse
                    ? vector
                    : Column.of(ColumnType.dense(ElementType.FLOAT64, vector.width()), List.of(vector))
                            .get(0);
        });
        return StructStorage.of(
                        Map.of(Collator.VALUE, ColumnBuilder.convert(values, type)), values.length, new BitSet(0))
                .rows(Origins.range(Split.INDEXED, 0, values.length))
                .column(Collator.VALUE);
    }

    private static SparseVector vectorOf(Map<?, ?> struct) {
        double[] values = ((List<?>) requireNonNull(struct.get("values")))
                .stream().mapToDouble(Double.class::cast).toArray();
        return struct.get("size") instanceof Integer size
                        && struct.get("indices") instanceof List<?> indices
                        && Byte.valueOf((byte) 0).equals(struct.get("type"))
                ? SparseVector.of(
                        size, indices.stream().mapToInt(Integer.class::cast).toArray(), values)
                : SparseVector.of(
                        values.length, IntStream.range(0, values.length).toArray(), values);
    }
}
