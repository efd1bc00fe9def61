package dev.millrace.files.internal.parquet;

import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Appender;
import dev.millrace.rows.internal.storage.CodedStorage;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Storage;
import java.io.IOException;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads one column chunk a number of rows at a time, wherever its pages end. */
final class LeafReader {
    private final Node.Leaf leaf;
    private final Pages pages;

    /** Null unless it has entries left. */
    private Pages.@Nullable Page page;

    // The page's next entry.
    private int run;
    private int usedOfRun;

    /** The levels of some rows' entries, and the values of those that have one. */
    record Entries(Levels levels, Storage values) {}

    /** Some values of one page, which may be its last. */
    private record Span(Pages.Page page, int count, boolean endsPage) {}

    LeafReader(Node.Leaf leaf, Pages pages) {
        this.leaf = leaf;
        this.pages = pages;
    }

    void skip(long rows) throws IOException {
        advance(rows, null, span -> {
            span.page.values().skip(span.count);
            finish(span);
        });
    }

    boolean hasMore() throws IOException {
        StoredPage next = pages.next();
        return page != null || (next != null && next.entries() > 0);
    }

    Entries read(int rows) throws IOException {
        Levels levels = new Levels();
        List<Span> spans = new ArrayList<>(2);
        advance(rows, levels, spans::add);
        Storage values = valuesOf(spans);
        spans.forEach(this::finish);
        return new Entries(levels, values);
    }

    private void finish(Span span) {
        if (span.endsPage) {
            pages.release(span.page);
        }
    }

    /** With no {@code levels} to add to, it leaves unread the pages that it can. */
    private void advance(long rows, @Nullable Levels levels, Consumer<Span> spans) throws IOException {
        long left = rows;
        // The last row's lists may go on in the next page.
        while (left > 0 || (rows > 0 && leaf.maxRepetition() > 0 && page == null)) {
            if (page == null) {
                StoredPage next = pages.next();
                if (next == null && left > 0) {
                    throw new DataException("it ends " + left + " rows before its row group does");
                }
                if (next == null) {
                    return;
                }
                int begun = levels == null ? pages.rowsIn(next) : -1;
                if (begun >= 0 && begun <= left) {
                    left -= begun;
                    continue;
                }
                page = pages.read(next);
                run = 0;
            }
            left -= take(page, left, levels, spans);
        }
    }

    /** Returns how many rows began. */
    private int take(Pages.Page current, long rows, @Nullable Levels taken, Consumer<Span> spans) {
        Levels levels = current.levels();
        int begun = 0;
        int values = 0;
        while (run < levels.runs() && (levels.repetition(run) > 0 || begun < rows)) {
            int length = levels.length(run) - usedOfRun;
            if (levels.repetition(run) == 0) {
                length = (int) Math.min(length, rows - begun);
                begun += length;
            }
            values += levels.definition(run) == leaf.present() ? length : 0;
            if (taken != null) {
                taken.add(levels.repetition(run), levels.definition(run), length);
            }
            usedOfRun += length;
            if (usedOfRun == levels.length(run)) {
                run++;
                usedOfRun = 0;
            }
        }
        page = run < levels.runs() ? current : null;
        spans.accept(new Span(current, values, page == null));
        return begun;
    }

    private Storage valuesOf(List<Span> spans) {
        int count = 0;
        for (Span span : spans) {
            count = Math.addExact(count, span.count);
        }
        if (leaf.type().layout() != null) {
            DenseStorage numbers = DenseStorage.allocate(leaf.type(), count);
            int at = 0;
            for (Span span : spans) {
                span.page.values().next(span.count, numbers.array(), at);
                at += span.count;
            }
            return numbers;
        }
        List<Storage> parts = spans.stream()
                .filter(span -> span.count > 0)
                .map(span -> span.page.values().next(span.count))
                .toList();
        return parts.size() == 1 ? parts.get(0) : joined(parts, count);
    }

    private Storage joined(List<Storage> parts, int count) {
        if (count > 0
                && parts.get(0) instanceof CodedStorage first
                && parts.stream()
                        .allMatch(part -> part instanceof CodedStorage coded
                                && coded.dictionary().equals(first.dictionary()))) {
            IntBuffer codes = IntBuffer.allocate(count);
            parts.forEach(part -> codes.put(((CodedStorage) part).codes()));
            return new CodedStorage(first.dictionary(), codes.array(), false);
        }
        Appender joined = Appender.of(leaf.type(), count);
        parts.forEach(part -> joined.add(part, 0, part.size()));
        return joined.finish();
    }
}
