package dev.millrace.files.internal.parquet;

import dev.millrace.rows.DataException;
import java.io.IOException;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads one column chunk a number of rows at a time, wherever its pages end. */
final class LeafReader {
    private final Node.Leaf leaf;
    private final Pages pages;
    private Pages.@Nullable Page page;

    /** The page's next entry. */
    private int at;

    /**
     * The entries of some rows, and the values of those that have one.
     *
     * @param repetitions null if every entry begins a row
     * @param definitions null if every entry has a value
     */
    record Entries(int count, byte @Nullable [] repetitions, byte @Nullable [] definitions, Object values) {}

    /** Some entries of one page. */
    private record Span(Pages.Page page, int from, int to, Object values) {}

    LeafReader(Node.Leaf leaf, Pages pages) {
        this.leaf = leaf;
        this.pages = pages;
    }

    void skip(long rows) throws IOException {
        advance(rows, null);
    }

    boolean hasMore() throws IOException {
        Pages.Unread next = pages.next();
        return (page != null && at < page.entries()) || (next != null && next.entries() > 0);
    }

    Entries read(int rows) throws IOException {
        List<Span> spans = new ArrayList<>();
        advance(rows, spans);
        int count = spans.stream().mapToInt(span -> span.to - span.from).reduce(0, Math::addExact);
        return new Entries(
                count,
                join(spans, count, Pages.Page::repetitions, 0),
                join(spans, count, Pages.Page::definitions, leaf.present()),
                valuesOf(spans));
    }

    /** With no {@code spans}, it passes over the rows. */
    private void advance(long rows, @Nullable List<Span> spans) throws IOException {
        long left = rows;
        // The last row's lists may go on in the next page.
        while (left > 0 || (rows > 0 && leaf.maxRepetition() > 0 && (page == null || at == page.entries()))) {
            if (page == null || at == page.entries()) {
                page = null;
                Pages.Unread next = pages.next();
                if (next == null && left > 0) {
                    throw new DataException("it ends " + left + " rows before its row group does");
                }
                if (next == null) {
                    return;
                }
                if (spans == null && next.rows() >= 0 && next.rows() <= left) {
                    left -= next.rows();
                    continue;
                }
                page = pages.read(next);
                at = 0;
            }
            left -= take(page, left, spans);
        }
    }

    /** Returns how many rows began. */
    private int take(Pages.Page current, long rows, @Nullable List<Span> spans) {
        byte[] repetitions = current.repetitions();
        int from = at;
        int begun = repetitions == null ? (int) Math.min(rows, current.entries() - from) : 0;
        int to = from + begun;
        while (repetitions != null && to < repetitions.length && (repetitions[to] != 0 || begun < rows)) {
            begun += repetitions[to++] == 0 ? 1 : 0;
        }
        byte[] definitions = current.definitions();
        int values = to - from;
        for (int i = from, present = leaf.present(); definitions != null && i < to; i++) {
            values -= definitions[i] == present ? 0 : 1;
        }
        if (spans == null) {
            current.values().skip(values);
        } else {
            spans.add(new Span(current, from, to, current.values().next(values)));
        }
        at = to;
        return begun;
    }

    private static byte @Nullable [] join(
            List<Span> spans, int count, Function<Pages.Page, byte @Nullable []> levelsOf, int usual) {
        if (spans.stream().allMatch(span -> levelsOf.apply(span.page) == null)) {
            return null;
        }
        byte[] joined = new byte[count];
        int next = 0;
        for (Span span : spans) {
            byte[] levels = levelsOf.apply(span.page);
            if (levels == null) {
                Arrays.fill(joined, next, next + span.to - span.from, (byte) usual);
            } else {
                System.arraycopy(levels, span.from, joined, next, span.to - span.from);
            }
            next += span.to - span.from;
        }
        return joined;
    }

    private static Object valuesOf(List<Span> spans) {
        Object first = spans.get(0).values;
        int count =
                spans.stream().mapToInt(span -> Array.getLength(span.values)).sum();
        if (count == Array.getLength(first)) {
            return first;
        }
        Object joined = Array.newInstance(first.getClass().getComponentType(), count);
        int next = 0;
        for (Span span : spans) {
            System.arraycopy(span.values, 0, joined, next, Array.getLength(span.values));
            next += Array.getLength(span.values);
        }
        return joined;
    }
}
