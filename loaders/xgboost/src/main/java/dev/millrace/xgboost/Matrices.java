package dev.millrace.xgboost;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.DataException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.BiFunction;
import ml.dmlc.xgboost4j.java.XGBoostError;
import org.jspecify.annotations.Nullable;

/**
 * Builds XGBoost's three kinds of matrix from a loader's epoch 0. Each works with the stock {@code XGBoost.train} and
 * {@code Booster.predict}. Every setter changes this builder and returns it.
 *
 * <pre>{@code
 * try (Matrix training = Matrices.from(loader, MatrixColumns.predicting("price")).quantile()) { ... }
 * }</pre>
 */
public final class Matrices {
    private static final int MAX_WIDTH = 1 << 24;
    private static final Path TEMPORARY = Path.of(System.getProperty("java.io.tmpdir"));

    private final DataLoader loader;
    private final MatrixColumns columns;
    private final @Nullable Matrix reference;
    private int maxBins = 256;
    private long pageBytes = 16L << 20;

    private Matrices(DataLoader loader, MatrixColumns columns, @Nullable Matrix reference) {
        this.loader = loader;
        this.columns = columns;
        this.reference = reference;
    }

    public static Matrices from(DataLoader loader, MatrixColumns columns) {
        return new Matrices(loader, columns, null);
    }

    /** For validation data: takes the columns and vocabularies of a training matrix, and for a quantile matrix, its cuts. */
    public static Matrices like(Matrix reference, DataLoader loader) {
        return new Matrices(loader, reference.columns(), reference).maxBins(reference.maxBins);
    }

    /** Sets the bins of a quantile matrix, which must be training's {@code max_bin}. The default of both is 256. */
    public Matrices maxBins(int bins) {
        if (bins < 2) {
            throw new IllegalArgumentException("maxBins must be at least 2, got " + bins);
        }
        maxBins = bins;
        return this;
    }

    /** Sets how much XGBoost is given at a time. Batches are joined up to it, and never cut. The default is 16 MiB. */
    public Matrices pageBytes(long bytes) {
        if (bytes < 1) {
            throw new IllegalArgumentException("pageBytes must be at least 1, got " + bytes);
        }
        pageBytes = bytes;
        return this;
    }

    /** Returns an ordinary matrix, which has every value and suits every tree method. It takes 8 bytes a value. */
    public Matrix ordinary() {
        return build(null, (passes, fitted) -> {
            try (Page all = new Page(passes.outlines, fitted, passes.infoWidths)) {
                passes.rewind();
                passes.outlines.forEach(unused -> all.add(passes.next()));
                long handle = all.sparse
                        ? CApi.create(
                                "XGDMatrixCreateFromCSR",
                                all.offsets(),
                                all.indices(),
                                all.values(),
                                all.width,
                                settings(null))
                        : CApi.create("XGDMatrixCreateFromDense", all.values(), settings(null));
                try {
                    all.forEachInfo((role, array) -> CApi.call("XGDMatrixSetInfoFromInterface", handle, role, array));
                } catch (DataException e) {
                    CApi.call("XGDMatrixFree", handle);
                    throw e;
                }
                return handle;
            }
        });
    }

    /** Returns a matrix of bin numbers, for the tree method {@code hist}. The values are never all in memory. */
    public Matrix quantile() {
        return paged("XGQuantileDMatrixCreateFromCallback", null);
    }

    /** Like {@link #quantile()}, with the bin numbers on disk, in a new folder within this one. */
    public Matrix externalMemory(Path folder) {
        try {
            return paged(
                    "XGExtMemQuantileDMatrixCreateFromCallback",
                    Files.createTempDirectory(Files.createDirectories(folder), "xgboost"));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot make a cache in " + folder + ": " + e, e);
        }
    }

    private Matrix paged(String function, @Nullable Path cache) {
        return build(cache, (passes, fitted) -> {
            if (reference == null && !columns.fitted.isEmpty() && !passes.infoWidths.containsKey(Block.LABEL)) {
                throw new IllegalArgumentException(
                        "Bins of its own would change a saved model's predictions; use ordinary()");
            }
            try (PageFeed feed = new PageFeed(passes, fitted, pageBytes)) {
                return feed.build(function, reference == null ? 0 : reference.getHandle(), settings(cache));
            }
        });
    }

    private Matrix build(@Nullable Path cache, BiFunction<Passes, MatrixColumns, Long> create) {
        Matrix matrix = null;
        boolean built = false;
        try (Passes passes = new Passes(loader, columns, cache != null ? cache : TEMPORARY)) {
            MatrixColumns fitted = passes.survey();
            long width = Page.widthOf(fitted);
            if (width < 1 || width > MAX_WIDTH) {
                throw new DataException("A matrix must have from 1 to " + MAX_WIDTH + " features, got " + width);
            }
            matrix = new Matrix(create.apply(passes, fitted), fitted, maxBins, cache);
            CApi.setStrings(matrix.getHandle(), "feature_type", Matrix.types(fitted));
            CApi.setStrings(
                    matrix.getHandle(),
                    "feature_name",
                    fitted.fitted.stream()
                            .flatMap(feature -> feature.names(fitted.oneHot))
                            .toList());
            passes.groups.setOn(matrix);
            built = true;
            return matrix;
        } catch (XGBoostError e) {
            throw new DataException("XGBoost refused the data: " + e.getMessage(), e);
        } finally {
            if (!built) {
                Optional.ofNullable(matrix).ifPresent(Matrix::dispose);
                Matrix.remove(cache);
            }
        }
    }

    private String settings(@Nullable Path cache) {
        String prefix = cache == null
                ? ""
                : ",\"on_host\":false,\"cache_prefix\":"
                        + TextNode.valueOf(cache.resolve("page").toString());
        return "{\"missing\":NaN,\"nthread\":0,\"max_bin\":" + maxBins + prefix + "}";
    }
}
