package dev.millrace.streams.internal.chunks;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Step;
import dev.millrace.streams.internal.ledger.Skipped;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a function over a chunk's rows and keeps the books: which origin each result has, and which origins gave none.
 * When the function throws, the rows before that one go on, and the failure follows them.
 */
public final class RowSteps {
    @SuppressWarnings("UnnecessaryLambda") // Recognised by identity.
    public static final Step<Object, Object> IDENTITY = chunk -> chunk;

    public static final int MAX_PARTS = 1 << 20;

    private RowSteps() {}

    @FunctionalInterface
    public interface Expansion<T, R> {
        void expand(int row, T value, List<R> out) throws Exception;
    }

    public static <R> void addAll(Iterable<? extends R> values, List<R> out) {
        int start = out.size();
        for (R value : values) {
            if (out.size() - start == MAX_PARTS) {
                throw new DataException("one row may give at most " + MAX_PARTS + " rows");
            }
            out.add(value);
        }
    }

    public static <T, R> Chunk<R> expand(Chunk<T> chunk, String name, Expansion<T, R> expansion) {
        List<R> out = new ArrayList<>(chunk.size());
        Tally tally = new Tally(chunk);
        for (int row = 0; row < chunk.size(); row++) {
            int before = out.size();
            try {
                expansion.expand(row, chunk.values().get(row), out);
                tally.gave(row, out.size() - before);
            } catch (Throwable e) {
                out.subList(before, out.size()).clear();
                if (!tally.failed(row, name, e)) {
                    break;
                }
            }
        }
        Origins origins = tally.origins();
        List<R> values = out.size() == origins.size() ? out : out.subList(0, origins.size());
        // Rows that were only passed on stay in their columns.
        Rows table = chunk.values() instanceof Rows rows ? Rows.ofViews(rows.schema(), values, origins) : null;
        return Chunk.of(table == null ? values : Chunks.<R>typed(table), origins)
                .with(tally.trail());
    }

    public static <T> Chunk<T> filter(Chunk<T> chunk, String name, IntPredicate keep) {
        Tally tally = new Tally(chunk);
        for (int row = 0; row < chunk.size(); row++) {
            try {
                tally.gave(row, keep.test(row) ? 1 : 0);
            } catch (Throwable e) {
                if (!tally.failed(row, name, e)) {
                    break;
                }
            }
        }
        Origins origins = tally.origins();
        return origins.size() == chunk.size() ? chunk : keep(chunk, tally.sources(), origins, tally.trail());
    }

    /** In a tolerant chunk, makes a bad record of each row that a check throws on. */
    public static <T> Chunk<T> screen(Chunk<T> chunk, IntConsumer check) {
        Chunk<T> rest = chunk;
        for (int row = 0; chunk.trail().tolerant() && row < chunk.size(); row++) {
            try {
                check.accept(row);
            } catch (DataException e) {
                rest = without(rest, e);
            }
        }
        return rest;
    }

    /** Works on a whole chunk, and in a tolerant one tries again without each row that the work fails on. */
    public static <T, R> R dropping(Chunk<T> chunk, Function<Chunk<T>, R> work) {
        while (true) {
            try {
                return work.apply(chunk);
            } catch (DataException e) {
                chunk = without(chunk, e);
            }
        }
    }

    /** Returns the chunk without the row that a failure names, which becomes a bad record. Throws if that is not allowed. */
    private static <T> Chunk<T> without(Chunk<T> chunk, DataException failure) {
        int row = failure.origin().map(chunk.origins()::indexOf).orElse(-1);
        if (row < 0 || !chunk.trail().tolerant() || !Judge.isRecordsFault(failure.getCause())) {
            throw failure;
        }
        return Chunks.without(
                chunk,
                row,
                List.of(new BadRecord(
                        chunk.origins().get(row), failure, chunk.values().get(row))));
    }

    /** Keeps some rows as they are, and forgets the others without settling them. */
    public static <T> Chunk<T> keep(Chunk<T> chunk, int[] rows) {
        return rows.length == chunk.size()
                ? chunk
                : keep(chunk, rows, chunk.origins().select(rows), chunk.trail());
    }

    @SuppressWarnings("unchecked") // Rows stay Rows.
    private static <T> Chunk<T> keep(Chunk<T> chunk, int[] rows, Origins origins, Trail trail) {
        List<T> kept = chunk.select(rows).values();
        // Copied, so that a few survivors do not keep whole chunks alive in a window.
        return Chunk.of(kept instanceof Rows table ? (List<T>) table.compact() : kept, origins)
                .with(trail);
    }

    /** How many rows each row of a chunk gave. */
    private static final class Tally {
        private final List<?> values;
        private final Origins input;
        private final Trail trail;
        private final int[] counts;
        private int end;
        private boolean oneEach = true;
        private @Nullable RuntimeException failure;
        private final List<Origin> dropped = new ArrayList<>();
        private final List<BadRecord> bad = new ArrayList<>();

        Tally(Chunk<?> chunk) {
            values = chunk.values();
            input = chunk.origins();
            trail = chunk.trail();
            counts = new int[chunk.size()];
            end = chunk.size();
            failure = trail.failure();
        }

        void gave(int row, int count) {
            counts[row] = count;
            oneEach &= count == 1;
        }

        /** Returns whether to go on with the next row. */
        boolean failed(int row, String step, Throwable cause) {
            DataException problem = new DataException(input.get(row), step + " threw " + cause, cause);
            if (trail.tolerant() && Judge.isRecordsFault(cause)) {
                bad.add(new BadRecord(input.get(row), problem, values.get(row)));
                gave(row, 0);
                return true;
            }
            failure = problem;
            // The earlier parts of the same origin stay behind too, so that none of it can look settled.
            end = Math.max(0, row - input.part(row));
            return false;
        }

        int[] sources() {
            return IntStream.range(0, end).filter(row -> counts[row] > 0).toArray();
        }

        Origins origins() {
            if (oneEach) {
                return end == input.size() ? input : input.subList(0, end);
            }
            List<Origin> origins = new ArrayList<>();
            for (int row = 0; row < end; ) {
                row += hasAllParts(row) ? renumber(row, origins) : keepPart(row, origins);
            }
            return Origins.copyOf(origins);
        }

        Trail trail() {
            return trail.skipping(
                            dropped.isEmpty() && bad.isEmpty()
                                    ? Skipped.NONE
                                    : Skipped.of(Origins.copyOf(dropped), bad))
                    .failing(failure);
        }

        private boolean hasAllParts(int first) {
            int parts = input.parts(first);
            boolean all = first + parts <= end;
            for (int part = 0; all && part < parts; part++) {
                all = input.part(first + part) == part
                        && input.offset(first + part) == input.offset(first)
                        && input.split(first + part).equals(input.split(first));
            }
            return all;
        }

        private int renumber(int first, List<Origin> origins) {
            int rows = input.parts(first);
            int parts = 0;
            for (int row = first; row < first + rows; row++) {
                parts += counts[row];
            }
            if (parts == 0) {
                dropped.add(new Origin(input.split(first), input.offset(first)));
            }
            for (int part = 0; part < parts; part++) {
                origins.add(new Origin(input.split(first), input.offset(first), part, parts));
            }
            return rows;
        }

        /** For a part whose siblings a shuffle or a batch sampler has put in other chunks. */
        private int keepPart(int row, List<Origin> origins) {
            if (counts[row] > 1) {
                throw new DataException(
                        input.get(row), "a second flatMap must come before shuffling and batching", null);
            }
            (counts[row] == 0 ? dropped : origins).add(input.get(row));
            return 1;
        }
    }

    /** Returns the step that replaces a chunk's table by another with the same rows. */
    public static Step<Row, Row> onTables(UnaryOperator<Rows> function) {
        return chunk -> dropping(chunk, rest -> rest.isEmpty() ? rest : rest.withValues(function.apply(rest.rows())));
    }
}
