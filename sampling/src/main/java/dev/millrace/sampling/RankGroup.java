package dev.millrace.sampling;

import java.time.Duration;
import java.util.List;

/** How the ranks of one job tell each other things. Each rank has its own instance. */
public interface RankGroup {
    Topology topology();

    /**
     * Sends a number to every rank, and returns all of theirs by rank. It blocks until each has called it as often.
     *
     * @throws IllegalStateException naming the ranks that do not answer
     */
    long[] allGather(long value);

    /** Returns a group for each of several ranks that are threads of this process. */
    static List<RankGroup> inProcess(int worldSize, Duration timeout) {
        return LocalRanks.create(worldSize, timeout);
    }
}
