package dev.millrace.rows;

import dev.millrace.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A named run of rows with increasing offsets, such as a Kafka partition or a file. Splits with one name are equal.
 *
 * <p>It also fixes how ranks share its rows, which is what lets the positions of several ranks be merged.
 */
public final class Split {
    /** The one split of an indexed dataset, where the offset is the row's index. */
    public static final Split INDEXED = whole("rows", "row ", 0);

    private final String name;
    private final String prefix;
    private final int number;
    private final boolean dealt;
    private final int generation;

    private Split(String name, String prefix, int number, boolean dealt, int generation) {
        this.generation = generation;
        this.name = name;
        this.prefix = prefix;
        this.number = number;
        this.dealt = dealt;
    }

    /**
     * Returns a split that one rank reads whole.
     *
     * @param name identifies the split within its source, also in saved state
     * @param prefix the words before an offset in a message, such as {@code "topic clicks, partition 2, offset "}
     * @param number splits go to ranks in turn, by this number
     */
    @Internal
    public static Split whole(String name, String prefix, int number) {
        return new Split(name, prefix, number, false, 0);
    }

    /** Returns a split whose rows go to all ranks in turn, starting with rank {@code number}. */
    @Internal
    public static Split dealt(String name, String prefix, int number) {
        return new Split(name, prefix, number, true, 0);
    }

    /** Returns a split of which no position is kept: one that cannot be read again, or rows computed from a whole batch. */
    @Internal
    public static Split untracked(String prefix) {
        return whole("", prefix, -1);
    }

    public String name() {
        return name;
    }

    /** Returns the words before an offset in a message. */
    @Internal
    public String prefix() {
        return prefix;
    }

    @Internal
    public int number() {
        return number;
    }

    @Internal
    public boolean isDealt() {
        return dealt;
    }

    @Internal
    public boolean isTracked() {
        return number >= 0;
    }

    /** Returns the rank that gets this offset. */
    @Internal
    public int owner(long offset, int worldSize) {
        return (int) ((number + (dealt ? offset : 0)) % worldSize);
    }

    /** Returns the same split under another name. */
    @Internal
    public Split named(String newName) {
        return new Split(newName, prefix, number, dealt, generation);
    }

    /** Returns how often the source had been rewound when a row of this split was read. It is no part of equality. */
    @Internal
    public int generation() {
        return generation;
    }

    @Internal
    public Split inGeneration(int other) {
        return other == generation ? this : new Split(name, prefix, number, dealt, other);
    }

    String describe(long offset) {
        return prefix + offset;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Split split && name.equals(split.name);
    }

    @Override
    public int hashCode() {
        return name.hashCode();
    }

    @Override
    public String toString() {
        return name;
    }
}
