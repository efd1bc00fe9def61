package dev.millrace.rows.internal.collate;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A bounded cache of row plans that all the workers of a run share. */
final class Plans {
    private static final Logger LOG = LoggerFactory.getLogger(Collator.class);

    private final int capacity;
    private final List<RowPlan> cached = new CopyOnWriteArrayList<>();
    private final AtomicBoolean reportedFull = new AtomicBoolean();

    Plans(int capacity) {
        this.capacity = capacity;
    }

    int count() {
        return cached.size();
    }

    /**
     * Returns a plan that serves the row, or null if the row cannot be a struct.
     *
     * @param failed the plan of the row before, whose guard this row failed
     */
    @Nullable
    RowPlan planFor(Object row, @Nullable RowPlan failed) {
        RowPlan plan = find(row);
        if (plan != null) {
            return plan;
        }
        if (cached.size() < capacity) {
            return add(row, failed);
        }
        if (capacity > 0 && !reportedFull.getAndSet(true)) {
            LOG.info("Rows have more than {} structures; the others are inspected row by row", capacity);
        }
        return RowPlan.inspect(row);
    }

    private synchronized @Nullable RowPlan add(Object row, @Nullable RowPlan failed) {
        RowPlan plan = find(row);
        if (plan != null) {
            return plan;
        }
        plan = RowPlan.inspect(row);
        if (plan != null && cached.size() < capacity) {
            RowPlan previous = failed != null || cached.isEmpty() ? failed : cached.get(cached.size() - 1);
            cached.add(plan);
            if (previous != null) {
                LOG.info("Built row plan {} after a guard failed on {}", cached.size(), previous.failedGuard(row));
            }
        }
        return plan;
    }

    private @Nullable RowPlan find(Object row) {
        @Nullable Object[] scratch = {};
        for (RowPlan plan : cached) {
            if (scratch.length < plan.fields.size()) {
                scratch = new Object[plan.fields.size()];
            }
            if (plan.read(row, scratch)) {
                return plan;
            }
        }
        return null;
    }
}
