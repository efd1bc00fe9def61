package dev.millrace.streams.internal.ledger;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.rows.Split;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What one source sees of a stream's ledger.
 *
 * @param prefix stands before the names of its splits, which keeps the sources of a mix apart
 * @param replayed in a replay, what that has been through. The source is then to read only what is unsettled in the splits that the ledger has,
 *     end, and commit nothing
 * @param mayBeCutShort whether a mix may end before the source does
 * @param hasHeir in a replay, whether a later source needs what steps with state remember at the end of this one
 */
public record SourceLedger(
        Settled settled, String prefix, @Nullable Settled replayed, boolean mayBeCutShort, boolean hasHeir) {
    public static SourceLedger of(Settled settled) {
        return new SourceLedger(settled, "", null, false, false);
    }

    public static SourceLedger replaying(Settled settled, Settled replayed) {
        return new SourceLedger(settled, "", replayed, false, false);
    }

    public boolean isReplay() {
        return replayed != null;
    }

    public SourceLedger within(String more, boolean cutShort) {
        return new SourceLedger(settled, prefix + more, replayed, mayBeCutShort || cutShort, false);
    }

    public SourceLedger withHeir() {
        return new SourceLedger(settled, prefix, replayed, mayBeCutShort, true);
    }

    /** Returns the ledger as it is now. */
    public SourceLedger copy() {
        return new SourceLedger(settled.copy(), prefix, replayed, mayBeCutShort, hasHeir);
    }

    /** Starts a split at {@code offset}, unless the ledger has a position for it. Returns where reading begins. */
    public long begin(TrackedSplit split, long offset) {
        synchronized (settled) {
            if (!isReplay() && !has(split)) {
                skipTo(split, offset);
            }
            return resumeOffset(split);
        }
    }

    /** Settles everything of a split before {@code offset}, because the source no longer has it. */
    public void skipTo(TrackedSplit split, long offset) {
        settled.change(key(split), offsets -> offsets.skipTo(offset));
    }

    /**
     * Unsettles a split from an offset on, because the source now has other rows there. Rows that are still on their way settle nothing
     * from there on; the new ones must come under {@link #current}.
     */
    public void rewind(TrackedSplit split, long offset) {
        settled.change(key(split), offsets -> offsets.rewind(offset));
        Settled limit = settled.committable();
        if (limit != null && limit.read(prefix + split.name(), offsets -> true, false)) {
            limit.change(key(split), offsets -> offsets.rewind(offset));
        }
    }

    /** Returns the split that rows must have which are read from now on. */
    public TrackedSplit current(TrackedSplit split) {
        return split.inGeneration(read(split, SettledOffsets::generation, 0));
    }

    /** Keeps a text with the split's position, by which the source can tell that its data is still the same. */
    public void mark(TrackedSplit split, String text) {
        settled.change(key(split), offsets -> offsets.mark = text);
    }

    public Optional<String> markOf(Split split) {
        return read(split, offsets -> Optional.ofNullable(offsets.mark), Optional.empty());
    }

    /** Drops a split that will never be read again. */
    public void forget(Split split) {
        synchronized (settled) {
            settled.splits.remove(prefix + split.name());
        }
    }

    /** Returns the splits that have a position. */
    public List<TrackedSplit> splits() {
        synchronized (settled) {
            return settled.splits.values().stream()
                    .map(offsets -> offsets.split)
                    .filter(split -> split.name().startsWith(prefix))
                    .map(split -> split.named(split.name().substring(prefix.length())))
                    .toList();
        }
    }

    /** Returns the offsets of a split that need no reading. Ask a {@link #copy}, in which they do not change. */
    public OffsetSet needless(Split split) {
        return read(split, SettledOffsets::needless, OffsetSet.below(isReplay() ? Long.MAX_VALUE : 0));
    }

    /** Returns where a restart has to begin. */
    public long resumeOffset(Split split) {
        synchronized (settled) {
            return needless(split).safe();
        }
    }

    /** Returns an offset from which nothing of the split needs reading. Only in a replay is that less than {@link Long#MAX_VALUE}. */
    public long needlessFrom(Split split) {
        synchronized (settled) {
            return needless(split).fullFrom();
        }
    }

    /** Whether commits follow checkpoints. */
    public boolean holdsCommits() {
        return settled.committable() != null;
    }

    /** Returns how many of a split's offsets below {@code end} are not settled. */
    public long unsettledBelow(Split split, long end) {
        return read(split, offsets -> offsets.offsets.missingBelow(end), end);
    }

    /** Returns the offset that a source may commit for a split, or -1 if there is none. */
    public long commitOffset(Split split) {
        Settled limit = settled.committable();
        return requireNonNullElse(limit, settled)
                .read(prefix + split.name(), offsets -> offsets.commitOffset(limit != null), -1L);
    }

    /** Returns this rank's share, and chooses it if the epoch has none yet. Without one, each split says who owns its rows. */
    public Optional<Share> share(Supplier<Optional<Share>> choose) {
        synchronized (settled) {
            if (settled.dealsRows || settled.shares.containsKey(prefix)) {
                return Optional.ofNullable(settled.shares.get(prefix));
            }
        }
        Optional<Share> chosen = choose.get();
        synchronized (settled) {
            chosen.ifPresent(share -> settled.shares.put(prefix, share));
        }
        return chosen;
    }

    /** In a replay, asks for all of a split that steps with state have yet to be given. */
    public void replayToEnd(TrackedSplit split) {
        Optional<Cut> cut = requireNonNull(replayed).read(prefix + split.name(), SettledOffsets::cut, Optional.empty());
        long from = cut.map(at -> at.kind() == Cut.Kind.END ? Long.MAX_VALUE : at.offset())
                .orElse(0L);
        synchronized (settled) {
            forget(split);
            settled.change(key(split), offsets -> offsets.offsets.addRange(0, from));
        }
    }

    public boolean has(Split split) {
        return read(split, offsets -> true, false);
    }

    private <V> V read(Split split, Function<SettledOffsets, V> question, V ifUnknown) {
        return settled.read(prefix + split.name(), question, ifUnknown);
    }

    private TrackedSplit key(TrackedSplit split) {
        return prefix.isEmpty() ? split : split.named(prefix + split.name());
    }
}
