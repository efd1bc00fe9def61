package dev.millrace.streams.internal.sources;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Split;
import dev.millrace.spi.Block;
import dev.millrace.spi.RowSink;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Judge;
import dev.millrace.streams.internal.chunks.Trail;
import dev.millrace.streams.internal.ledger.OffsetSet;
import dev.millrace.streams.internal.ledger.Skipped;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a chunk of some blocks. Every offset that gives no row is settled as skipped, and the first bad record that is not tolerated ends
 * the chunk and, after it, the stream.
 */
public final class Decoding<T> implements RowSink<T> {
    private final boolean tolerant;
    private final UnaryOperator<Object> keep;
    private final List<List<T>> parts = new ArrayList<>();
    private final List<Origins> origins = new ArrayList<>();
    private final List<Skipped.Gap> gaps = new ArrayList<>();
    private final List<BadRecord> bad = new ArrayList<>();
    private @Nullable List<T> singles;
    private @Nullable DataException failure;

    // The block that is being decoded.
    private Split split = Split.INDEXED;
    private long from;
    private long to;
    private @Nullable LongPredicate isWanted;

    /** Null while they count up from {@link #from}. */
    private long @Nullable [] offsets;

    private int count;
    private final NavigableMap<Long, BadRecord> badOfBlock = new TreeMap<>();

    /** {@code keep} gives a bad record the form in which a handler sees it. */
    public Decoding(boolean tolerant, UnaryOperator<Object> keep) {
        this.tolerant = tolerant;
        this.keep = keep;
    }

    /** Returns the test for offsets that are still needed, or null if all in this range are. */
    public static @Nullable LongPredicate needed(OffsetSet needless, long from, long to) {
        return needless.nextPresent(from) >= to ? null : offset -> !needless.contains(offset);
    }

    /** Accounts for a split's offsets from {@code first} up to {@code end}, of which {@code block} has all that have a record. */
    public void add(Split of, long first, long end, @Nullable LongPredicate wanted, @Nullable Block<T> block) {
        if (failure != null) {
            return;
        }
        split = of;
        from = first;
        to = end;
        isWanted = wanted;
        offsets = null;
        count = 0;
        if (block != null) {
            block.decode(this::wants, this);
        }
        while (count > 0 && offsetOf(count - 1) >= to) {
            count--;
        }
        bad.addAll(badOfBlock.headMap(to).values());
        badOfBlock.clear();
        int inRun = offsets == null ? count : 0;
        long next = from + inRun;
        for (int row = inRun; row <= count; row++) {
            long offset = row < count ? offsetOf(row) : to;
            if (offset < next) {
                throw new SourceException(
                        "%s%d came out of order or twice from its block".formatted(split.place(), offset));
            }
            if (offset > next) {
                gaps.add(new Skipped.Gap(split, next, offset));
            }
            next = offset + 1;
        }
        origins.add(
                offsets == null ? Origins.range(split, from, count) : Origins.of(split, Arrays.copyOf(offsets, count)));
    }

    /** Returns the offsets that gave rows, for each block that was decoded. */
    public List<Origins> origins() {
        return origins;
    }

    public Chunk<T> chunk() {
        Origins all = origins.size() == 1 ? origins.get(0) : Origins.concat(origins);
        List<T> values = Chunks.joinValues(parts);
        Trail trail = Trail.NONE
                .skipping(new Skipped(List.of(), List.copyOf(gaps), List.copyOf(bad), List.of()))
                .failing(failure);
        return Chunk.of(values.size() == all.size() ? values : values.subList(0, all.size()), all)
                .with(trail);
    }

    private boolean wants(long offset) {
        return offset >= from && offset < to && (isWanted == null || isWanted.test(offset));
    }

    @Override
    public void row(long offset, T value) {
        if (wants(offset)) {
            if (singles == null) {
                singles = new ArrayList<>((int) Math.min(to - from, 4096));
                parts.add(singles);
            }
            singles.add(value);
            note(offset);
        }
    }

    @Override
    public void rows(long[] at, List<T> values) {
        if (at.length != values.size()) {
            throw new SourceException(
                    "A block of %s gave %d rows for %d offsets".formatted(split, values.size(), at.length));
        }
        int[] picks = new int[at.length];
        int picked = 0;
        for (int row = 0; row < at.length; row++) {
            if (wants(at[row])) {
                picks[picked++] = row;
                note(at[row]);
            }
        }
        if (picked > 0) {
            singles = null;
            parts.add(picked == at.length ? values : pick(values, Arrays.copyOf(picks, picked)));
        }
    }

    @Override
    public void rows(long first, List<T> values) {
        if (isWanted != null
                || offsets != null
                || first != from + count
                || values.isEmpty()
                || values.size() > to - first) {
            RowSink.super.rows(first, values);
            return;
        }
        singles = null;
        parts.add(values);
        count += values.size();
    }

    /** A few rows of a table are copied, so that they do not keep all of it alive in a window. */
    private static <T> List<T> pick(List<T> values, int[] rows) {
        if (values instanceof Rows table) {
            Rows picked = table.select(rows);
            return Chunks.typed(picked.compact());
        }
        return Arrays.stream(rows).mapToObj(values::get).toList();
    }

    private void note(long offset) {
        if (offsets == null && offset != from + count) {
            offsets = LongStream.range(from, from + count).toArray();
        }
        if (offsets != null) {
            offsets = count < offsets.length ? offsets : Arrays.copyOf(offsets, 2 * count + 16);
            offsets[count] = offset;
        }
        count++;
    }

    private long offsetOf(int row) {
        return offsets == null ? from + row : offsets[row];
    }

    @Override
    public void bad(long offset, Throwable cause, @Nullable Object record) {
        if (!wants(offset)) {
            return;
        }
        Origin origin = new Origin(split, offset);
        DataException problem = cause instanceof DataException known
                        && known.origin().filter(origin::equals).isPresent()
                ? known
                : new DataException(
                        origin,
                        "cannot decode the record: "
                                + (cause instanceof DataException || cause instanceof SourceException
                                        ? cause.getMessage()
                                        : cause),
                        cause);
        if (tolerant && Judge.isRecordsFault(problem.getCause())) {
            badOfBlock.put(offset, new BadRecord(origin, problem, record == null ? null : keep.apply(record)));
        } else {
            failure = problem;
            to = offset;
        }
    }
}
