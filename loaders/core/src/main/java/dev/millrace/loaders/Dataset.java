package dev.millrace.loaders;

import dev.millrace.loaders.internal.datasets.Datasets;
import dev.millrace.loaders.internal.datasets.MixedDataset;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.Sampler;
import dev.millrace.streams.RowFunction;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.RandomAccess;

/**
 * Rows that can be fetched by index. A row may be a record, a map, a scalar, an array or a list.
 *
 * <p>Several threads call a dataset at once, unless the loader's parallelism is 1. What it returns is kept until it is
 * batched, so it must not be changed or reused.
 */
public interface Dataset<T> {
    long size();

    /** Returns the row at an index from 0 to {@code size() - 1}. */
    T get(long index) throws Exception;

    /** Returns the rows at these indices, in their order. Override it where fetching in bulk is faster. */
    default List<T> get(long[] indices) throws Exception {
        List<T> rows = new ArrayList<>(indices.length);
        for (long index : indices) {
            try {
                rows.add(get(index));
            } catch (Throwable e) {
                throw new Datasets.RowFailure(index, e);
            }
        }
        return rows;
    }

    /** Returns the order of a loader that is given no sampler: shuffled if there is a seed. */
    default Sampler order(OptionalLong seed) {
        return seed.isPresent() ? Sampler.shuffled(size(), seed.getAsLong()) : Sampler.sequential(size());
    }

    /** Names this data in saved state, which is refused under another name. Override it to add a version or checksum. */
    default String identity() {
        return size() + " rows";
    }

    /** Returns a text that changes whenever the rows do, as far as the dataset can tell. A cache is only used for the same. */
    default String contentVersion() {
        return "";
    }

    /** Mixes datasets by weight. Each is shuffled by itself, and indices run through them end to end. */
    static <T> Dataset<T> mix(List<? extends Dataset<T>> datasets, Mixture mixture) {
        return new MixedDataset<>(datasets, mixture);
    }

    /** Returns the elements of a list, which is not copied. {@link Rows} are such a list, and stay in columns. */
    static <T> Dataset<T> of(List<T> rows) {
        return new Datasets.InMemory<>(rows instanceof RandomAccess ? rows : new ArrayList<>(rows));
    }

    /** Returns the rows of in-memory columns, as {@link Rows#of} takes them. */
    static Dataset<Row> ofColumns(Map<String, ?> columns) {
        return of(Rows.of(columns));
    }

    /** Returns a dataset that calls a function for each row. */
    static <T> Dataset<T> byRow(long size, RowFunction<Long, ? extends T> row) {
        return new Datasets.ByRow<>(Datasets.checkSize(size), row);
    }

    /** Returns a dataset that calls a function for each batch. It may return {@link Rows}. */
    static <T> Dataset<T> inBulk(long size, RowFunction<long[], ? extends List<T>> rows) {
        return new Datasets.InBulk<>(Datasets.checkSize(size), rows);
    }
}
