package dev.millrace.streams.internal.windows;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.Shown;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.codec.TableBytes;
import dev.millrace.rows.internal.storage.CodedStorage;
import dev.millrace.rows.internal.storage.ColumnView;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.streams.WindowOptions;
import dev.millrace.streams.internal.ledger.StepState;
import dev.millrace.streams.internal.steps.ColumnStep;
import dev.millrace.streams.internal.steps.SplitStep;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Slides windows over each key's readings. It goes through a chunk once to find where each reading belongs and which complete a window, and then
 * moves the values a column at a time. A window points into the {@link Shelves}, and is copied only when its batch is.
 */
final class Windower extends ColumnStep {
    /** About what a key takes in saved state, beside its readings. */
    private static final int KEY_BYTES = 48;

    private static final int FEWEST_BETWEEN_SWEEPS = 65_536;

    /** Going through all keys, to sweep or to save them, waits for so many records for each. */
    private static final long RECORDS_FOR_KEY = 4;

    private static final String RECORDS = "records";

    private final WindowShape shape;
    private final int span;
    private final WindowOptions.@Nullable Gap gap;
    private final @Nullable KeyOwners owners;
    private final SeriesIndex index = new SeriesIndex();
    private Shelves shelves;
    private long records;
    private long nextSweep;

    private boolean hasUnclaimedKeys;

    /** The step of the files before this split. A key is taken over from it when it first comes here. */
    private @Nullable Windower history;

    Windower(WindowShape shape, @Nullable KeyOwners owners) {
        this.shape = shape;
        this.owners = owners;
        span = shape.span();
        gap = shape.options().gap();
        shelves = new Shelves(Schema.empty(), span);
    }

    /** Whole numbers have no NaN. */
    @Override
    protected ColumnType keptAs(String name, ColumnType type, boolean hasMissing) {
        boolean lacksEarlier = (history != null || !index.all().isEmpty())
                && (!schema.has(name) || schema.type(name).equals(ColumnType.NULL));
        boolean isRequired = name.equals(shape.key()) || (gap != null && name.equals(gap.column()));
        return (hasMissing || lacksEarlier)
                        && !isRequired
                        && Shelf.holdsNumbers(type)
                        && type instanceof ColumnType.Dense dense
                        && !dense.element().isFloating()
                ? ColumnType.dense(ElementType.FLOAT64, dense.dimensions())
                : type;
    }

    @Override
    protected List<Row> take(Rows rows, Outcomes outcomes) {
        @Nullable Series[] series = seriesOf(rows);
        Times times = gap != null && schema.has(gap.column()) && Times.canHold(schema.type(gap.column()))
                ? new Times(gap, (DenseStorage) rows.column(gap.column()).view().stored())
                : null;
        makeRoom(series);
        int[] places = new int[series.length];
        int[] starts = new int[series.length];
        int[] completing = new int[series.length];
        int windows = 0;
        for (int row = 0; row < series.length; row++) {
            Series own = series[row];
            String problem = own == null ? lacking(shape.key()) : prepare(own, times, row);
            if (own == null || problem != null) {
                if (!outcomes.failed(row, new DataException(rows.origins().get(row), requireNonNull(problem), null))) {
                    break;
                }
            } else if (own.skip > 0) {
                own.skip--;
            } else {
                places[row] = own.end++;
                if (own.held() == span) {
                    starts[windows] = own.start;
                    completing[windows++] = row;
                    own.start += Math.min(shape.stride(), span);
                    own.skip = Math.max(0, shape.stride() - span);
                    outcomes.gave(row, 1);
                }
            }
        }
        shelves.store(rows, places);
        if (records >= nextSweep) {
            sweep(rows);
        }
        return windows == 0
                ? List.of()
                : windowsOf(rows, Arrays.copyOf(starts, windows), Arrays.copyOf(completing, windows));
    }

    /** Counts a reading, and empties its series if it does not follow on from the last. Returns what is wrong with it, if anything is. */
    private @Nullable String prepare(Series series, @Nullable Times times, int row) {
        boolean follows = !isIdle(series);
        if (gap != null) {
            if (times == null || times.isMissing(row)) {
                return lacking(gap.column());
            }
            Times.Step step = follows ? times.step(series.lastTime, times.at(row)) : Times.Step.GAP;
            if (step == Times.Step.BACK) {
                return "its \"%s\" is earlier than that of its key's last reading; sort the rows, and name files so that they sort, by time"
                        .formatted(gap.column());
            }
            follows = step == Times.Step.CLOSE;
            series.lastTime = times.at(row);
        }
        if (!follows) {
            series.start = series.end;
            series.skip = 0;
        }
        series.lastRecord = ++records;
        return null;
    }

    private boolean isIdle(Series series) {
        return series.lastRecord == Series.NONE
                || records - series.lastRecord >= shape.options().idleRecords();
    }

    private String lacking(String column) {
        boolean isKey = column.equals(shape.key());
        ColumnType type = schema.has(column) ? schema.type(column) : ColumnType.NULL;
        return type.equals(ColumnType.NULL) || (isKey ? SeriesIndex.canHold(type) : Times.canHold(type))
                ? "it has no value for \"%s\", which windows need".formatted(column)
                        + (schema.has(column) ? "" : "; the columns are " + schema.names())
                : "\"%s\" must hold %s for windows, and holds %s"
                        .formatted(column, isKey ? "text or whole numbers" : "times or numbers", type);
    }

    /** Returns null for a row with no key.  */
    private @Nullable Series[] seriesOf(Rows rows) {

        @Nullable Series[] series = new Series[rows.size()];
        if (!schema.has(shape.key()) || !SeriesIndex.canHold(schema.type(shape.key()))) {
            return series;
        }
        Column column = rows.column(shape.key());
        ColumnView keys = column.view();
        Split split = rows.origins().split(0);
        if (hasUnclaimedKeys && owners != null) {
            index.all().forEach(restored -> owners.claim(restored.key, split));
            hasUnclaimedKeys = false;
        }
        Set<Series> inherited = new LinkedHashSet<>();
        for (int row = 0; row < series.length; row++) {
            Storage source = keys.source(row);
            Series own = source.isMissing(keys.row(row)) ? null : index.of(source, keys.row(row));
            series[row] = own;
            if (own != null && own.lastRecord == Series.NONE) {
                claim(own, split, column, row);
                Series earlier = history == null ? null : history.index.find(own.key);
                if (history != null && earlier != null && !history.isIdle(earlier)) {
                    inherited.add(earlier);
                }
            }
        }
        if (history != null && !inherited.isEmpty()) {
            takeOver(history.heldKeys(inherited).get(), 0);
        }
        return series;
    }

    private void claim(Series series, Split split, Column keys, int row) {
        Split other = owners == null ? null : owners.claim(series.key, split);
        if (other != null) {
            throw new DataException(
                    "The %s %s is in both %s and %s, so its readings have no order. Write each key to one partition, by making it the record's key; windows go on only from files to what follows them. If they are separate series, set keepingSplitsApart()"
                            .formatted(shape.key(), Shown.value(String.valueOf(keys.get(row))), other, split));
        }
    }

    private void makeRoom(@Nullable Series[] ofRows) {
        List<Series> growing = new ArrayList<>();
        for (Series series : ofRows) {
            if (series != null && series.incoming++ == 0) {
                growing.add(series);
            }
        }
        shelves.makeRoom(growing, index.all());
    }

    private Rows windowsOf(Rows rows, int[] starts, int[] completing) {
        Map<String, Storage> columns = new LinkedHashMap<>();
        for (String name : schema.names()) {
            columns.put(
                    name,
                    name.equals(shape.key())
                            ? keysOf(rows, completing)
                            : shelves.windows(name, starts, shape.length()));
        }
        WindowOptions.Horizon horizon = shape.options().horizon();
        if (horizon != null) {
            String label = horizon.column() + "_label";
            if (!schema.has(horizon.column()) || schema.has(label)) {
                throw new DataException("A horizon makes \"%s\" of \"%s\", and the columns are %s"
                        .formatted(label, horizon.column(), schema.names()));
            }
            int[] after =
                    Arrays.stream(starts).map(start -> start + shape.length()).toArray();
            columns.put(label, shelves.windows(horizon.column(), after, horizon.readings()));
        }
        return StructStorage.of(columns, starts.length, new BitSet(0)).rows();
    }

    private Storage keysOf(Rows rows, int[] picks) {
        ColumnView keys = rows.column(shape.key()).view();
        if (keys.selection().isRange() && keys.source(0) instanceof CodedStorage coded) {
            int[] codes = new int[picks.length];
            Arrays.setAll(codes, i -> coded.codes()[keys.row(picks[i])]);
            return new CodedStorage(coded.dictionary(), codes, false);
        }
        return rows.select(picks).column(shape.key()).view().stored();
    }

    /** Frees the keys that are idle. They count as forgotten from the record at which they became so, however late this comes. */
    private void sweep(Rows latest) {
        forgetIdleKeys();
        long bytesInReading = schema.names().stream()
                .filter(name -> !name.equals(shape.key()))
                .map(name -> latest.column(name).view())
                .mapToLong(view -> IntStream.range(0, latest.size())
                                .mapToLong(row -> view.source(row).bytes(view.row(row)))
                                .sum()
                        / latest.size())
                .sum();
        long bytes = index.all().stream()
                .mapToLong(series -> KEY_BYTES + series.held() * bytesInReading)
                .sum();
        // The latest rows may be unlike the rest, so what is held is weighed before a run is ended for it.
        if (bytes > MAX_STATE_BYTES && heldBytes() > MAX_STATE_BYTES) {
            throw new DataException(
                    "The readings of %d keys take over %d MiB, which is the limit for a split; set forgettingKeysAfter, or use fewer columns or more partitions"
                            .formatted(index.all().size(), MAX_STATE_BYTES >> 20));
        }
        nextSweep = records
                + Math.max(FEWEST_BETWEEN_SWEEPS, RECORDS_FOR_KEY * index.all().size());
    }

    private long heldBytes() {
        Rows readings = heldKeys(known()).get().readings().rows();
        return readings.bytes(0, readings.size())
                + (long) KEY_BYTES * index.all().size();
    }

    private void forgetIdleKeys() {
        index.forget(series -> {
            if (isIdle(series) && owners != null) {
                owners.release(series.key);
            }
            return isIdle(series);
        });
    }

    @Override
    protected void widenTo(Schema wider) {
        HeldKeys held = heldKeys(known()).get();
        Map<String, ColumnType> readings = wider.toMap();
        readings.remove(shape.key());
        shelves = new Shelves(Schema.of(readings), span);
        index.all().forEach(series -> series.start = series.end = series.limit = 0);
        schema = wider;
        takeOver(held, records);
    }

    /** Adds keys to this step's own, converted to its types. Their idle records end at {@code asOf}. */
    private void takeOver(HeldKeys held, long asOf) {
        StructStorage keys = held.keys();
        int[] counts = (int[]) keys.numbers(HeldKeys.HELD);
        int[] skip = (int[]) keys.numbers(HeldKeys.SKIP);
        long[] idle = (long[]) keys.numbers(HeldKeys.IDLE);
        Times times = gap == null || !keys.schema.has(HeldKeys.TIME)
                ? null
                : new Times(gap, (DenseStorage) keys.rows()
                        .column(HeldKeys.TIME)
                        .as(schema.type(gap.column()))
                        .view()
                        .stored());
        List<Series> taken = new ArrayList<>();
        for (int i = 0; i < counts.length; i++) {
            Series series = index.of(keys.fields[keys.schema.positionOf(HeldKeys.KEY)], i);
            series.incoming = counts[i];
            series.skip = skip[i];
            series.lastRecord = asOf - idle[i];
            series.lastTime = times == null ? 0 : times.at(i);
            taken.add(series);
        }
        shelves.makeRoom(taken, index.all());
        int[] places = new int[held.readings().size()];
        for (int i = 0, row = 0; i < counts.length; i++) {
            for (int left = counts[i]; left > 0; left--) {
                places[row++] = taken.get(i).end++;
            }
        }
        shelves.store(held.readings().rows().as(schema), places);
    }

    /** Returns the keys that have had a reading, and are not idle. */
    private List<Series> known() {
        return index.all().stream().filter(series -> !isIdle(series)).toList();
    }

    private Supplier<HeldKeys> heldKeys(Collection<Series> some) {
        ColumnType timeType = gap != null && schema.has(gap.column()) && Times.canHold(schema.type(gap.column()))
                ? schema.type(gap.column())
                : null;
        return HeldKeys.later(some, records, shelves, schema, timeType);
    }

    @Override
    public Snapshot save() {
        List<Series> known = known();
        Supplier<HeldKeys> held = heldKeys(known);
        Rows counts = Rows.of(Map.of(RECORDS, new long[] {records}));
        return new Snapshot(
                new StepState(() -> {
                    HeldKeys all = held.get();
                    return TableBytes.write(
                            List.of(all.keys(), all.readings(), all.columns(), StructStorage.of(counts)));
                }),
                known.isEmpty(),
                RECORDS_FOR_KEY * known.size());
    }

    @Override
    public void restore(byte[] state) {
        List<StructStorage> tables = TableBytes.read(state);
        HeldKeys held = new HeldKeys(tables.get(0), tables.get(1), tables.get(2));
        records = ((long[]) tables.get(3).numbers(RECORDS))[0];
        widenTo(held.columns().schema);
        takeOver(held, records);
        hasUnclaimedKeys = true;
    }

    @Override
    public void inherit(SplitStep<Row, Row> ended, boolean restored) {
        history = (Windower) ended;
        if (!restored) {
            widenTo(history.schema);
        }
    }
}
