package dev.millrace.rows;

import org.jspecify.annotations.Nullable;

/** A named run of rows with increasing offsets, such as a Kafka partition or a file. Splits with one name are equal. */
public class Split {
    /** The one split of an indexed dataset, where the offset is the row's index. */
    public static final Split INDEXED = new Split("rows", "row ");

    private final String name;
    private final String place;

    /**
     * Makes a split for the origins of rows. No position in it is kept.
     *
     * @param place the words before an offset in a message, such as {@code "topic clicks, partition 2, offset "}
     */
    public Split(String name, String place) {
        this.name = name;
        this.place = place;
    }

    /** Returns what tells it from its source's other splits, also in saved state. */
    public final String name() {
        return name;
    }

    /** Returns the words before an offset in a message. */
    public final String place() {
        return place;
    }

    /** Returns the same split under another name. */
    public Split named(String newName) {
        return new Split(newName, place);
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof Split split && name.equals(split.name);
    }

    @Override
    public final int hashCode() {
        return name.hashCode();
    }

    @Override
    public final String toString() {
        return name;
    }
}
