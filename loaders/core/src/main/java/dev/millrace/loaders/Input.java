package dev.millrace.loaders;

import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.sampling.internal.Divisible;
import dev.millrace.sampling.internal.FixedBatches;
import dev.millrace.sampling.internal.Remainder;
import dev.millrace.sampling.internal.TokenBudget;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import java.time.Duration;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a loader's rows come from, and how they are ordered and cut into batches. */
sealed interface Input {
    Placement placement();

    /** Returns the number of batches if no step drops or adds rows. */
    Length length();

    /** Whether it is certain, without reading rows, that the first epoch has no batch. */
    boolean isEmpty();

    /** Returns the setting that a subclass's constructor parameter was presumably passed on as, or null. */
    @Nullable
    Object setting(Class<?> type, String name, boolean onlyOfItsType);

    /**
     * A dataset.
     *
     * @param supplied whether the user gave the batch sampler
     * @param share null unless the loader was placed
     */
    record Indexed(
            Dataset<?> dataset,
            BatchSampler batchSampler,
            boolean supplied,
            @Nullable Share share) implements Input {
        Indexed shared(BatchSampler own, Share newShare) {
            return new Indexed(dataset, own, supplied, newShare);
        }

        /** Returns the batch sampler of all ranks together. */
        BatchSampler whole() {
            return share == null ? batchSampler : share.whole;
        }

        /** Returns that as one that can be dealt out anew in the middle of an epoch, if it is. */
        Optional<Divisible> divisible() {
            return whole() instanceof Divisible builtIn && (share == null || share.divided)
                    ? Optional.of(builtIn)
                    : Optional.empty();
        }

        @Override
        public Placement placement() {
            return share == null ? Placement.ALONE : share.placement;
        }

        @Override
        public Length length() {
            return new RankBatches(this, Remainder.ALL).length();
        }

        @Override
        public boolean isEmpty() {
            return new RankBatches(this, Remainder.ALL).isEmpty();
        }

        @Override
        public @Nullable Object setting(Class<?> type, String name, boolean onlyOfItsType) {
            FixedBatches fixed = !supplied && batchSampler instanceof FixedBatches batches ? batches : null;
            if (type == int.class) {
                return fixed != null && name.equals("batchSize") ? (Object) fixed.batchSize() : null;
            }
            return Stream.of(dataset, supplied ? batchSampler : null, fixed == null ? null : fixed.sampler())
                    .filter(value -> onlyOfItsType && type != Object.class && type.isInstance(value))
                    .findFirst()
                    .orElse(null);
        }
    }

    /**
     * How a dataset's batches were shared out.
     *
     * @param divided whether the rank's batch sampler is what {@code whole}, a built-in one, gives it
     */
    record Share(Placement placement, BatchSampler whole, boolean divided, IntFunction<BatchSampler> ofRank) {}

    /** Length buckets on a stream. */
    record Bucketing(String column, TokenBudget budget) {}

    /** {@code seed} is null for a stream that is not shuffled. */
    record Streamed(
            StreamSource<?> source,
            Placement placement,
            boolean alreadySharded,
            @Nullable Long seed,
            Window window,
            int batchSize,
            LastBatch lastBatch,
            @Nullable Bucketing buckets,
            @Nullable Duration maxWait)
            implements Input {

        Streamed placed(Placement where) {
            LastBatch last = where.stage() == Stage.TRAIN ? lastBatch : LastBatch.KEEP;
            return new Streamed(source, where, alreadySharded, seed, window, batchSize, last, buckets, maxWait);
        }

        /** Returns the topology that the source is opened with. */
        Topology topology() {
            return alreadySharded ? Topology.SINGLE : placement.topology();
        }

        /** Whether the same position always leads to the same batches. */
        boolean isRepeatable() {
            return source.isOrdered() && maxWait == null;
        }

        @Override
        public Length length() {
            Length rows = source.length(topology());
            return rows.isExact() && (buckets != null || maxWait != null)
                    ? Length.UNKNOWN
                    : rows.map(count -> lastBatch.batches(count, batchSize));
        }

        @Override
        public boolean isEmpty() {
            return source.length(topology()).equals(Length.of(0));
        }

        @Override
        public @Nullable Object setting(Class<?> type, String name, boolean onlyOfItsType) {
            if (type == int.class) {
                return name.equals("batchSize") ? (Object) batchSize : null;
            }
            return onlyOfItsType && type != Object.class && type.isInstance(source) ? source : null;
        }
    }
}
