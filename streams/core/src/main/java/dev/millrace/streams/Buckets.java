package dev.millrace.streams;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Fields;
import dev.millrace.sampling.TokenBudget;
import java.util.ArrayList;
import java.util.List;

/** Cuts a window into batches of similar length. */
record Buckets(String column, TokenBudget budget) {
    <T> List<Chunk<T>> cut(Chunk<T> window) {
        int[] lengths = new int[window.size()];
        for (int row = 0; row < lengths.length; row++) {
            long length;
            try {
                length = Fields.lengthOf(window.values().get(row), column);
            } catch (RuntimeException e) {
                throw new DataException(window.origins().get(row), String.valueOf(e.getMessage()), e);
            }
            if (!budget.fits(length)) {
                throw new DataException(window.origins().get(row), budget.explain(length), null);
            }
            lengths[row] = (int) length;
        }
        List<Chunk<T>> batches = new ArrayList<>();
        int left = window.size();
        for (int[] rows : budget.cut(lengths)) {
            left -= rows.length;
            Chunk<T> batch = window.select(rows);
            batches.add(batch.with(batch.trail.withWindowLeft(left)));
        }
        return batches;
    }
}
