package dev.millrace.rows;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.internal.collate.Kind;
import dev.millrace.rows.internal.collate.RecordShape;
import dev.millrace.rows.internal.collate.Tensors;
import dev.millrace.rows.internal.storage.Limits;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the number of rows in any batch object, to weigh a metric by, say. Keep one for a training run. */
public final class BatchSizes {
    private static final Logger LOG = LoggerFactory.getLogger(BatchSizes.class);

    private final AtomicBoolean warned = new AtomicBoolean();

    /**
     * Returns the first dimension of the first tensor in nested maps, lists and records, where a scalar tensor counts as 1.
     * If other tensors disagree, it logs one warning in this object's life.
     *
     * @throws IllegalArgumentException if there is no tensor, and nothing that is {@link Sized}
     */
    public int of(Object batch) {
        Set<Integer> sizes = new LinkedHashSet<>();
        collect(batch, sizes, 1);
        if (sizes.isEmpty()) {
            throw new IllegalArgumentException("Cannot tell the size of a batch that holds no tensor (a "
                    + batch.getClass().getTypeName() + "); state it by having the batch implement "
                    + Sized.class.getName());
        }
        int size = sizes.iterator().next();
        if (sizes.size() > 1 && !warned.getAndSet(true)) {
            LOG.warn(
                    "A batch has tensors of the sizes {}, and {} is taken as its size; implement Sized to state another",
                    sizes,
                    size);
        }
        return size;
    }

    private static void collect(@Nullable Object value, Set<Integer> sizes, int depth) {
        if (depth > Limits.MAX_DEPTH) {
            throw Limits.tooDeep();
        }
        if (value instanceof Sized sized) {
            sizes.add(sized.size());
        } else if (value != null && Kind.ofClass(value.getClass()).form() == Kind.Form.TENSOR) {
            int[] shape =
                    value instanceof Object[] rows ? new int[] {rows.length} : requireNonNull(Tensors.shapeOf(value));
            sizes.add(shape.length == 0 ? 1 : shape[0]);
        } else {
            children(value).forEach(child -> collect(child, sizes, depth + 1));
        }
    }

    private static Collection<?> children(@Nullable Object value) {
        if (value instanceof Map<?, ?> map) {
            return map.values();
        }
        if (value instanceof Record) {
            return RecordShape.of(value.getClass()).references(value);
        }
        return value instanceof Collection<?> items
                ? items
                : value instanceof Object[] items ? Arrays.asList(items) : List.of();
    }
}
