package dev.millrace.loaders.internal.inputs;

import akka.NotUsed;
import akka.stream.javadsl.Source;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.internal.plan.Input;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Split;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.internal.Indices;
import dev.millrace.sampling.internal.Repeats;
import dev.millrace.spi.Block;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.RowUse;
import dev.millrace.streams.SourceContext;
import dev.millrace.streams.SourceReader;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Draw;
import dev.millrace.streams.internal.ledger.Skipped;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.PrimitiveIterator;
import java.util.TreeMap;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A dataset's order as a stream of indices, for steps with state. Its splits are stretches of the epoch, and its offsets are positions in those.
 *
 * <p>Up to the first of those steps, a row's origin is still its index, so that errors and random draws are as in any loader of the dataset.
 * {@link #toPositions} then changes over.
 */
record DatasetStream(Dataset<?> dataset, Sampler order, boolean isUsersOrder) implements StreamSource<Long> {
    /** Each split ends in a padded row, and goes to one rank. Their number is a power of two, as that of ranks mostly is. */
    private static final int MOST_SPLITS = 256;

    private static final int FEWEST_IN_SPLIT = 16_384;
    private static final int INDICES_IN_BLOCK = 1024;
    private static final String INDEX = "index";

    @Override
    public boolean isSeekable() {
        return true;
    }

    @Override
    public boolean isShardable() {
        return true;
    }

    @Override
    public boolean isOrdered() {
        return true;
    }

    @Override
    public boolean isLive() {
        return false;
    }

    @Override
    public Length length() {
        return order.length();
    }

    @Override
    public SourceReader<Long> open(SourceContext loader) {
        // The sampler has shuffled already.
        SourceContext context = new SourceContext(
                loader.topology(),
                loader.workers(),
                loader.chunkRows(),
                loader.tolerant(),
                null,
                loader.splitUse(),
                RowUse.WHOLE,
                loader.memory());
        boolean repeats = Repeats.inOrder(order);
        return new SourceReader<>() {
            private @Nullable SourceReader<Row> epochs;

            @Override
            public synchronized Source<Chunk<Long>, NotUsed> read(long epoch, Ledger ledger) {
                close();
                Stretches stretches = new Stretches(order, epoch);
                epochs = StreamSource.of(stretches).open(context);
                return epochs.read(epoch, ledger).map(chunk -> toIndices(chunk, repeats ? stretches : null));
            }

            @Override
            public Map<String, String> identity() {
                return new TreeMap<>(Map.of(Input.DATASET, dataset.identity(), IndexedInput.ORDER, order.identity()));
            }

            @Override
            public String contentVersion() {
                return dataset.contentVersion();
            }

            @Override
            public synchronized void close() {
                if (epochs != null) {
                    epochs.close();
                }
            }
        };
    }

    @Override
    public String toString() {
        return order.identity();
    }

    /** The split of some indices, which knows their positions. No index is there twice. */
    private static final class Drawn extends Draw {
        final long[] indices;
        final Origins positions;

        Drawn(long number, long[] indices, Origins positions) {
            super(number);
            this.indices = indices;
            this.positions = positions;
        }
    }

    /** {@code numbering} is null if no index is drawn twice. */
    private static Chunk<Long> toIndices(Chunk<Row> chunk, @Nullable Stretches numbering) {
        if (chunk.isEmpty()) {
            return chunk.withValues(List.of());
        }
        long[] indices = chunk.rows().column(INDEX).toLongArray();
        Origins positions = chunk.origins();
        if (numbering == null) {
            return Chunks.ofIndices(Origins.of(new Drawn(-1, indices, positions), indices))
                    .with(chunk.trail());
        }
        long first = numbering.startOf(positions.split(0).name());
        Split[] draws = new Split[indices.length];
        Arrays.setAll(
                draws,
                row -> new Drawn(
                        first + positions.offset(row), new long[] {indices[row]}, positions.subList(row, row + 1)));
        return Chunks.ofIndices(Origins.of(draws, indices)).with(chunk.trail());
    }

    static Chunk<Object> toPositions(Chunk<Object> chunk) {
        Skipped skipped = chunk.trail().skipped();
        List<Origins> dropped =
                skipped.rows().stream().map(DatasetStream::positionsOf).toList();
        return Chunk.of(chunk.values(), positionsOf(chunk.origins()))
                .with(chunk.trail().withSkipped(new Skipped(dropped, skipped.gaps(), skipped.bad(), skipped.cuts())));
    }

    /** Row steps keep the order, so each row is looked for from the one before on. */
    @SuppressWarnings("ReferenceEquality") // All draws are equal.
    private static Origins positionsOf(Origins rows) {
        long[] offsets = new long[rows.size()];
        int[] part = new int[rows.size()];
        int[] parts = new int[rows.size()];
        Drawn drawn = null;
        for (int row = 0, at = 0; row < offsets.length; row++) {
            at = rows.split(row) == drawn ? at : 0;
            drawn = (Drawn) rows.split(row);
            while (drawn.indices[at] != rows.offset(row)) {
                at++;
            }
            offsets[row] = drawn.positions.offset(at);
            part[row] = rows.part(row);
            parts[row] = rows.parts(row);
        }
        return drawn == null
                ? rows
                : Origins.of(drawn.positions.split(0), offsets).withParts(part, parts);
    }

    private record Stretches(Sampler order, long epoch) implements SplitSource<Row> {
        private static final String NAME = "from ";

        @Override
        public List<SplitInfo> splits() {
            Length length = order.length();
            if (!length.isExact()) {
                return List.of(split(0));
            }
            long count = Long.highestOneBit(Math.max(1, Math.min(MOST_SPLITS, length.count() / FEWEST_IN_SPLIT)));
            LongUnaryOperator start = number -> length.count() * number / count;
            return LongStream.range(0, count)
                    .mapToObj(number -> split(start.applyAsLong(number))
                            .withRows(start.applyAsLong(number + 1) - start.applyAsLong(number)))
                    .toList();
        }

        private static SplitInfo split(long start) {
            return SplitInfo.named(NAME + start).withPlace("position " + (start == 0 ? "" : start + " + "));
        }

        long startOf(String split) {
            return Long.parseLong(split.substring(NAME.length()));
        }

        @Override
        public boolean numbersRows() {
            return true;
        }

        @Override
        public SplitReader<Row> open(SplitInfo split, long from, long to) {
            PrimitiveIterator.OfLong indices = order.indices(epoch, startOf(split.name()) + from);
            long[] next = {from};
            return () -> {
                long[] taken = Indices.take(indices, (int) Math.min(INDICES_IN_BLOCK, to - next[0]));
                next[0] += taken.length;
                return taken.length == 0 ? null : Block.of(next[0] - taken.length, Rows.of(Map.of(INDEX, taken)));
            };
        }
    }
}
