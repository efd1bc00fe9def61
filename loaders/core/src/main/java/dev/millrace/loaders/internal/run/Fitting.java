package dev.millrace.loaders.internal.run;

import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.internal.plan.Plan;
import dev.millrace.rows.Rows;
import java.time.Duration;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a loader's rows for fitting. It acknowledges none, so that training still gets them all. */
public final class Fitting implements Iterator<Rows> {
    public static final long WARM_UP_ROWS = 10_000;
    public static final Duration WARM_UP_TIME = Duration.ofSeconds(5);
    private static final Logger LOG = LoggerFactory.getLogger(DataLoader.class);

    private final OpenRun run;
    private final Iterator<Batch> batches;
    private @Nullable Duration patience;
    private long left;
    private boolean lacksClasses;
    private boolean isLate;
    private boolean warned;

    private Fitting(OpenRun run, long maxRows, @Nullable Duration patience) {
        this.run = run;
        this.patience = patience;
        batches = run.browse();
        left = maxRows;
    }

    /** {@code patience} counts from the first batch. Neither limit ends a warm-up that has seen too few classes. */
    public static Features fit(Plan loader, FeaturePlan plan, long maxRows, @Nullable Duration patience) {
        try (OpenRun run = new OpenRun(loader.forFitting(), Positions.Start.atEpoch(0))) {
            if (loader.input().isSeekable()) {
                run.positions().holdCommits(); // Starts where a model with no checkpoint does.
            }
            Fitting rows = new Fitting(run, maxRows, patience);
            return plan.fit(rows, maxRows < Long.MAX_VALUE, loader.isTolerant(), rows::noteClasses);
        }
    }

    @Override
    public boolean hasNext() {
        return (left > 0 || lacksClasses) && batches.hasNext();
    }

    @Override
    public Rows next() {
        if (patience != null) {
            CompletableFuture.delayedExecutor(patience.toMillis(), TimeUnit.MILLISECONDS)
                    .execute(this::runOutOfTime);
            patience = null;
        }
        Rows rows = batches.next().rows();
        rows = left > 0 ? rows.subList(0, (int) Math.min(left, rows.size())) : rows;
        left -= rows.size();
        return rows;
    }

    private synchronized void runOutOfTime() {
        isLate = true;
        noteClasses(lacksClasses);
    }

    private synchronized void noteClasses(boolean lacking) {
        lacksClasses = lacking;
        if (isLate && !lacking) {
            run.stopEpoch();
        } else if (lacking && (isLate || left <= 0) && !warned) {
            warned = true;
            LOG.warn(
                    "The warm-up has seen too few classes of the label, and waits for more. To start at once, name them in the plan");
        }
    }
}
