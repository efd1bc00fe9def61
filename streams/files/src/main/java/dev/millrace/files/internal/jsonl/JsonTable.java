package dev.millrace.files.internal.jsonl;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.text.IndexedTable;
import dev.millrace.files.internal.text.Indexer;
import dev.millrace.files.internal.text.RowCutter;
import dev.millrace.files.internal.text.TextBlock;
import dev.millrace.files.internal.text.TextIndex;
import dev.millrace.files.internal.text.TextRows;
import dev.millrace.internal.Shown;
import dev.millrace.rows.Collation;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.rows.internal.collate.KeyGrowth;
import dev.millrace.rows.internal.collate.Retyping;
import dev.millrace.rows.internal.storage.Paths;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** JSON Lines files, and those that are one array. Their values are collated by the same rules as Java maps, and strings that are all dates become times. */
public final class JsonTable extends IndexedTable {
    /** The most places for values in {@link #MEASURED_BYTES} of a file. */
    private static final long MAX_CELLS = 1 << 23;

    private static final int MEASURED_BYTES = 1 << 17;

    /** For each byte, if it has to be made into maps. */
    private static final int BYTES_WHILE_PARSING = 16;

    private final FileOptions options;
    private final JsonTexts dates = new JsonTexts();
    private final Map<DataFile, Boolean> arrays = new ConcurrentHashMap<>();
    private final Schema schema;

    /** Of a block, each of which has a place for every key. */
    private long mostRows = Long.MAX_VALUE;

    /** What a scan learns from some lines. {@code rows} is how many of them {@link #MEASURED_BYTES} hold. */
    private record Found(Schema schema, JsonTexts dates, int rows, Collection<DataException> bad) {}

    public JsonTable(List<DataFile> files, FileOptions options) {
        super(options.encoding());
        this.options = options;
        boolean declared =
                !options.columns().isEmpty() && options.columns().stream().allMatch(options.types()::has);
        Schema found = declared ? options.types() : scan(files);
        schema = options.apply(found, files.get(0));
        dates.cover(new ColumnType.Struct(schema));
        mostRows = 1 + MAX_CELLS / Math.max(1, KeyGrowth.keysIn(new ColumnType.Struct(schema)));
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    protected RowCutter cutter(DataFile file, TextIndex.Start first, long endRow, @Nullable Indexer indexer) {
        return arrays.computeIfAbsent(file, unused -> JsonArray.isOne(file, options.encoding()))
                ? new JsonArray(file, options.encoding(), first, endRow, indexer, mostRows)
                : new JsonLines(file, options.encoding(), first, endRow, indexer, mostRows);
    }

    @Override
    protected TextBlock.Decoder decoder(DataFile file, Schema wanted) {
        ColumnType type = new ColumnType.Struct(wanted);
        Collator collator = new Collator(Collation.INFERRED.withSchema(wanted));
        return (lines, rows, bad) -> {
            JsonRows decoded = new JsonRows(lines, rows, wanted::has, options, bad);
            StructStorage columns = decoded.columns();
            try {
                if (columns != null && Retyping.keepsMeaning(columns, type)) {
                    return ((StructStorage) dates.convert(columns, type, options))
                            .rows(Origins.range(Split.INDEXED, 0, columns.size()))
                            .as(wanted);
                }
            } catch (DataException e) {
                // The maps show which rows are bad.
            }
            return decoded.collate(collator, row -> requireNonNull(dates.convertValue(row, type, options)));
        };
    }

    private Schema scan(List<DataFile> files) {
        Map<String, ColumnType> asObjects = options.types().toMap();
        asObjects.replaceAll((name, type) -> ColumnType.OBJECT);
        Collator inferring = new Collator(new Collation(Schema.of(asObjects), false, true));
        Schema[] found = {Schema.of(asObjects)};
        int[] densest = {0};
        List<DataException> firstBad = new ArrayList<>();
        for (DataFile file : files) {
            scan(file, lines -> new Weighed<>(scan(lines, inferring), BYTES_WHILE_PARSING * lines.bytes()), block -> {
                found[0] = found[0].widen(block.schema);
                densest[0] = Math.max(densest[0], block.rows);
                checkCells(file, found[0], densest[0]);
                dates.merge(block.dates);
                block.bad.stream().limit(1 - firstBad.size()).forEach(firstBad::add);
            });
        }
        if ((found[0].size() == 0 && (options.columns().isEmpty() || !firstBad.isEmpty())) || densest[0] == 0) {
            throw firstBad.isEmpty() ? new SourceException(files.get(0).path() + " is empty") : firstBad.get(0);
        }

        Map<String, ColumnType> types = new TreeMap<>(found[0].toMap());
        types.replaceAll((name, type) -> options.types().has(name)
                ? type
                : dates.field(name)
                        .refine(
                                type,
                                name,
                                options,
                                (path, doubt, ofType) -> doubts.add(files.get(0).path(), name, path, doubt, ofType)));
        doubts.refuseTypes();
        return Schema.of(types);
    }

    /** A bad row is reported when it is read, and says nothing about types. */
    private Found scan(TextRows lines, Collator inferring) {
        Map<Integer, DataException> bad = new TreeMap<>();
        Set<String> chosen = options.columns().stream()
                .flatMap(path -> Stream.concat(Stream.of(path), Paths.above(path)))
                .collect(Collectors.toSet());
        // Of a declared column, only the order of day and month is left to find out.
        Predicate<String> keys = key -> (chosen.isEmpty() || chosen.contains(key))
                && (!options.types().has(key)
                        || ColumnType.contains(options.types().type(key), ColumnType.Timestamp.class::isInstance));
        JsonRows decoded = new JsonRows(lines, IntStream.range(0, lines.size()).toArray(), keys, options, bad);
        if (!bad.isEmpty()) {
            decoded = new JsonRows(lines, decoded.goodRows(), keys, options, bad);
        }
        int measured = 1
                + (int) Math.min(
                        lines.size() - 1,
                        (long) lines.size() * MEASURED_BYTES / (lines.end(lines.size() - 1) - lines.start(0)));
        JsonTexts found = new JsonTexts();
        StructStorage columns = decoded.columns();
        if (columns != null) {
            found.add(columns);
            return new Found(columns.schema, found, measured, bad.values());
        }
        Rows rows = decoded.collate(inferring, row -> {
            found.addValue(row);
            return row;
        });
        return new Found(rows.schema(), found, measured, bad.values());
    }

    /** Every row of a block has a place for every key of the file. */
    private static void checkCells(DataFile file, Schema schema, int rows) {
        long keys = KeyGrowth.keysIn(new ColumnType.Struct(schema));
        if (keys * rows > MAX_CELLS) {
            throw new SourceException(
                    "%s has %d different keys, of which each row has few; set columnType(...) to read an object with open-ended keys as a map, or columns(...) to leave it out. The one with the most is %s"
                            .formatted(
                                    file.path(),
                                    keys,
                                    Shown.quoted(Collections.max(
                                            schema.names(),
                                            Comparator.comparingLong(name -> KeyGrowth.keysIn(schema.type(name)))))));
        }
    }
}
