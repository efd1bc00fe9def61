package dev.millrace.streams.internal.steps;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.codec.TableBytes;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.sampling.internal.Seeds;
import dev.millrace.streams.ReplayOptions;
import dev.millrace.streams.Shuffle;
import dev.millrace.streams.internal.ledger.StepState;
import dev.millrace.streams.internal.stages.WindowOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Gives each row, and after it as many earlier ones as the share asks for. Which those are depends only on the seed and on counts.
 *
 * <p>A model that learned a copy before it was scored on the original would look better than it is. So while an original may still be in the same
 * shuffle window, it is copied only to a place that the shuffle puts after it.
 */
public final class ReplayBuffer extends ColumnStep {
    public static final String NAME = "replay";
    public static final double MAX_SHARE = 0.95;

    /** Once the kept rows lie in this many tables for each thousand, they are joined into one. */
    private static final int TABLES_IN_THOUSAND = 16;

    private final double copiesForRow;
    private final ReplayOptions options;
    private final Shuffle shuffle;

    private Row[] kept = {};

    /** For each kept row, what the shuffle sorted its original by, and how many outputs came before that. */
    private long[] ranks = {};

    private long[] outputsBefore = {};
    private int size;
    private long seen;
    private long outputs;

    /** What the tables of the kept rows have had added since they were last joined. */
    private int tables;

    private long rowsAdded;

    private ReplayBuffer(double share, ReplayOptions options, Shuffle shuffle) {
        copiesForRow = share / (1 - share);
        this.options = options;
        this.shuffle = shuffle;
    }

    public static StepKind<Row, Row> kind(double share, ReplayOptions options, Shuffle shuffle) {
        return new StepKind<>(
                NAME, split -> new ReplayBuffer(share, options, shuffle), true, (int) Math.ceil(1 / (1 - share)), true);
    }

    @Override
    protected List<Row> take(Rows rows, Outcomes outcomes) {
        Origins origins = rows.origins();
        long drawKey = WindowOrder.keyOf(origins.split(0), Seeds.mix(options.seed(), shuffle.epoch()));
        long orderKey =
                WindowOrder.keyOf(origins.split(0), Seeds.mix(requireNonNullElse(shuffle.seed(), 0L), shuffle.epoch()));
        List<Row> given = new ArrayList<>();
        BitSet filled = new BitSet();
        for (int row = 0, part = 0; row < rows.size(); row++) {
            part = origins.part(row) == 0 ? 0 : part;
            Row original = rows.get(row);
            int copies = size == 0 ? 0 : (int) (copiesAfter(seen + 1) - copiesAfter(seen));
            given.add(original);
            long draws = Seeds.mix(drawKey, seen);
            for (int copy = 1; copy <= copies; copy++) {
                given.add(kept[
                        pick(Seeds.mix(draws, copy), WindowOrder.hash(orderKey, origins.offset(row), part + copy))]);
            }
            long slot =
                    seen < options.rows() || options.recent() ? seen % options.rows() : Seeds.below(draws, seen + 1);
            if (slot < options.rows()) {
                keep((int) slot, original, WindowOrder.hash(orderKey, origins.offset(row), part));
                filled.set((int) slot);
            }
            outcomes.gave(row, 1 + copies);
            part += 1 + copies;
            outputs += 1 + copies;
            seen++;
        }
        copyOutOfInput(filled);
        return tableOf(given).compact();
    }

    private long copiesAfter(long rows) {
        return (long) (rows * copiesForRow);
    }

    /** Returns a slot at random, or the next whose original is sure to be trained before a copy of this rank. */
    private int pick(long bits, long rank) {
        int first = (int) Seeds.below(bits, size);
        for (int tried = 0; tried < size && shuffle.seed() != null; tried++) {
            int slot = (first + tried) % size;
            if (ranks[slot] < rank
                    || outputs - outputsBefore[slot] >= shuffle.window().rows()) {
                return slot;
            }
        }
        return first;
    }

    private void keep(int slot, Row row, long rank) {
        if (slot == kept.length) {
            int room = Math.min(options.rows(), 2 * slot + 16);
            kept = Arrays.copyOf(kept, room);
            ranks = Arrays.copyOf(ranks, room);
            outputsBefore = Arrays.copyOf(outputsBefore, room);
        }
        kept[slot] = row;
        ranks[slot] = rank;
        outputsBefore[slot] = outputs;
        size = Math.max(size, slot + 1);
    }

    /** A few kept rows would otherwise keep whole chunks alive. */
    private void copyOutOfInput(BitSet filled) {
        rowsAdded += filled.cardinality();
        if (filled.isEmpty()) {
            return;
        }
        if (++tables > TABLES_IN_THOUSAND * (1 + size / 1000) || rowsAdded > size / 2) {
            replaceAll(tableOf(Arrays.asList(kept).subList(0, size)).compact());
            return;
        }
        int[] slots = filled.stream().toArray();
        Rows copies = tableOf(Arrays.stream(slots).mapToObj(slot -> kept[slot]).toList())
                .compact();
        for (int i = 0; i < slots.length; i++) {
            kept[slots[i]] = copies.get(i);
        }
    }

    private void replaceAll(Rows table) {
        if (table.bytes(0, size) > MAX_STATE_BYTES) {
            throw new DataException("%d rows of a replay buffer take over %d MiB, which is the limit; keep fewer"
                    .formatted(size, MAX_STATE_BYTES >> 20));
        }
        kept = table.toArray(new Row[ranks.length]);
        tables = 1;
        rowsAdded = 0;
    }

    private static Rows tableOf(List<Row> rows) {
        return requireNonNull(Rows.ofViews(rows.get(0).schema(), rows, Origins.range(Split.INDEXED, 0, rows.size())));
    }

    @Override
    protected void widenTo(Schema wider) {
        if (size > 0) {
            replaceAll(tableOf(Arrays.asList(kept).subList(0, size)).as(wider));
        }
    }

    /** The state is three tables: the counts, the two numbers of each kept row, and those rows. */
    @Override
    public Snapshot save() {
        List<Row> rows = List.of(Arrays.copyOf(kept, size));
        Rows counts = Rows.of(Map.of("seen", new long[] {seen}, "outputs", new long[] {outputs}));
        Rows slots = Rows.of(
                Map.of("rank", Arrays.copyOf(ranks, size), "outputsBefore", Arrays.copyOf(outputsBefore, size)));
        StepState state = new StepState(() ->
                TableBytes.write(Stream.of(counts, slots, rows.isEmpty() ? Rows.of(Map.of()) : tableOf(rows))
                        .map(StructStorage::of)
                        .toList()));
        return new Snapshot(state, seen == 0, size / 2);
    }

    @Override
    public void restore(byte[] state) {
        List<StructStorage> saved = TableBytes.read(state);
        seen = ((long[]) saved.get(0).numbers("seen"))[0];
        outputs = ((long[]) saved.get(0).numbers("outputs"))[0];
        ranks = (long[]) saved.get(1).numbers("rank");
        outputsBefore = (long[]) saved.get(1).numbers("outputsBefore");
        size = ranks.length;
        schema = saved.get(2).schema;
        replaceAll(saved.get(2).rows());
    }

    @Override
    public void inherit(SplitStep<Row, Row> ended, boolean restored) {
        if (!restored && ended instanceof ReplayBuffer history) {
            kept = history.kept.clone();
            ranks = history.ranks.clone();
            outputsBefore = history.outputsBefore.clone();
            size = history.size;
            seen = history.seen;
            outputs = history.outputs;
            schema = history.schema;
        }
    }
}
