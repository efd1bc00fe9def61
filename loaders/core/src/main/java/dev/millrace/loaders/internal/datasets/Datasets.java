package dev.millrace.loaders.internal.datasets;

import static java.util.Objects.requireNonNull;

import dev.millrace.loaders.Dataset;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Split;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.sampling.internal.Seeds;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.Step;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The built-in datasets, and the step that loads a batch from any. */
public final class Datasets {
    private static final int HASHED_AT_ONCE = 1024;

    private Datasets() {}

    public static long checkSize(long size) {
        if (size < 0) {
            throw new IllegalArgumentException("size must not be negative, got " + size);
        }
        return size;
    }

    public static <T> Step<Long, T> load(Dataset<T> dataset) {
        long size = dataset.size();
        return chunk -> {
            long[] indices = chunk.origins().offsets();
            for (long index : indices) {
                if (index < 0 || index >= size) {
                    throw new DataException(
                            "The sampler gave index " + index + ", and the dataset has " + size + " rows");
                }
            }
            List<T> rows;
            try {
                rows = indices.length == 0 ? List.of() : fetch(dataset, indices, chunk.origins());
            } catch (DataException e) {
                if (!chunk.trail().tolerant()) {
                    throw e;
                }
                return Step.<Long, T>map("the dataset", dataset::get).apply(chunk); // One by one, to find the bad ones.
            }
            return chunk.withValues(checkCount(rows, indices));
        };
    }

    static <T> List<T> checkCount(List<T> rows, long[] indices) {
        if (rows.size() != indices.length) {
            throw new DataException("The dataset returned " + rows.size() + " rows for " + indices.length
                    + " indices; use filter to leave rows out");
        }
        return rows;
    }

    private static <T> List<T> fetch(Dataset<T> dataset, long[] indices, Origins origins) {
        try {
            return requireNonNull(dataset.get(indices), "the dataset returned null");
        } catch (RowFailure e) {
            throw new DataException(
                    new Origin(Split.INDEXED, e.index), "the dataset threw " + e.getCause(), e.getCause());
        } catch (Throwable e) {
            throw new DataException(
                    origins.get(0), "the dataset threw " + e + " on the batch that starts with this row", e);
        }
    }

    /** Hashes a column's value to the same number in every process. */
    private static long hash(@Nullable Object value) {
        if (value instanceof Map<?, ?> fields) {
            return hash(fields.values());
        }
        if (value instanceof Collection<?> items) {
            return items.stream().mapToLong(Datasets::hash).reduce(1, Seeds::mix);
        }
        return value instanceof byte[] bytes
                ? Arrays.hashCode(bytes)
                : value instanceof Tensor
                        ? value.hashCode()
                        : String.valueOf(value).hashCode();
    }

    /** Says which row of a bulk request failed. */
    public static final class RowFailure extends Exception {
        final long index;

        public RowFailure(long index, Throwable cause) {
            super("row " + index + ": " + cause, cause);
            this.index = index;
        }
    }

    public record InMemory<T>(List<T> rows) implements Dataset<T> {
        @Override
        public long size() {
            return rows.size();
        }

        @Override
        public T get(long index) {
            return rows.get(Math.toIntExact(index));
        }

        @Override
        @SuppressWarnings("unchecked") // T is Row.
        public List<T> get(long[] indices) throws Exception {
            if (!(rows instanceof Rows table)) {
                return Dataset.super.get(indices);
            }
            int[] picks = new int[indices.length];
            for (int i = 0; i < picks.length; i++) {
                picks[i] = Math.toIntExact(indices[i]);
            }
            return (List<T>) table.select(picks);
        }

        /** Adds a hash of up to 64 rows from all over, leaving out object columns. */
        @Override
        public String identity() {
            int step = Math.max(1, rows.size() / 64);
            List<T> sample = IntStream.range(0, Math.min(rows.size(), 64))
                    .mapToObj(i -> rows.get(i * step))
                    .toList();
            return size() + " rows"
                    + hashOf(sample).stream()
                            .mapToObj(" #%016x"::formatted)
                            .findAny()
                            .orElse("");
        }

        @Override
        public String contentVersion() {
            long hash = 0;
            for (long from = 0; from < rows.size(); from += HASHED_AT_ONCE) {
                hash = Seeds.mix(
                        hash,
                        hashOf(rows.subList((int) from, (int) Math.min(rows.size(), from + HASHED_AT_ONCE)))
                                .orElse(0));
            }
            return Long.toHexString(hash);
        }

        private static OptionalLong hashOf(List<?> values) {
            try {
                Rows table = Collator.standard().toRows(values);
                return OptionalLong.of(table.schema().names().stream()
                        .filter(name -> !ColumnType.contains(table.schema().type(name), ColumnType.OBJECT::equals))
                        .mapToLong(name -> Seeds.mix(
                                name.hashCode(), hash(table.column(name).toList())))
                        .reduce(0, Seeds::mix));
            } catch (DataException e) {
                return OptionalLong.empty(); // They are only meant for a map, and do not collate as they are.
            }
        }
    }

    public record ByRow<T>(long size, RowFunction<Long, ? extends T> row) implements Dataset<T> {
        @Override
        public T get(long index) throws Exception {
            return row.apply(index);
        }
    }

    public record InBulk<T>(long size, RowFunction<long[], ? extends List<T>> rows) implements Dataset<T> {
        @Override
        public T get(long index) throws Exception {
            return rows.apply(new long[] {index}).get(0);
        }

        @Override
        public List<T> get(long[] indices) throws Exception {
            return rows.apply(indices);
        }
    }
}
