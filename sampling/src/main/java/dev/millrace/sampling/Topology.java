package dev.millrace.sampling;

/**
 * This process's place among those that share the data.
 *
 * @param rank from 0 to {@code worldSize - 1}
 * @param worldSize the number of processes
 */
public record Topology(int rank, int worldSize) {
    /** One process that gets all the data. */
    public static final Topology SINGLE = new Topology(0, 1);

    public Topology {
        if (worldSize < 1) {
            throw new IllegalArgumentException("worldSize must be at least 1, got " + worldSize);
        }
        if (rank < 0 || rank >= worldSize) {
            throw new IllegalArgumentException("rank must be from 0 to " + (worldSize - 1) + ", got " + rank);
        }
    }

    /** Whether the item at this position goes to this rank when items are dealt out in turn. */
    public boolean owns(long position) {
        return position % worldSize == rank;
    }

    @Override
    public String toString() {
        return "rank " + rank + " of " + worldSize;
    }
}
