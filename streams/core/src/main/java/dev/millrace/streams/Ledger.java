package dev.millrace.streams;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.Internal;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Which origins of a stream are settled: trained, or dropped on the way. Kafka's commits and saved state both come from
 * it. Thread-safe; chunks may be settled in any order, and more than once.
 */
public final class Ledger {
    /** Also the lock, which views share. */
    private final Map<Split, SettledOffsets> splits;

    private final String prefix;
    private final boolean replay;
    /** What may be committed, if that is not all that is settled. Views share it. */
    private final AtomicReference<@Nullable Ledger> committable;

    public Ledger() {
        this(new LinkedHashMap<>(), "", false, new AtomicReference<>());
    }

    private Ledger(
            Map<Split, SettledOffsets> splits,
            String prefix,
            boolean replay,
            AtomicReference<@Nullable Ledger> committable) {
        this.splits = splits;
        this.prefix = prefix;
        this.replay = replay;
        this.committable = committable;
    }

    /** Returns a ledger in which everything is settled but these offsets, so that a source reads just them. */
    @Internal
    public static Ledger replaying(List<Origin> origins) {
        Ledger ledger = new Ledger(new LinkedHashMap<>(), "", true, new AtomicReference<>());
        origins.stream()
                .collect(Collectors.groupingBy(
                        Origin::split, Collectors.mapping(Origin::offset, Collectors.toCollection(TreeSet::new))))
                .forEach((split, wanted) -> {
                    long next = 0;
                    for (long offset : wanted) {
                        ledger.of(split).addRange(next, offset);
                        next = offset + 1;
                    }
                    ledger.of(split).addRange(next, Long.MAX_VALUE);
                });
        return ledger;
    }

    /** Whether this is from {@link #replaying}. A source must then end, and commit nothing. */
    @Internal
    public boolean isReplay() {
        return replay;
    }

    /** Returns what the ledgers of all ranks, in order of rank, have settled together. Each counts for its own share. */
    @Internal
    public static Ledger merge(List<Ledger> ofRanks) {
        List<Ledger> ledgers = ofRanks.stream().map(Ledger::copy).toList();
        Ledger merged = new Ledger();
        ledgers.stream()
                .flatMap(ledger -> ledger.splits.keySet().stream())
                .distinct()
                .forEach(split -> {
                    List<SettledOffsets> all = ledgers.stream()
                            .map(ledger -> ledger.splits.getOrDefault(split, new SettledOffsets()))
                            .toList();
                    int owner = split.owner(0, all.size());
                    if (split.isDealt()) {
                        merged.splits.put(split, SettledOffsets.merge(all, offset -> split.owner(offset, all.size())));
                    } else if (ledgers.get(owner).splits.containsKey(split)) {
                        merged.splits.put(split, all.get(owner));
                    }
                });
        return merged;
    }

    /** Reads what {@link #toJson} wrote. */
    @Internal
    public static Ledger fromJson(JsonNode json) {
        Ledger ledger = new Ledger();
        json.forEachEntry((name, split) -> {
            int number = split.required("number").intValue();
            ledger.splits.put(
                    split.path("dealt").booleanValue() ? Split.dealt(name, "", number) : Split.whole(name, "", number),
                    SettledOffsets.fromJson(split));
        });
        return ledger;
    }

    /** Returns the ledger as saved state holds it. */
    @Internal
    public JsonNode toJson() {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        copy().splits.forEach((split, offsets) -> {
            ObjectNode entry = json.putObject(split.name()).put("number", split.number());
            if (split.isDealt()) {
                entry.put("dealt", true);
            }
            offsets.writeTo(entry);
        });
        return json;
    }

    /** Settles a chunk's rows and the origins that it skipped. Call it once training has finished with the chunk. */
    public void settle(Chunk<?> chunk) {
        synchronized (splits) {
            settle(chunk.origins());
            chunk.trail.skipped().rows().forEach(this::settle);
            chunk.trail.skipped().gaps().forEach(gap -> {
                SettledOffsets offsets = of(gap.split());
                offsets.addRange(
                        gap.from(), Math.min(gap.to(), offsets.endOf(gap.split().generation())));
            });
        }
    }

    /** Starts a split at {@code offset}, unless the ledger has a position for it. Returns its safe offset. */
    @Internal
    public long begin(Split split, long offset) {
        synchronized (splits) {
            if (!replay && !splits.containsKey(key(split))) {
                of(split).addRange(0, offset);
            }
            return safeOffset(split);
        }
    }

    /** Settles everything of a split before {@code offset}, because the source no longer has it. */
    @Internal
    public void skipTo(Split split, long offset) {
        synchronized (splits) {
            of(split).addRange(0, offset);
        }
    }

    /**
     * Unsettles a split from an offset on, because the source now has other rows there. Rows that are still on their way settle
     * nothing from there on; the new ones must come under {@link #current}.
     */
    @Internal
    public void rewind(Split split, long offset) {
        synchronized (splits) {
            of(split).rewind(offset);
        }
        Ledger limit = committable.get();
        if (limit != null && limit.read(key(split), offsets -> true, false)) {
            limit.rewind(key(split), offset);
        }
    }

    /** Returns the split that rows must have which are read from now on. */
    @Internal
    public Split current(Split split) {
        return split.inGeneration(read(split, SettledOffsets::generation, 0));
    }

    /** Keeps a text with the split's position, by which the source can tell that its data is still the same. */
    @Internal
    public void mark(Split split, String text) {
        synchronized (splits) {
            of(split).mark = text;
        }
    }

    @Internal
    public Optional<String> markOf(Split split) {
        return read(split, offsets -> Optional.ofNullable(offsets.mark), Optional.empty());
    }

    /** Drops a split that will never be read again. */
    @Internal
    public void forget(Split split) {
        synchronized (splits) {
            splits.remove(key(split));
        }
    }

    /** Returns the splits that have a position. */
    @Internal
    public List<Split> splits() {
        synchronized (splits) {
            return splits.keySet().stream()
                    .filter(split -> split.name().startsWith(prefix))
                    .map(split -> split.named(split.name().substring(prefix.length())))
                    .toList();
        }
    }

    /** Returns the split's first offset that is not settled: where a restart has to begin. */
    @Internal
    public long safeOffset(Split split) {
        return read(split, SettledOffsets::safe, replay ? Long.MAX_VALUE : 0L);
    }

    /** Returns an offset from which nothing of the split needs reading. Only in a replay is that less than {@link Long#MAX_VALUE}. */
    @Internal
    public long settledFrom(Split split) {
        return read(split, SettledOffsets::settledFrom, Long.MAX_VALUE);
    }

    /** From now on, lets a source commit only what another ledger has: that of a checkpoint. */
    @Internal
    public void limitCommitsTo(Ledger saved) {
        committable.set(saved.copy());
    }

    /** Whether commits follow checkpoints. */
    @Internal
    public boolean holdsCommits() {
        return committable.get() != null;
    }

    /** Returns how many of a split's offsets below {@code end} are not settled. */
    @Internal
    public long unsettledBelow(Split split, long end) {
        return read(split, offsets -> offsets.missingBelow(end), end);
    }

    /** Returns the offset that a source may commit for a split, or -1 if there is none. */
    @Internal
    public long commitOffset(Split split) {
        Ledger limit = committable.get();
        return limit == null
                ? read(split, SettledOffsets::safe, -1L)
                : limit.read(key(split), SettledOffsets::safe, -1L);
    }

    /** Whether every row that came from this offset is settled. */
    @Internal
    public boolean isSettled(Split split, long offset) {
        return read(split, offsets -> offsets.contains(offset), false);
    }

    /** Returns an offset from which nothing of the split is settled. */
    @Internal
    public long untouchedFrom(Split split) {
        return read(split, SettledOffsets::end, 0L);
    }

    @Internal
    public Ledger copy() {
        Ledger copy = new Ledger(new LinkedHashMap<>(), prefix, replay, new AtomicReference<>());
        synchronized (splits) {
            splits.forEach((split, offsets) -> copy.splits.put(split, offsets.copy()));
        }
        return copy;
    }

    /**
     * Returns a step that leaves out the rows that are settled now, of origins that {@code flatMap} split up and training
     * has only partly finished. It belongs after the last row step. Returns nothing if there are no such rows.
     */
    @Internal
    public <T> Optional<Step<T, T>> withoutSettledParts() {
        Ledger now = copy();
        if (now.splits.values().stream().noneMatch(SettledOffsets::hasParts)) {
            return Optional.empty();
        }
        return Optional.of(chunk -> RowSteps.keep(
                chunk,
                IntStream.range(0, chunk.size())
                        .filter(row -> !now.hasPart(chunk.origins().get(row)))
                        .toArray()));
    }

    /** Returns a live view for one source of a mix, whose splits have this before their names. */
    Ledger within(String more) {
        return new Ledger(splits, prefix + more, replay, committable);
    }

    private boolean hasPart(Origin origin) {
        return read(
                origin.split(), offsets -> offsets.containsPart(origin.offset(), origin.part(), origin.parts()), false);
    }

    private <V> V read(Split split, Function<SettledOffsets, V> question, V ifUnknown) {
        synchronized (splits) {
            SettledOffsets offsets = splits.get(key(split));
            return offsets == null ? ifUnknown : question.apply(offsets);
        }
    }

    @SuppressWarnings("ReferenceEquality") // Only saves a look-up.
    private void settle(Origins origins) {
        Split split = null;
        SettledOffsets offsets = null;
        for (int row = 0; row < origins.size(); row++) {
            if (origins.split(row) != split) {
                split = origins.split(row);
                offsets = split.isTracked() ? of(split) : null;
            }
            if (offsets != null && origins.offset(row) < offsets.endOf(split.generation())) {
                offsets.add(origins.offset(row), origins.part(row), origins.parts(row));
            }
        }
    }

    private SettledOffsets of(Split split) {
        return splits.computeIfAbsent(key(split), unused -> new SettledOffsets());
    }

    private Split key(Split split) {
        return prefix.isEmpty() ? split : split.named(prefix + split.name());
    }
}
