package dev.millrace.streams.internal.windows;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Column;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * The readings of all keys, with a {@link Shelf} for each column. Each key's are neighbours, so a window is a stretch. A key that runs out of room
 * moves to the end, and when that is full, all move to new shelves.
 */
final class Shelves {
    private final Schema columns;
    private final int span;
    private Map<String, Shelf> shelves;
    /** The first place belongs to no key: rows that are not kept are written there. */
    private int places = 1;

    private int used = 1;
    private final Set<String> withMissing = new HashSet<>();

    /** {@code span} is the most readings that a key holds. */
    Shelves(Schema columns, int span) {
        this.columns = columns;
        this.span = span;
        shelves = allocate(columns, places);
    }

    private static Map<String, Shelf> allocate(Schema columns, int places) {
        Map<String, Shelf> shelves = new LinkedHashMap<>();
        columns.toMap().forEach((name, type) -> shelves.put(name, Shelf.of(type, places)));
        return shelves;
    }

    /** Makes room for the {@link Series#incoming} readings of some keys, and sets that back to 0. */
    void makeRoom(List<Series> growing, Collection<Series> all) {
        long needed = 0;
        for (Series series : growing) {
            needed += series.limit - series.end < series.incoming ? roomFor(series) : 0;
        }
        Shelf[] from = shelves.values().toArray(Shelf[]::new);
        boolean movesAll = needed > places - used;
        if (movesAll) {
            long live = all.stream().mapToLong(this::roomFor).sum();
            places = Elements.grown(0, 1 + live + live / 2 + needed);
            used = 1;
            shelves = allocate(columns, places);
        }
        Shelf[] to = shelves.values().toArray(Shelf[]::new);
        for (Series series : movesAll ? all : growing) {
            if (movesAll || series.limit - series.end < series.incoming) {
                for (int column = 0; column < from.length; column++) {
                    from[column].copy(series.start, to[column], used, series.held());
                }
                series.limit = used + roomFor(series);
                series.end = used + series.held();
                series.start = used;
                used = series.limit;
            }
            series.incoming = 0;
        }
    }

    /** With as much again as it holds, a key moves about once for each window's worth of readings. */
    private int roomFor(Series series) {
        int readings = series.held() + series.incoming;
        return readings + Math.min(readings, span);
    }

    void store(Rows rows, int[] at) {
        shelves.forEach((name, shelf) -> {
            Column column = rows.column(name);
            shelf.store(column, at);
            if (column.missingCount() > 0) {
                withMissing.add(name);
            }
        });
    }

    Storage windows(String column, int[] starts, int length) {
        return requireNonNull(shelves.get(column)).windows(starts, length, withMissing.contains(column));
    }

    /** Returns what makes a table of these stretches, one after another. It can be called at any later time, and on any thread. */
    Supplier<StructStorage> readings(int[] starts, int[] counts) {
        Map<String, Shelf> now = shelves;
        return () -> {
            int total = Arrays.stream(counts).sum();
            Map<String, Storage> table = new LinkedHashMap<>();
            now.forEach((name, shelf) -> {
                Shelf joined = Shelf.of(shelf.type(), total);
                for (int i = 0, at = 0; i < starts.length; at += counts[i++]) {
                    shelf.copy(starts[i], joined, at, counts[i]);
                }
                table.put(name, joined.column(total));
            });
            return StructStorage.of(table, total, new BitSet(0));
        };
    }
}
