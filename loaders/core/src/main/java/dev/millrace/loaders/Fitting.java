package dev.millrace.loaders;

import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.rows.Rows;
import dev.millrace.streams.BadRecords;
import java.time.Duration;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Reads a loader's rows for fitting. It acknowledges none, so that training still gets them all. */
final class Fitting {
    static final long WARM_UP_ROWS = 10_000;
    static final Duration WARM_UP_TIME = Duration.ofSeconds(5);

    private Fitting() {}

    /** {@code patience} counts from the first batch. */
    static Features fit(Settings settings, FeaturePlan plan, long maxRows, @Nullable Duration patience) {
        try (Run run = new DataLoader(
                        settings.with(settings.transforms().encoding(null)).forLooking())
                .open()) {
            if (settings.input() instanceof Input.Streamed stream
                    && stream.source().isSeekable()) {
                run.holdCommits(); // Starts where a model with no checkpoint does.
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
                    !settings.badRecords().equals(BadRecords.FAIL));
        }
    }
}
