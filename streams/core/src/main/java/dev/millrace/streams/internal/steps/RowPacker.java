package dev.millrace.streams.internal.steps;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.internal.codec.TableBytes;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.LazyNumbers;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.ledger.StepState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Joins {@link Documents} into rows of one length. A row is a list of stretches of the input, which are copied only when its batch is.
 *
 * <p>To keep documents whole, it has several rows open. A document goes to the one with the least room that holds it. If none does, the fullest
 * is emitted to make way for a new one.
 */
public final class RowPacker implements SplitStep<Row, Row> {
    public static final String NAME = "pack";
    public static final int MAX_LENGTH = 1 << 24;

    /** More rows fill better and take longer to search. Long rows are limited by their tokens. */
    private static final int OPEN_ROWS = 64;

    private static final int OPEN_TOKENS = 1 << 23;

    private final List<String> columns;
    private final int length;
    private final boolean whole;
    private final int mostOpen;
    private final List<OpenRow> open = new ArrayList<>();
    private final List<OpenRow> full = new ArrayList<>();

    /** A document, or a stretch of one, in each column. Immutable. */
    private record Segment(DenseStorage[] values, int[] starts, int length) {
        void copy(int column, ElementType element, Object target, int at) {
            Elements.copy(
                    values[column].layout.element(),
                    values[column].array(),
                    starts[column],
                    element,
                    target,
                    at,
                    length);
        }
    }

    private static final class OpenRow {
        final List<Segment> segments = new ArrayList<>();
        int used;

        /** How many of the segments have storage of their own. */
        int owned;
    }

    private RowPacker(List<String> columns, int length, boolean whole) {
        this.columns = columns;
        this.length = length;
        this.whole = whole;
        mostOpen = whole ? Math.max(1, Math.min(OPEN_ROWS, OPEN_TOKENS / length)) : 1;
    }

    /** {@code columns} has the tokens first. */
    public static StepKind<Row, Row> kind(List<String> columns, int length, boolean whole) {
        return new StepKind<>(NAME, split -> new RowPacker(columns, length, whole), false, 1, false);
    }

    /** Returns the columns that it adds to those that it packs. */
    public static List<String> addedColumns(String tokens) {
        return List.of(tokens + "_segment", tokens + "_position");
    }

    @Override
    public List<Row> accept(Chunk<Row> chunk, Outcomes outcomes) {
        ListStorage[] lists = listsIn(StructStorage.of(chunk.rows()));
        DenseStorage[] values = itemsOf(lists);
        for (int row = 0; row < chunk.size(); row++) {
            int before = full.size();
            for (int from = 0, tokens = lists[0].length(row); from < tokens; ) {
                OpenRow target = rowFor(tokens - from);
                int taken = Math.min(tokens - from, length - target.used);
                add(target, new Segment(values, startsOf(lists, row, from), taken));
                from += taken;
            }
            outcomes.gave(row, full.size() - before);
        }
        open.forEach(this::copyOutOfInput);
        return emit();
    }

    private OpenRow rowFor(int tokens) {
        int needed = whole ? tokens : 1;
        OpenRow best = null;
        OpenRow fullest = null;
        for (int i = 0; i < open.size(); i++) {
            OpenRow row = open.get(i);
            best = length - row.used >= needed && (best == null || row.used > best.used) ? row : best;
            fullest = fullest == null || row.used > fullest.used ? row : fullest;
        }
        if (best != null) {
            return best;
        }
        if (fullest != null && open.size() == mostOpen) {
            close(fullest);
        }
        OpenRow added = new OpenRow();
        open.add(added);
        return added;
    }

    private void add(OpenRow row, Segment segment) {
        row.segments.add(segment);
        row.used += segment.length;
        if (row.used == length) {
            close(row);
        }
    }

    private void close(OpenRow row) {
        open.remove(row);
        full.add(row);
    }

    /** An open row would otherwise keep whole chunks alive. */
    private void copyOutOfInput(OpenRow row) {
        for (; row.owned < row.segments.size(); row.owned++) {
            Segment segment = row.segments.get(row.owned);
            DenseStorage[] copies = new DenseStorage[columns.size()];
            Arrays.setAll(copies, column -> joined(List.of(segment), column));
            row.segments.set(row.owned, new Segment(copies, new int[copies.length], segment.length));
        }
    }

    @Override
    public List<Row> finish() {
        full.addAll(open);
        open.clear();
        return emit();
    }

    private List<Row> emit() {
        if (full.isEmpty()) {
            return List.of();
        }
        List<List<Segment>> rows = full.stream().map(row -> row.segments).toList();
        full.clear();
        List<Segment> all = rows.stream().flatMap(List::stream).toList();
        Map<String, Storage> packed = new LinkedHashMap<>();
        for (String name : columns) {
            int column = packed.size();
            ElementType element = elementOf(all, column);
            packed.put(
                    name,
                    column(rows, element, (segment, number, target, at) -> segment.copy(column, element, target, at)));
        }
        List<String> added = addedColumns(columns.get(0));
        packed.put(
                added.get(0),
                column(
                        rows,
                        ElementType.INT32,
                        (segment, number, target, at) -> Arrays.fill((int[]) target, at, at + segment.length, number)));
        packed.put(added.get(1), column(rows, ElementType.INT32, (segment, number, target, at) -> {
            int[] positions = (int[]) target;
            for (int position = 0; position < segment.length; position++) {
                positions[at + position] = position;
            }
        }));
        return StructStorage.of(packed, rows.size(), new BitSet(0)).rows();
    }

    private Storage column(List<List<Segment>> rows, ElementType element, SegmentWriter writer) {
        return new DenseStorage(
                ColumnType.dense(element, length),
                rows.size(),
                new PackedColumn(rows, element, length, writer),
                new BitSet(0));
    }

    /** Writes what a column has for a segment, which has this number in its row. */
    @FunctionalInterface
    private interface SegmentWriter {
        void write(Segment segment, int number, Object target, int at);
    }

    private static final class PackedColumn extends LazyNumbers {
        private final List<List<Segment>> rows;
        private final ElementType element;
        private final int length;
        private final SegmentWriter writer;

        PackedColumn(List<List<Segment>> rows, ElementType element, int length, SegmentWriter writer) {
            super(Elements.primitiveOf(element), rows.size(), length);
            this.rows = rows;
            this.element = element;
            this.length = length;
            this.writer = writer;
        }

        @Override
        protected void write(int row, Object target, int at) {
            int used = 0;
            int number = 0;
            for (Segment segment : rows.get(row)) {
                writer.write(segment, ++number, target, at + used);
                used += segment.length;
            }
            System.arraycopy(Elements.allocate(element, length - used), 0, target, at + used, length - used);
        }
    }

    private static DenseStorage joined(List<Segment> segments, int column) {
        DenseStorage values = DenseStorage.allocate(
                ColumnType.dense(elementOf(segments, column)),
                segments.stream().mapToInt(Segment::length).sum());
        int at = 0;
        for (Segment segment : segments) {
            segment.copy(column, values.layout.element(), values.array(), at);
            at += segment.length;
        }
        return values;
    }

    /** Booleans among numbers count as 0 and 1. */
    private static ElementType elementOf(List<Segment> segments, int column) {
        ElementType widest = segments.isEmpty()
                ? ElementType.INT32
                : segments.get(0).values[column].layout.element();
        for (Segment segment : segments) {
            ElementType own = segment.values[column].layout.element();
            widest = own == widest
                    ? own
                    : requireNonNullElse(widest.widen(own), widest == ElementType.BOOL ? own : widest);
        }
        return widest;
    }

    /** The state is two tables with a row for each segment: the number of its open row, and its values. */
    @Override
    public Snapshot save() {
        List<Segment> segments =
                open.stream().flatMap(row -> row.segments.stream()).toList();
        int[] rows = IntStream.range(0, open.size())
                .flatMap(row -> IntStream.generate(() -> row)
                        .limit(open.get(row).segments.size()))
                .toArray();
        return new Snapshot(new StepState(() -> bytesOf(segments, rows)), segments.isEmpty(), segments.size());
    }

    private byte[] bytesOf(List<Segment> segments, int[] rows) {
        int[] offsets = new int[rows.length + 1];
        Arrays.setAll(offsets, i -> i == 0 ? 0 : offsets[i - 1] + segments.get(i - 1).length);
        Map<String, Storage> table = new LinkedHashMap<>();
        columns.forEach(name ->
                table.put(name, new ListStorage(offsets, joined(segments, table.size()), new BitSet(0))));
        return TableBytes.write(List.of(
                StructStorage.of(Rows.of(Map.of("row", rows))), StructStorage.of(table, rows.length, new BitSet(0))));
    }

    @Override
    public void restore(byte[] state) {
        List<StructStorage> tables = TableBytes.read(state);
        int[] rows = (int[]) tables.get(0).numbers("row");
        ListStorage[] lists = listsIn(tables.get(1));
        for (int segment = 0; segment < rows.length; segment++) {
            if (rows[segment] == open.size()) {
                open.add(new OpenRow());
            }
            add(
                    open.get(rows[segment]),
                    new Segment(itemsOf(lists), startsOf(lists, segment, 0), lists[0].length(segment)));
        }
    }

    private static ListStorage[] listsIn(StructStorage table) {
        return Arrays.copyOf(table.fields, table.fields.length, ListStorage[].class);
    }

    private static DenseStorage[] itemsOf(ListStorage[] lists) {
        return Arrays.stream(lists).map(list -> (DenseStorage) list.items()).toArray(DenseStorage[]::new);
    }

    private static int[] startsOf(ListStorage[] lists, int row, int from) {
        int[] starts = new int[lists.length];
        for (int column = 0; column < starts.length; column++) {
            starts[column] = lists[column].offsets()[row] + from;
        }
        return starts;
    }
}
