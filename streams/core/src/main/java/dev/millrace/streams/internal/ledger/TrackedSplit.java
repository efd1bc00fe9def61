package dev.millrace.streams.internal.ledger;

import dev.millrace.rows.Split;

/** A split whose position is kept. It also says which rank reads a row, where no {@link Share} does. */
public final class TrackedSplit extends Split {
    private final int number;
    private final boolean dealt;
    private final int generation;

    public TrackedSplit(String name, String place, int number, boolean dealt, int generation) {
        super(name, place);
        this.number = number;
        this.dealt = dealt;
        this.generation = generation;
    }

    /** Returns a split that one rank reads whole. Such splits go to ranks in turn, by their numbers. */
    public static TrackedSplit whole(String name, String place, int number) {
        return new TrackedSplit(name, place, number, false, 0);
    }

    public int number() {
        return number;
    }

    /** Whether its rows go to all ranks in turn, starting with rank {@link #number}. */
    public boolean isDealt() {
        return dealt;
    }

    public int owner(long offset, int worldSize) {
        return (int) ((number + (dealt ? offset : 0)) % worldSize);
    }

    /** Returns how often the source had been rewound when a row of this split was read. */
    public int generation() {
        return generation;
    }

    TrackedSplit inGeneration(int other) {
        return other == generation ? this : new TrackedSplit(name(), place(), number, dealt, other);
    }

    @Override
    public TrackedSplit named(String newName) {
        return new TrackedSplit(newName, place(), number, dealt, generation);
    }
}
