package dev.millrace.streams.internal.ledger;

import dev.millrace.rows.Split;
import dev.millrace.sampling.Topology;
import dev.millrace.sampling.internal.Seeds;

/** A split whose position is kept. It also says which rank reads a row, where no {@link Share} does. */
public final class TrackedSplit extends Split {
    private final int number;
    private final boolean dealt;
    private final int generation;
    private final Role role;

    /**
     * How a run reads a split for its steps with state. It is not saved.
     *
     * @param lineage names the splits among which a step's memory is handed on
     * @param chained whether it is read to its end before the next of its lineage, which then inherits that memory
     * @param readers more than one if every rank reads all of it, and keeps its own share of what the steps emit
     */
    public record Role(String lineage, boolean chained, Topology readers) {
        static final Role PLAIN = new Role("", false, Topology.SINGLE);
    }

    public TrackedSplit(String name, String place, int number, boolean dealt) {
        this(name, place, number, dealt, 0, Role.PLAIN);
    }

    private TrackedSplit(String name, String place, int number, boolean dealt, int generation, Role role) {
        super(name, place);
        this.number = number;
        this.dealt = dealt;
        this.generation = generation;
        this.role = role;
    }

    /** Returns a split that one rank reads whole. Such splits go to ranks in turn, by their numbers. */
    public static TrackedSplit whole(String name, String place, int number) {
        return new TrackedSplit(name, place, number, false);
    }

    public static Role roleOf(Split split) {
        return split instanceof TrackedSplit tracked ? tracked.role : Role.PLAIN;
    }

    /** Returns a split as the source around its own names it. */
    public static Split within(Split split, String namePrefix, String lineagePrefix) {
        Split named = split.named(namePrefix + split.name());
        return named instanceof TrackedSplit own
                ? own.as(new Role(lineagePrefix + own.role.lineage, own.role.chained, own.role.readers))
                : named;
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

    /** Like {@link #owner}, for what steps with state emit. It is hashed, since those may emit at every n-th record. */
    int ownerOfOutputs(long offset, int worldSize) {
        return (int) Seeds.below(Seeds.mix(number, offset), worldSize);
    }

    /** Whether this rank trains what the steps emit at an offset. */
    public boolean keepsOutputs(long offset) {
        return role.readers.worldSize() == 1 || ownerOfOutputs(offset, role.readers.worldSize()) == role.readers.rank();
    }

    /** Returns how often the source had been rewound when a row of this split was read. */
    public int generation() {
        return generation;
    }

    public TrackedSplit inGeneration(int other) {
        return other == generation ? this : new TrackedSplit(name(), place(), number, dealt, other, role);
    }

    public TrackedSplit as(Role other) {
        return new TrackedSplit(name(), place(), number, dealt, generation, other);
    }

    @Override
    public TrackedSplit named(String newName) {
        return new TrackedSplit(newName, place(), number, dealt, generation, role);
    }
}
