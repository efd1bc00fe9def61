package dev.millrace.streams.internal.chunks;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;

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
        return tally.chunkOf(out);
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

    /** Returns the step that replaces a chunk's table by another with the same rows. */
    public static Step<Row, Row> onTables(UnaryOperator<Rows> function) {
        return chunk -> dropping(chunk, rest -> rest.isEmpty() ? rest : rest.withValues(function.apply(rest.rows())));
    }
}
