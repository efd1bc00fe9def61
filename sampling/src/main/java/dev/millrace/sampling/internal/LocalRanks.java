package dev.millrace.sampling.internal;

import dev.millrace.sampling.RankGroup;
import dev.millrace.sampling.Topology;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Where the threads of one process meet. */
public final class LocalRanks {
    private final int worldSize;
    private final Duration timeout;
    private Map<Integer, byte[]> round = new HashMap<>();

    private LocalRanks(int worldSize, Duration timeout) {
        this.worldSize = worldSize;
        this.timeout = timeout;
    }

    public static List<RankGroup> create(int worldSize, Duration timeout) {
        LocalRanks ranks = new LocalRanks(new Topology(0, worldSize).worldSize(), timeout);
        return IntStream.range(0, worldSize)
                .<RankGroup>mapToObj(rank -> new Member(ranks, new Topology(rank, worldSize)))
                .toList();
    }

    private synchronized List<byte[]> gather(int rank, byte[] value) throws InterruptedException {
        Map<Integer, byte[]> joined = round;
        joined.put(rank, value);
        if (joined.size() == worldSize) {
            round = new HashMap<>();
            notifyAll();
        }
        long deadline = System.nanoTime() + timeout.toNanos();
        while (joined.size() < worldSize) {
            if (deadline - System.nanoTime() <= 0) {
                throw new IllegalStateException("No answer within " + timeout.toMillis() + " ms from the ranks "
                        + IntStream.range(0, worldSize)
                                .filter(other -> !joined.containsKey(other))
                                .boxed()
                                .toList());
            }
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return IntStream.range(0, worldSize).mapToObj(joined::get).toList();
    }

    private record Member(LocalRanks ranks, Topology topology) implements RankGroup {
        @Override
        public List<byte[]> allGather(byte[] value) {
            try {
                return ranks.gather(topology.rank(), value);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new CancellationException("Interrupted while waiting for the other ranks");
            }
        }
    }
}
