package dev.millrace.loaders.internal.plan;

import dev.millrace.loaders.DataLoader;
import dev.millrace.streams.RowUse;
import dev.millrace.streams.Step;
import java.util.List;
import java.util.Optional;

/** One thing that a loader does to its rows or batches. The builder has checked the types of rows, so they are erased here. */
public interface Operator {
    /** What other parts of a loader have to know of an operator. */
    enum Trait {
        USERS_CODE,
        CHANGES_ROW_COUNT,
        RANDOM,

        /** Rows that are in columns stay so. */
        KEEPS_COLUMNS,

        /** It runs on one thread, and never for two epochs at once. */
        SERIAL,

        /** It remembers rows in a way that cannot be saved, and counts on the source's own order. */
        UNSAVED_MEMORY,

        /** It has state for each split, which the ledger keeps. */
        SAVED_MEMORY,
        /** That state goes on from each file to the next. */
        HANDS_ON,
        /** It gives some rows again. */
        REPLAYS
    }

    String name();

    /** Adds its stages to an epoch's graph. */
    void addTo(Assembly graph);

    default boolean has(Trait trait) {
        return false;
    }

    default List<DataLoader.StageInfo> describe() {
        return List.of(new DataLoader.StageInfo(name(), ""));
    }

    /** Returns what it needs of the rows, as the first operator. */
    default RowUse use() {
        return RowUse.WHOLE;
    }

    /** Adds what a saved position depends on. */
    default void identify(Fingerprint fingerprint) {}

    /** Returns it as a step that another process can run, if it is one. */
    default Optional<Step<Object, Object>> portable(long epoch) {
        return Optional.empty();
    }

    /** Says what to do if it is the slowest, where that is not what helps any parallel stage. */
    default Optional<String> remedy() {
        return has(Trait.SERIAL)
                ? Optional.of(name() + " has one thread; move work from it to a map")
                : has(Trait.SAVED_MEMORY)
                        ? Optional.of(name() + " has one thread for each split; move work from it to a map")
                        : Optional.empty();
    }
}
