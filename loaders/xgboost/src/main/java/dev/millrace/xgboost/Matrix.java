package dev.millrace.xgboost;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import ml.dmlc.xgboost4j.java.DMatrix;
import org.jspecify.annotations.Nullable;

/** A {@code DMatrix} that knows its columns. Closing it frees its memory and removes its cache. */
public final class Matrix extends DMatrix implements AutoCloseable {
    final int maxBins;
    private final MatrixColumns columns;
    private final @Nullable Path cache;

    Matrix(long handle, MatrixColumns columns, int maxBins, @Nullable Path cache) {
        super(handle);
        this.maxBins = maxBins;
        this.columns = columns;
        this.cache = cache;
    }

    /** Returns the columns with their vocabularies fixed. Under them, a category that this matrix lacks is missing. */
    public MatrixColumns columns() {
        return columns;
    }

    /** XGBoost would crash the JVM on a freed matrix. */
    @Override
    public long getHandle() {
        if (handle == 0) {
            throw new IllegalStateException("This matrix is closed");
        }
        return handle;
    }

    @Override
    public void close() {
        dispose();
        remove(cache);
    }

    static List<String> types(MatrixColumns columns) {
        return columns.fitted.stream()
                .flatMap(feature -> feature.types(columns.oneHot))
                .toList();
    }

    static void remove(@Nullable Path cache) {
        if (cache != null && Files.exists(cache)) {
            try (Stream<Path> files = Files.list(cache)) {
                for (Path file : files.toList()) {
                    Files.delete(file);
                }
                Files.delete(cache);
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot remove " + cache, e);
            }
        }
    }
}
