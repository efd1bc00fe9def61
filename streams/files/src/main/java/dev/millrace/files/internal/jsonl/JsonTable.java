package dev.millrace.files.internal.jsonl;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.TableBlock;
import dev.millrace.files.internal.Texts;
import dev.millrace.files.internal.text.IndexedTable;
import dev.millrace.files.internal.text.Indexer;
import dev.millrace.files.internal.text.TextIndex;
import dev.millrace.rows.Collation;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.rows.internal.collate.KeyGrowth;
import dev.millrace.spi.Block;
import dev.millrace.spi.InputFile;
import dev.millrace.spi.SplitReader;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.json.ExactJson;
import dev.millrace.streams.internal.workers.OrderedTasks;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** JSON Lines files. Their values are collated by the same rules as Java maps, and strings that are all dates become times. */
public final class JsonTable extends IndexedTable {
    private static final ExactJson<Object> JSON = new ExactJson<>(Object.class);

    private static final long MAX_CELLS = 1 << 23;

    /** For each character. */
    private static final int BYTES_WHILE_PARSING = 16;

    private final FileOptions options;
    private final Set<String> selected;
    private final JsonDates dates = new JsonDates();
    private final Schema schema;
    private final boolean hasTimes;
    private final Collator collator;

    /** What a scan learns from some lines. */
    private record Found(Schema schema, JsonDates dates, int rows, Collection<DataException> bad) {}

    public JsonTable(List<DataFile> files, FileOptions options) {
        super(options.encoding());
        this.options = options;
        selected = Set.copyOf(options.columns());
        boolean declared =
                !options.columns().isEmpty() && options.columns().stream().allMatch(options.types()::has);
        Schema found = declared ? options.types() : scan(files);
        schema = options.apply(found, files.get(0));
        dates.cover(new ColumnType.Struct(schema));
        hasTimes = ColumnType.contains(new ColumnType.Struct(schema), ColumnType.Timestamp.class::isInstance);
        collator = new Collator(Collation.INFERRED.withSchema(schema));
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    protected long countRows(DataFile file, Indexer indexer) {
        try (JsonLines lines = fromStart(file, indexer)) {
            return Stream.generate(lines::next)
                    .takeWhile(Objects::nonNull)
                    .mapToLong(next -> next.texts().size())
                    .sum();
        }
    }

    @Override
    public SplitReader<Row> open(InputFile input, long from, long to) {
        DataFile file = (DataFile) input;
        JsonLines lines = new JsonLines(file, options.encoding(), startBefore(file, from), to, null);
        return new SplitReader<>() {
            @Override
            public @Nullable Block<Row> next() {
                JsonLines.Lines next = lines.next();
                return next == null ? null : new JsonBlock(file, next);
            }

            @Override
            public void close() {
                lines.close();
            }
        };
    }

    private JsonLines fromStart(DataFile file, Indexer indexer) {
        return new JsonLines(file, options.encoding(), TextIndex.Start.OF_FILE, Long.MAX_VALUE, indexer);
    }

    private Schema scan(List<DataFile> files) {
        Map<String, ColumnType> asObjects = options.types().toMap();
        asObjects.replaceAll((name, type) -> ColumnType.OBJECT);
        Collator inferring = new Collator(new Collation(Schema.of(asObjects), false, true));
        Schema[] found = {Schema.empty()};
        int[] mostRows = {0};
        List<DataException> firstBad = new ArrayList<>();
        for (DataFile file : files) {
            Indexer indexer = new Indexer(file);
            LongAdder rows = new LongAdder();
            try (JsonLines lines = fromStart(file, indexer)) {
                OrderedTasks.map(
                        lines::next,
                        next -> new Weighed<>(
                                new JsonBlock(file, next).scan(inferring), BYTES_WHILE_PARSING * next.characters()),
                        block -> {
                            found[0] = found[0].widen(block.schema);
                            mostRows[0] = Math.max(mostRows[0], block.rows);
                            checkCells(file, found[0], mostRows[0]);
                            dates.merge(block.dates);
                            rows.add(block.rows);
                            block.bad.stream().limit(1 - firstBad.size()).forEach(firstBad::add);
                        });
            }
            remember(file, indexer.finish(rows.sum()));
        }
        if (found[0].size() == 0) {
            throw firstBad.isEmpty() ? new SourceException(files.get(0).path() + " is empty") : firstBad.get(0);
        }
        return ((ColumnType.Struct) dates.refine(new ColumnType.Struct(found[0]), "", files.get(0))).fields();
    }

    /** Every row of a block has a place for every key of the file. */
    private static void checkCells(DataFile file, Schema schema, int rows) {
        long keys = KeyGrowth.keysIn(new ColumnType.Struct(schema));
        if (keys * rows > MAX_CELLS) {
            throw new SourceException(
                    "%s has %d different keys, of which each row has few; set columns(...) to leave out objects with open-ended keys, or write them as lists"
                            .formatted(file.path(), keys));
        }
    }

    private final class JsonBlock implements TableBlock {
        private final DataFile file;
        private final JsonLines.Lines lines;

        JsonBlock(DataFile file, JsonLines.Lines lines) {
            this.file = file;
            this.lines = lines;
        }

        @Override
        public long bytes() {
            return lines.characters();
        }

        @Override
        public long from() {
            return lines.firstRow();
        }

        @Override
        public int size() {
            return lines.texts().size();
        }

        @Override
        public Rows decode(int[] wanted, Map<Integer, DataException> bad) {
            ColumnType type = new ColumnType.Struct(schema);
            return collate(
                    wanted, bad, collator, row -> hasTimes ? requireNonNull(dates.convert(row, type, options)) : row);
        }

        @Override
        public String text(int row) {
            return lines.texts().get(row);
        }

        /** A bad row is reported when it is read, and says nothing about types. */
        Found scan(Collator inferring) {
            JsonDates found = new JsonDates();
            Map<Integer, DataException> bad = new TreeMap<>();
            Rows rows = collate(IntStream.range(0, size()).toArray(), bad, inferring, row -> {
                found.add(row);
                return row;
            });
            return new Found(rows.schema(), found, size(), bad.values());
        }

        private Rows collate(
                int[] wanted, Map<Integer, DataException> bad, Collator with, UnaryOperator<Object> convert) {
            List<Object> values = new ArrayList<>(wanted.length);
            List<Integer> rows = new ArrayList<>(wanted.length);
            for (int row : wanted) {
                try {
                    values.add(convert.apply(parse(lines.texts().get(row))));
                    rows.add(row);
                } catch (DataException e) {
                    bad.put(row, badRow(row, e));
                }
            }
            while (true) {
                try {
                    return with.collate(values, Origins.range(Split.INDEXED, 0, values.size()));
                } catch (DataException e) {
                    int at = (int) e.origin().orElseThrow(() -> e).offset();
                    values.remove(at);
                    int row = rows.remove(at);
                    bad.put(row, badRow(row, e));
                }
            }
        }

        private DataException badRow(int row, DataException cause) {
            return file.badRow(from() + row, lines.numbers()[row], cause.problem(), cause.getCause());
        }

        private Map<?, ?> parse(String line) {
            if (!line.stripLeading().startsWith("{") || line.strip().equals("{")) {
                throw new DataException(
                        "expected one whole JSON object on each line, got " + Texts.quote(line)
                                + "; a file that is one array, or has comments or line breaks in its objects, is not JSON Lines");
            }
            Map<?, ?> row = (Map<?, ?>) JSON.read(line);
            if (!selected.isEmpty()) {
                row.keySet().retainAll(selected);
            }
            if (!options.missing().isEmpty() || !options.missingByColumn().isEmpty()) {
                row.entrySet().stream()
                        .filter(field -> options.isMarker((String) field.getKey(), String.valueOf(field.getValue())))
                        .forEach(field -> field.setValue(null));
            }
            return row;
        }
    }
}
