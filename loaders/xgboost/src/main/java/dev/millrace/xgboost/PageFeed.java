package dev.millrace.xgboost;

import dev.millrace.rows.DataException;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Answers XGBoost's calls for pages. An exception cannot cross its native frames, so it ends the pass and is thrown afterwards. */
final class PageFeed implements AutoCloseable {
    private final Passes passes;
    private final MatrixColumns columns;
    private final List<List<Block.Outline>> pages = new ArrayList<>();
    private final List<String> types;
    private final long proxy = CApi.create("XGProxyDMatrixCreate");
    private @Nullable Page page;
    private int position;
    private @Nullable Throwable failure;

    PageFeed(Passes passes, MatrixColumns columns, long pageBytes) {
        this.passes = passes;
        this.columns = columns;
        types = Matrix.types(columns);
        long bytes = pageBytes;
        for (Block.Outline block : passes.outlines) {
            if (bytes >= pageBytes) {
                pages.add(new ArrayList<>());
                bytes = 0;
            }
            pages.get(pages.size() - 1).add(block);
            bytes += (Page.isSparse(block, columns) ? 8 : 4) * block.entries() + 8L * block.rows();
        }
    }

    /** Calls a function that takes an iterator, a proxy, a reference matrix, the two callbacks and its settings. */
    long build(String function, long reference, String settings) {
        CApi.Reset reset = unused -> guard(this::rewind);
        CApi.Next next = unused -> guard(this::advance) ? 1 : 0;
        long handle = 0;
        try {
            handle = CApi.create(function, 0L, proxy, reference, reset, next, settings);
        } catch (DataException e) {
            failure = failure == null ? e : failure;
        } finally {
            Reference.reachabilityFence(reset);
            Reference.reachabilityFence(next);
        }
        if (failure == null) {
            return handle;
        }
        if (handle != 0) {
            CApi.call("XGDMatrixFree", handle);
        }
        if (failure instanceof Error error) {
            throw error;
        }
        throw (RuntimeException) failure;
    }

    private boolean guard(BooleanSupplier action) {
        try {
            return failure == null && action.getAsBoolean();
        } catch (RuntimeException | Error e) {
            failure = e;
            return false;
        }
    }

    private boolean rewind() {
        position = 0;
        passes.rewind();
        return true;
    }

    private boolean advance() {
        if (position == pages.size()) {
            return false;
        }
        free();
        List<Block.Outline> blocks = pages.get(position++);
        Page filled = new Page(blocks, columns, passes.infoWidths);
        page = filled;
        blocks.forEach(unused -> filled.add(passes.next()));
        if (filled.sparse) {
            CApi.call(
                    "XGProxyDMatrixSetDataCSR",
                    proxy,
                    filled.offsets(),
                    filled.indices(),
                    filled.values(),
                    filled.width);
        } else {
            CApi.call("XGProxyDMatrixSetDataDense", proxy, filled.values());
        }
        filled.forEachInfo((role, array) -> CApi.call("XGDMatrixSetInfoFromInterface", proxy, role, array));
        if (types.contains("c")) {
            CApi.setStrings(proxy, "feature_type", types);
        }
        return true;
    }

    private void free() {
        try (Page old = page) {
            page = null;
        }
    }

    @Override
    public void close() {
        free();
        CApi.call("XGDMatrixFree", proxy);
    }
}
