package dev.millrace.sampling;

import dev.millrace.sampling.internal.LocalRanks;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;

/** How the ranks of one job tell each other things. Each rank has its own instance. */
public interface RankGroup {
    Topology topology();

    /** Sends bytes to every rank, and returns all of theirs by rank. It blocks until each has called it as often, or throws and names those that do not. */
    List<byte[]> allGather(byte[] value);

    /** Like {@link #allGather(byte[])}, for a number. */
    default long[] allGather(long value) {
        return allGather(ByteBuffer.allocate(Long.BYTES).putLong(value).array()).stream()
                .mapToLong(bytes -> ByteBuffer.wrap(bytes).getLong())
                .toArray();
    }

    /** Returns a group for each of several ranks that are threads of this process. */
    static List<RankGroup> inProcess(int worldSize, Duration timeout) {
        return LocalRanks.create(worldSize, timeout);
    }
}
