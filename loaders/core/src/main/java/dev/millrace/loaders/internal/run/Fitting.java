package dev.millrace.loaders.internal.run;

import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.internal.plan.Plan;
import dev.millrace.rows.Rows;
import java.time.Duration;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Reads a loader's rows for fitting. It acknowledges none, so that training still gets them all. */
public final class Fitting {
    public static final long WARM_UP_ROWS = 10_000;
    public static final Duration WARM_UP_TIME = Duration.ofSeconds(5);

    private Fitting() {}

    /** {@code patience} counts from the first batch. */
    public static Features fit(Plan loader, FeaturePlan plan, long maxRows, @Nullable Duration patience) {
        try (OpenRun run = new OpenRun(loader.encoding(null).forLooking(), Positions.Start.atEpoch(0))) {
            if (loader.input().isSeekable()) {
                run.positions().holdCommits(); // Starts where a model with no checkpoint does.
            }
            Iterator<Batch> batches = run.browse();
            return plan.fit(
                    new Iterator<>() {
                        private long left = maxRows;

                        @Override
                        public boolean hasNext() {
                            return left > 0 && batches.hasNext();
                        }

                        @Override
                        public Rows next() {
                            if (patience != null && left == maxRows) {
                                CompletableFuture.delayedExecutor(patience.toMillis(), TimeUnit.MILLISECONDS)
                                        .execute(run::stopEpoch);
                            }
                            Rows rows = batches.next().rows();
                            rows = rows.subList(0, (int) Math.min(left, rows.size()));
                            left -= rows.size();
                            return rows;
                        }
                    },
                    maxRows < Long.MAX_VALUE,
                    loader.isTolerant());
        }
    }
}
