package dev.millrace.loaders;

import dev.millrace.loaders.internal.plan.Blueprint;
import dev.millrace.loaders.internal.rebuild.LoaderRebuild;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.RankGroup;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Shares a loader's data between the processes of one job, which are called ranks.
 *
 * <pre>{@code
 * var mine = Loaders.forRank(loader, Topology.fromEnvironment(), Stage.TRAIN);
 * }</pre>
 */
public final class Loaders {
    private static final Logger LOG = LoggerFactory.getLogger(Loaders.class);

    private Loaders() {}

    /** Like {@link #forRank(DataLoader, Placement)}. */
    public static <L extends DataLoader> L forRank(L loader, Topology topology, Stage stage) {
        return forRank(loader, Placement.of(topology, stage));
    }

    /**
     * Returns a loader of the same class for one rank's share of the data. It is built with the same arguments, except that
     * a sampler or batch sampler among them is replaced by that rank's. Applying this to the result starts from the
     * original again.
     *
     * @throws RebuildException if the loader or its batch sampler cannot be built again; see {@link Init}
     */
    @SuppressWarnings("unchecked") // The copy is made by the loader's own constructor.
    public static <L extends DataLoader> L forRank(L loader, Placement placement) {
        return (L) new LoaderRebuild(Blueprint.originalOf(loader), placement).result();
    }

    /**
     * Compares the lengths of all ranks' loaders; every rank must call it. It warns if none has a batch.
     *
     * @return the number of batches of all ranks together
     * @throws IllegalStateException on every rank, if only some are empty and that is not allowed
     */
    public static Length checkLengths(DataLoader loader, RankGroup ranks, EmptyRanks emptyRanks) {
        long unknown = -1;
        long unbounded = -2;
        Length own = loader.length();
        long[] all = ranks.allGather(
                own.isExact()
                        ? own.count()
                        : Blueprint.planOf(loader).input().isEmpty() ? 0 : own.isUnbounded() ? unbounded : unknown);
        List<Integer> empty = IntStream.range(0, all.length)
                .filter(rank -> all[rank] == 0)
                .boxed()
                .toList();
        if (empty.size() == all.length) {
            LOG.warn("The loader has no batches on any rank; check that this is intended");
        } else if (!empty.isEmpty() && emptyRanks == EmptyRanks.REFUSE) {
            throw new IllegalStateException(
                    "The ranks " + empty
                            + " have no batches while others have some, so those could wait for ever; use fewer ranks, filler, or EmptyRanks.ALLOW");
        }
        long least = Arrays.stream(all).min().orElseThrow();
        return least == unbounded
                ? Length.UNBOUNDED
                : least == unknown
                        ? Length.UNKNOWN
                        : Length.of(Arrays.stream(all).sum());
    }
}
