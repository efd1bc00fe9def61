package dev.millrace.loaders;

import dev.millrace.loaders.internal.run.OpenCombination;
import dev.millrace.loaders.internal.state.CombinedState;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Several loaders as one, which gives a batch from each at every step and has one state for all. Immutable.
 *
 * <pre>{@code
 * var both = CombinedLoader.cycling(Map.of("labelled", labelled, "unlabelled", unlabelled));
 * try (CombinedRun run = both.open()) {
 *     for (Map<String, Batch> batches : run) {
 *         train(batches.get("labelled"), batches.get("unlabelled"));
 *     }
 * }
 * }</pre>
 */
public final class CombinedLoader {
    private static final int MOST_LOADERS = 64;

    private final SortedMap<String, DataLoader> loaders;
    private final boolean cycles;

    private CombinedLoader(Map<String, ? extends DataLoader> loaders, boolean cycles) {
        if (loaders.isEmpty() || loaders.size() > MOST_LOADERS) {
            throw new IllegalArgumentException(
                    "From 1 to " + MOST_LOADERS + " loaders can be combined, got " + loaders.size());
        }
        if (loaders.values().stream()
                        .map(loader -> loader.placement().topology())
                        .distinct()
                        .count()
                > 1) {
            throw new IllegalArgumentException(
                    "The loaders are for different ranks; combine them first, and then call forRank");
        }
        this.loaders = new TreeMap<>(loaders);
        this.cycles = cycles;
    }

    /** Ends each epoch when one of the loaders runs out. The next starts them all anew. */
    public static CombinedLoader shortest(Map<String, ? extends DataLoader> loaders) {
        return new CombinedLoader(loaders, false);
    }

    /** Ends each epoch when the longest loader runs out. Until then, one that has run out goes on with its own next epoch. */
    public static CombinedLoader cycling(Map<String, ? extends DataLoader> loaders) {
        return new CombinedLoader(loaders, true);
    }

    /** Gives each loader one rank's share, as {@link Loaders#forRank(DataLoader, Topology, Stage)} does. */
    public CombinedLoader forRank(Topology topology, Stage stage) {
        Map<String, DataLoader> placed = new TreeMap<>(loaders);
        placed.replaceAll((name, loader) -> Loaders.forRank(loader, topology, stage));
        return new CombinedLoader(placed, cycles);
    }

    /** Returns the number of steps in this rank's epoch. */
    public Length length() {
        List<Length> ending = loaders.values().stream()
                .map(DataLoader::length)
                .filter(length -> !length.isUnbounded())
                .toList();
        if (ending.isEmpty() || (cycles && ending.size() < loaders.size())) {
            return Length.UNBOUNDED;
        }
        if (!ending.stream().allMatch(Length::isExact)) {
            return Length.UNKNOWN;
        }
        LongSummaryStatistics counts = ending.stream().mapToLong(Length::count).summaryStatistics();
        return Length.of(cycles ? counts.getMax() : counts.getMin());
    }

    /** Opens every loader at epoch 0. */
    public CombinedRun open() {
        return new OpenCombination(loaders, cycles, List.of());
    }

    /** Returns a run whose first loop gives the rest of the state's epoch. */
    public CombinedRun open(LoaderState state) {
        return open(List.of(state));
    }

    /** Like {@link #open(LoaderState)}, at any world size. It takes the state of every earlier rank, from one step. */
    public CombinedRun open(List<LoaderState> states) {
        if (states.isEmpty()) {
            throw new IllegalArgumentException("There is no state to resume from");
        }
        return new OpenCombination(
                loaders, cycles, states.stream().map(CombinedState::of).toList());
    }
}
