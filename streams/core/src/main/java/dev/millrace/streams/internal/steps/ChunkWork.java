package dev.millrace.streams.internal.steps;

import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Judge;
import dev.millrace.streams.internal.chunks.Tally;
import dev.millrace.streams.internal.ledger.Cut;
import dev.millrace.streams.internal.ledger.Skipped;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One chunk on its way through a step with state. Its splits are worked on by several threads, each of which has a {@link Part}. */
final class ChunkWork<T, R> {
    private final Chunk<T> chunk;

    /** The cut at which the chunk finishes its one split, whose last row then stands for finishing. */
    final @Nullable Cut ending;

    final Map<Split, Part> parts = new LinkedHashMap<>();
    private final int[] counts;
    private final Map<Integer, Throwable> failures = new ConcurrentHashMap<>();

    ChunkWork(Chunk<T> input) {
        List<Cut> cuts = input.trail().skipped().cuts();
        ending = cuts.stream().filter(Cut::isFinished).findFirst().orElse(null);
        chunk = ending == null ? input : withPlaceToFinish(input, ending);
        counts = new int[chunk.size()];
        cuts.forEach(cut -> parts.computeIfAbsent(cut.split(), Part::new).cut = cut);
        groupRows(input.size());
    }

    @SuppressWarnings("ReferenceEquality") // Only saves a look-up.
    private void groupRows(int size) {
        Origins origins = chunk.origins();
        for (int from = 0, to = 1; from < size; to++) {
            if (to == size || origins.split(to) != origins.split(from)) {
                Part part = parts.get(origins.split(from));
                (part != null ? part : parts.computeIfAbsent(origins.split(from), Part::new)).add(from, to);
                from = to;
            }
        }
    }

    /** Whether the end gives any rows is then up to this step again. */
    private static <T> Chunk<T> withPlaceToFinish(Chunk<T> chunk, Cut ending) {
        List<Origin> origins = IntStream.rangeClosed(0, chunk.size())
                .mapToObj(part -> new Origin(ending.split(), Origin.END + ending.offset(), part, chunk.size() + 1))
                .toList();
        List<@Nullable T> values = new ArrayList<>(chunk.values());
        values.add(null);
        Skipped skipped = chunk.trail().skipped();
        return Chunk.<T>of(Chunks.typed(values), Origins.copyOf(origins))
                .with(chunk.trail().withSkipped(new Skipped(List.of(), skipped.gaps(), skipped.bad(), skipped.cuts())));
    }

    /** The rows of one split. */
    final class Part implements SplitStep.Outcomes {
        final Split split;

        /** The cut after these rows. The step adds its state, or takes the cut away. */
        @Nullable
        Cut cut;

        boolean hasFailed;
        private int[] rows = {};
        private int size;
        private final List<List<R>> outputs = new ArrayList<>(2);

        private Part(Split split) {
            this.split = split;
        }

        private void add(int from, int to) {
            rows = size + to - from <= rows.length ? rows : Arrays.copyOf(rows, Math.max(2 * size, size + to - from));
            for (int row = from; row < to; row++) {
                rows[size++] = row;
            }
        }

        int size() {
            return size;
        }

        /** {@code input} is the chunk as it came, whose rows may be in columns. */
        void feed(SplitStep<T, R> step, Chunk<T> input) {
            if (size > 0) {
                Chunk<T> own = size == input.size() ? input : input.select(Arrays.copyOf(rows, size));
                outputs.add(step.accept(
                        ending == null
                                ? own
                                : Chunk.of(own.values(), chunk.origins().subList(0, size)),
                        this));
            }
        }

        void finishWith(List<R> last) {
            counts[counts.length - 1] = last.size();
            outputs.add(last);
        }

        @Override
        public void gave(int row, int count) {
            counts[rows[row]] = count;
        }

        @Override
        public boolean failed(int row, Throwable cause) {
            failures.put(rows[row], cause);
            hasFailed |= !chunk.trail().tolerant() || !Judge.isRecordsFault(cause);
            return !hasFailed;
        }
    }

    Chunk<R> result(StepKind<T, R> kind) {
        List<Cut> cuts = parts.values().stream()
                .map(part -> part.cut)
                .filter(Objects::nonNull)
                .toList();
        Tally tally = new Tally(
                chunk.with(chunk.trail().withSkipped(chunk.trail().skipped().withCuts(cuts))));
        boolean anyFailed = !failures.isEmpty();
        for (int row = 0; row < counts.length; row++) {
            Throwable failure = anyFailed ? failures.get(row) : null;
            if (failure == null) {
                tally.gave(row, counts[row]);
            } else if (!tally.failed(row, kind.name(), failure)) {
                break;
            }
        }
        Chunk<R> result = tally.chunkOf(outputs());
        return kind.replays()
                ? Chunk.of(result.values(), result.origins().withReplayed(laterOutputs()))
                        .with(result.trail())
                : result;
    }

    /** Returns the outputs of all splits, in the order of the rows that gave them. */
    private List<R> outputs() {
        List<R> bySplit = Chunks.joinValues(
                parts.values().stream().flatMap(part -> part.outputs.stream()).toList());
        if (parts.size() < 2) {
            return bySplit;
        }
        int[] firsts = new int[counts.length];
        for (int row = 1; row < firsts.length; row++) {
            firsts[row] = firsts[row - 1] + counts[row - 1];
        }
        int[] order = new int[bySplit.size()];
        int next = 0;
        for (Part part : parts.values()) {
            for (int i = 0; i < part.size; i++) {
                for (int output = 0; output < counts[part.rows[i]]; output++) {
                    order[firsts[part.rows[i]] + output] = next++;
                }
            }
        }
        return Chunk.of(bySplit, Origins.range(Split.INDEXED, 0, order.length))
                .select(order)
                .values();
    }

    private BitSet laterOutputs() {
        BitSet later = new BitSet();
        for (int row = 0, at = 0; row < counts.length; at += counts[row++]) {
            later.set(at + 1, at + Math.max(1, counts[row]));
        }
        return later;
    }
}
