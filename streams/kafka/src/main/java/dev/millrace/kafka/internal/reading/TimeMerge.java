package dev.millrace.kafka.internal.reading;

import java.util.Arrays;
import java.util.Collection;
import java.util.function.Predicate;

/**
 * Takes records from several partitions in order of their timestamps. A consumer gives a megabyte of one partition after another, which
 * on a backlog fills whole shuffle windows with one key's records.
 */
final class TimeMerge {
    private static final long MOST_BYTES = 2 << 20;

    private final Lane[] lanes;
    /** A binary heap of the lanes that have records, by their number. */
    private final int[] heap;

    private final long[] times;
    /** When each lane last gave a record, so that records of one millisecond take turns. */
    private final int[] turns;

    private int size;

    private TimeMerge(Collection<Lane> all) {
        lanes = all.toArray(Lane[]::new);
        heap = new int[lanes.length];
        times = new long[lanes.length];
        turns = new int[lanes.length];
        for (int lane = 0; lane < lanes.length; lane++) {
            if (lanes[lane].size() > 0) {
                times[lane] = lanes[lane].nextTime();
                turns[lane] = lane - lanes.length;
                heap[size++] = lane;
            }
        }
        for (int parent = size / 2 - 1; parent >= 0; parent--) {
            sink(parent);
        }
    }

    /**
     * Takes up to {@code most} records or 8 MiB, and advances every lane. It stops at a lane that runs out and {@code hasMore}, since its next
     * record may be the earliest.
     */
    static Poll take(Collection<Lane> lanes, int most, Predicate<Lane> hasMore) {
        return new TimeMerge(lanes).take(most, hasMore);
    }

    private Poll take(int most, Predicate<Lane> hasMore) {
        int[] pieceOf =
                new int[Math.min(most, Arrays.stream(lanes).mapToInt(Lane::size).sum())];
        int count = 0;
        for (long bytes = 0; count < pieceOf.length && bytes < MOST_BYTES; ) {
            int number = heap[0];
            Lane lane = lanes[number];
            pieceOf[count++] = number;
            bytes += lane.takeOne();
            if (lane.size() > 0) {
                times[number] = lane.nextTime();
                turns[number] = count;
            } else if (hasMore.test(lane)) {
                break;
            } else {
                heap[0] = heap[--size];
            }
            sink(0);
        }
        return new Poll(Arrays.stream(lanes).map(Lane::cut).toList(), Arrays.copyOf(pieceOf, count));
    }

    private void sink(int from) {
        int lane = heap[from];
        int at = from;
        for (int child = 2 * at + 1; child < size; at = child, child = 2 * at + 1) {
            child += child + 1 < size && isBefore(heap[child + 1], heap[child]) ? 1 : 0;
            if (!isBefore(heap[child], lane)) {
                break;
            }
            heap[at] = heap[child];
        }
        heap[at] = lane;
    }

    private boolean isBefore(int lane, int other) {
        return times[lane] != times[other] ? times[lane] < times[other] : turns[lane] < turns[other];
    }
}
