package dev.millrace.streams.internal.ledger;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Which origins of a stream are settled: trained, or dropped on the way. Kafka's commits and saved state both come from it.
 * Thread-safe; origins may be settled in any order, and more than once.
 */
public final class Settled {
    /** By name. */
    final Map<String, SettledOffsets> splits = new LinkedHashMap<>();

    /** By the prefix of the source's splits. */
    final Map<String, Share> shares = new TreeMap<>();

    /** What sources that are made of others remember, by their prefix and a name. */
    final Map<String, String> notes = new TreeMap<>();

    /** By the prefix of the source's splits. */
    final Map<String, Sequence> sequences = new TreeMap<>();

    /** It is replaced and not changed, so that copies can share it. */
    List<Sequences.Ended> endedParts = List.of();

    /** The splits that have given rows to steps with state, whose last cut is still to come. Copies share it. */
    Set<String> unfinishedSteps = ConcurrentHashMap.newKeySet();

    /** Whether the epoch began on another number of ranks. */
    boolean isReshared;

    /** Whether files go to ranks row by row, in every epoch. Ranks that resume from format 1, each by itself, agree on nothing else. */
    boolean dealsRows;

    private boolean keepsCuts;
    private final List<SettledOffsets> untidy = new ArrayList<>();

    /** What may be committed, if that is not all that is settled. */
    private volatile @Nullable Settled committable;

    /** Returns a ledger in which everything of a split is settled but these offsets, so that a source reads just them. */
    public static Settled allBut(Map<Split, OffsetSet> wanted) {
        Settled settled = new Settled();
        wanted.forEach((split, offsets) -> settled.change(TrackedSplit.whole(split.name(), "", 0), all -> {
            long[] next = {0};
            offsets.forEachRun(0, Origin.END, (from, to) -> {
                all.offsets.addRange(next[0], from);
                next[0] = to;
            });
            all.offsets.addRange(next[0], Long.MAX_VALUE);
        }));
        return settled;
    }

    /** Returns the offsets that must be read to make the rows of these origins again, by split. */
    public synchronized Map<Split, OffsetSet> leadingTo(List<Origin> origins) {
        Map<Split, OffsetSet> wanted = new HashMap<>();
        for (Origin origin : origins) {
            OffsetSet offsets = wanted.computeIfAbsent(origin.split(), unused -> new OffsetSet());
            if (!keepsCuts) {
                offsets.add(origin.offset());
                continue;
            }
            boolean isEnding = origin.offset() >= Origin.END;
            change(TrackedSplit.whole(origin.split().name(), "", 0), split -> {
                offsets.addRange(
                        split.needless().safe(), isEnding ? origin.offset() - Origin.END : origin.offset() + 1);
                if (isEnding && !split.hasEnding(origin.offset() - Origin.END)) {
                    split.partial.put(origin.offset(), new SettledOffsets.Parts(origin.parts(), new BitSet()));
                }
            });
        }
        return wanted;
    }

    /** Settles rows, and what was skipped on their way. */
    public synchronized void add(Origins rows, Skipped skipped) {
        add(rows);
        skipped.rows().forEach(this::add);
        for (Skipped.Gap gap : skipped.gaps()) {
            if (gap.split() instanceof TrackedSplit split) {
                SettledOffsets settled = writable(split);
                settled.offsets.addRange(gap.from(), Math.min(gap.to(), settled.endOf(split.generation())));
            }
        }
        for (Cut cut : skipped.cuts()) {
            if (cut.split() instanceof TrackedSplit split
                    && cut.offset() <= writable(split).endOf(split.generation())) {
                writable(split).add(cut);
            }
        }
        tidy();
    }

    @SuppressWarnings("ReferenceEquality") // Only saves a look-up.
    private void add(Origins origins) {
        Split last = null;
        SettledOffsets settled = null;
        TrackedSplit tracked = null;
        long end = 0;
        for (int row = 0; row < origins.size(); row++) {
            if (origins.split(row) != last) {
                last = origins.split(row);
                settled = null;
                if (last instanceof TrackedSplit split) {
                    tracked = split;
                    settled = writable(split);
                    end = settled.endOf(split.generation());
                }
            }
            long offset = origins.offset(row);
            if (settled != null
                    && offset < end
                    && settled.add(offset, origins.part(row), origins.parts(row))
                    && offset < Origin.END
                    && requireNonNull(tracked).keepsOutputs(offset)) {
                settled.records++;
            }
        }
    }

    /** Says that the stream has steps with state. Each split then starts with a cut at which they are new. */
    public synchronized void keepCuts() {
        keepsCuts = true;
        List.copyOf(splits.values()).forEach(known -> writable(known.split));
        tidy();
    }

    /**
     * Says that the steps with state have been given rows of a split, and so may emit more when it ends. Its cuts say so too, unless batches are
     * acknowledged out of order. Later passes rely on those, since they have no end of names.
     */
    public void noteStepsBegun(Split split) {
        if (!Sequence.isLaterPass(split)) {
            unfinishedSteps.add(split.name());
        }
    }

    public synchronized boolean keepsCuts() {
        return keepsCuts;
    }

    /** From now on, lets a source commit only what another ledger has: that of a checkpoint. */
    public void limitCommitsTo(Settled saved) {
        committable = saved.copy();
    }

    @Nullable
    Settled committable() {
        return committable;
    }

    public synchronized boolean isEmpty() {
        return splits.isEmpty();
    }

    /** Whether some offset has been given to the steps only in part, or has had only some of its rows trained. */
    public synchronized boolean hasLeftovers() {
        return splits.values().stream().anyMatch(split -> split.cut != null || !split.partial.isEmpty());
    }

    /** Returns what is settled of each split now, by name. It does not change afterwards. */
    public synchronized Map<String, SettledOffsets> snapshot() {
        splits.values().forEach(split -> split.shared = true);
        return new LinkedHashMap<>(splits);
    }

    public synchronized Settled copy() {
        Settled copy = forNextEpoch();
        copy.splits.putAll(snapshot());
        copy.shares.putAll(shares);
        copy.notes.putAll(notes);
        copy.sequences.putAll(sequences);
        copy.endedParts = endedParts;
        copy.unfinishedSteps = unfinishedSteps;
        copy.isReshared = isReshared;
        return copy;
    }

    public synchronized Settled forNextEpoch() {
        Settled next = new Settled();
        next.dealsRows = dealsRows;
        next.keepsCuts = keepsCuts;
        return next;
    }

    synchronized <V> V read(String name, Function<SettledOffsets, V> question, V ifUnknown) {
        SettledOffsets split = splits.get(name);
        return split == null ? ifUnknown : question.apply(split);
    }

    /** Returns the lowest offset that a split has been rewound to since a snapshot, or {@link Long#MAX_VALUE}. */
    public long rewoundSince(SettledOffsets earlier) {
        return read(earlier.split.name(), now -> now.endOf(earlier.generation()), Long.MAX_VALUE);
    }

    synchronized void change(TrackedSplit split, Consumer<SettledOffsets> change) {
        change.accept(writable(split));
        tidy();
    }

    private SettledOffsets writable(TrackedSplit split) {
        SettledOffsets settled = splits.get(split.name());
        if (settled == null || settled.shared) {
            settled = settled == null ? new SettledOffsets(split, new OffsetSet()) : settled.copy();
            splits.put(split.name(), settled);
        }
        if (!settled.untidy) {
            settled.untidy = true;
            untidy.add(settled);
            if (keepsCuts && settled.cut == null) {
                settled.cut = Cut.at(split, settled.offsets.safe(), Cut.Kind.BETWEEN_RECORDS, null);
            }
        }
        return settled;
    }

    private void tidy() {
        List<Cut> linked = new ArrayList<>(0);
        for (SettledOffsets split : untidy) {
            Cut before = split.cut;
            split.tidy();
            if (split.cut != null && split.cut.link() != null && !split.cut.equals(before)) {
                linked.add(split.cut);
            }
        }
        untidy.clear();
        linked.forEach(this::dropInheritedStates);
        if (!endedParts.isEmpty()) {
            Sequences.advance(this);
        }
    }

    /** The end of a split keeps its states only until its heir has a cut, whichever of the two cuts takes effect first. */
    private void dropInheritedStates(Cut cut) {
        String name = cut.split().name();
        Optional.ofNullable(requireNonNull(cut.link()).predecessor()).ifPresent(this::dropLegacy);
        if (cut.isLegacy()
                && splits.values().stream()
                        .anyMatch(heir -> heir.cut != null
                                && heir.cut.link() != null
                                && name.equals(heir.cut.link().predecessor()))) {
            dropLegacy(name);
        }
    }

    private void dropLegacy(String name) {
        SettledOffsets ended = splits.get(name);
        if (ended != null && ended.cut != null && ended.cut.isLegacy()) {
            SettledOffsets copy = ended.copy();
            copy.cut = ended.cut.withoutStates();
            splits.put(name, copy);
        }
    }
}
