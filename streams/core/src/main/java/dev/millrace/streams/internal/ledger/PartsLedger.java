package dev.millrace.streams.internal.ledger;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.rows.Split;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What a source that is made of others keeps in a stream's ledger. A replay reads it from what it has been through. */
public final class PartsLedger {
    private final Settled settled;
    private final String prefix;

    public PartsLedger(SourceLedger source) {
        settled = requireNonNullElse(source.replayed(), source.settled());
        prefix = source.prefix();
    }

    public Optional<String> note(String name) {
        synchronized (settled) {
            return Optional.ofNullable(settled.notes.get(prefix + name));
        }
    }

    public void note(String name, String text) {
        synchronized (settled) {
            settled.notes.put(prefix + name, text);
        }
    }

    /** Whether the epoch began on another number of ranks. */
    public boolean isReshared() {
        return settled.isReshared;
    }

    /** Returns how many of the source's records all ranks have settled, taking the others to be as far as this one. */
    public long records(int worldSize) {
        synchronized (settled) {
            long inSplits = own(settled.splits)
                    .mapToLong(split -> split.inherited + split.records * worldSize)
                    .sum();
            return inSplits
                    + own(settled.sequences)
                            .filter(Sequence::repeats)
                            .mapToLong(passes -> passes.rows() - passes.rows() / passes.finished())
                            .sum();
        }
    }

    public Sequence sequence(boolean repeats) {
        synchronized (settled) {
            return settled.sequences.getOrDefault(prefix, new Sequence(repeats, 0, 0));
        }
    }

    /** Says that the next part has been read. The sequence becomes {@code after} once all of that is settled. */
    public void finishOnceSettled(PartRead read, Sequence after) {
        synchronized (settled) {
            settled.endedParts = Stream.concat(
                            settled.endedParts.stream(), Stream.of(new Sequences.Ended(prefix, after, read)))
                    .toList();
            Sequences.advance(settled);
        }
    }

    /** Returns the splits at whose ends steps with state have left something to inherit. */
    public List<Split> legacies() {
        synchronized (settled) {
            return own(settled.splits)
                    .filter(split -> split.cut != null && split.cut.isLegacy())
                    .<Split>map(split -> split.split.named(split.split.name().substring(prefix.length())))
                    .toList();
        }
    }

    private <V> Stream<V> own(Map<String, V> byName) {
        return byName.entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(prefix))
                .map(Map.Entry::getValue);
    }
}
