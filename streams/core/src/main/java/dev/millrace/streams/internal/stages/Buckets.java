package dev.millrace.streams.internal.stages;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.internal.collate.Fields;
import dev.millrace.rows.internal.storage.ColumnView;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.sampling.internal.TokenBudget;
import dev.millrace.streams.Chunk;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Cuts a window into batches of similar length. */
public record Buckets(String column, TokenBudget budget) {
    public <T> List<Chunk<T>> cut(Chunk<T> window) {
        int[] lengths = new int[window.size()];
        Arrays.setAll(lengths, row -> lengthOf(window, row));
        List<Chunk<T>> batches = new ArrayList<>();
        int left = window.size();
        for (int[] rows : budget.cut(lengths)) {
            left -= rows.length;
            Chunk<T> batch = window.select(rows);
            batches.add(batch.with(batch.trail().withWindowLeft(left)));
        }
        return batches;
    }

    public int lengthOf(Chunk<?> chunk, int row) {
        long length;
        try {
            ColumnView view =
                    chunk.values() instanceof Rows rows ? rows.column(column).view() : null;
            length = view != null && view.source(row) instanceof ListStorage lists && !lists.isMissing(view.row(row))
                    ? lists.length(view.row(row))
                    : Fields.lengthOf(chunk.values().get(row), column);
        } catch (RuntimeException e) {
            throw new DataException(chunk.origins().get(row), String.valueOf(e.getMessage()), e);
        }
        if (!budget.fits(length)) {
            throw new DataException(chunk.origins().get(row), budget.explain(length), null);
        }
        return (int) length;
    }

    @Override
    public String toString() {
        return budget.maxTokens() + " tokens by " + column;
    }
}
