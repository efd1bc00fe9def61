package dev.millrace.streams.internal.chunks;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.collate.JsonTyping;
import dev.millrace.rows.internal.collate.KeyGrowth;
import dev.millrace.rows.internal.collate.Retyping;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.Paths;
import dev.millrace.rows.internal.storage.Selection;
import dev.millrace.rows.internal.storage.StructStorage;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.RandomAccess;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Records that were decoded straight into columns. It is also the list of the maps or Java records that they stand for, each of which is
 * made when it is asked for.
 *
 * <p>The columns are only a shortcut. Collation takes them once a stream's types have settled, and otherwise goes by the objects, so the
 * result does not depend on which records were decoded together.
 */
public final class Parsed<T> extends AbstractList<T> implements RandomAccess {
    private static final int SPARE_KEYS = 32;

    private final List<Part<T>> parts;

    /** For each row, its {@link Selection#place} among the parts. */
    private final long[] places;

    /** Records that were decoded together. */
    private static final class Part<T> {
        final @Nullable Rows columns;
        final IntFunction<T> objects;
        final long bytesInRow;
        volatile @Nullable Conformed latest;

        Part(@Nullable Rows columns, IntFunction<T> objects, long bytesInRow) {
            this.columns = columns;
            this.objects = objects;
            this.bytesInRow = bytesInRow;
        }

        /** Returns null if collating the objects might widen these types, or fail. */
        @Nullable
        StructStorage as(Schema settled, Schema declared) {
            Conformed known = latest;
            if (known == null || !known.schema.equals(settled)) {
                known = new Conformed(settled, convertedTo(settled, declared));
                latest = known;
            }
            return known.columns;
        }

        @Nullable
        StructStorage convertedTo(Schema settled, Schema declared) {
            return columns != null && fits(columns, settled, declared) ? converted(columns, settled) : null;
        }

        private static boolean fits(Rows columns, Schema settled, Schema declared) {
            Schema own = columns.schema();
            // Every key gets a place in every row, and no window has weighed those that the records lack.
            return KeyGrowth.keysIn(new ColumnType.Struct(settled))
                            <= 2 * KeyGrowth.keysIn(new ColumnType.Struct(own)) + SPARE_KEYS
                    && own.size() > 0
                    && own.names().stream()
                            .allMatch(name -> settled.has(name)
                                    && !ColumnType.contains(settled.type(name), ColumnType.OBJECT::equals)
                                    && (declared.has(name)
                                            ? Retyping.keepsMeaning(
                                                    columns.column(name).view().stored(), settled.type(name))
                                            : ColumnType.widen(
                                                            settled.type(name),
                                                            JsonTyping.expected(own.type(name), settled.type(name)))
                                                    .equals(settled.type(name))));
        }

        private static @Nullable StructStorage converted(Rows columns, Schema settled) {
            try {
                return Selection.in(columns.as(settled)).chunk(0);
            } catch (DataException e) {
                return null;
            }
        }
    }

    private record Conformed(Schema schema, @Nullable StructStorage columns) {}

    private Parsed(List<Part<T>> parts, long[] places) {
        this.parts = parts;
        this.places = places;
    }

    /**
     * Makes a list of records.
     *
     * @param columns null if their values are too odd for columns
     * @param bytes what {@code objects} holds
     */
    public static <T> Parsed<T> of(int size, @Nullable StructStorage columns, IntFunction<T> objects, long bytes) {
        long all = bytes + (columns == null ? 0 : columns.bytes(0, size));
        Rows rows = columns == null ? null : columns.rows(Origins.range(Split.INDEXED, 0, size));
        return new Parsed<>(
                List.of(new Part<>(rows, objects, 1 + all / Math.max(1, size))),
                LongStream.range(0, size).toArray());
    }

    static <T> Parsed<T> concat(List<Parsed<T>> pieces) {
        List<Part<T>> parts = new ArrayList<>();
        long[] places = new long[pieces.stream().mapToInt(Parsed::size).sum()];
        int at = 0;
        for (Parsed<T> piece : pieces) {
            for (long place : piece.places) {
                places[at++] = place + Selection.place(parts.size(), 0);
            }
            parts.addAll(piece.parts);
        }
        return new Parsed<>(parts, places);
    }

    @Override
    public int size() {
        return places.length;
    }

    @Override
    public T get(int row) {
        return partOf(row).objects.apply((int) places[row]);
    }

    @Override
    public Parsed<T> subList(int from, int to) {
        Objects.checkFromToIndex(from, to, size());
        return new Parsed<>(parts, Arrays.copyOfRange(places, from, to));
    }

    public Parsed<T> select(int[] rows) {
        return new Parsed<>(parts, (long[]) Elements.pick(places, rows));
    }

    long bytes(int row) {
        return partOf(row).bytesInRow;
    }

    /** Whether some record that was decoded with these had a column or field, or nothing if that takes looking at their objects. */
    public Optional<Boolean> have(String path) {
        boolean any = false;
        for (Part<T> part : parts) {
            if (part.columns == null) {
                return Optional.empty();
            }
            any |= Paths.leadsSomewhere(part.columns.schema(), path);
        }
        return Optional.of(any);
    }

    /** Returns the columns in types that hold them all, whatever collation will choose, or null if there are none. */
    public @Nullable Rows columns(Origins origins) {
        return as(
                parts.stream()
                        .map(part -> part.columns == null ? Schema.empty() : part.columns.schema())
                        .reduce(Schema.empty(), Schema::widen),
                Schema.empty(),
                origins,
                false);
    }

    /** Returns what collating the objects would give after batches with these types, or null if it takes that to know. */
    public @Nullable Rows as(Schema settled, Schema declared, Origins origins) {
        return as(settled, declared, origins, true);
    }

    private @Nullable Rows as(Schema settled, Schema declared, Origins origins, boolean remember) {
        StructStorage[] chunks = new StructStorage[parts.size()];
        for (int i = 0; i < chunks.length; i++) {
            StructStorage chunk =
                    remember ? parts.get(i).as(settled, declared) : parts.get(i).convertedTo(settled, declared);
            if (chunk == null) {
                return null;
            }
            chunks[i] = chunk;
        }
        return new Rows(settled, Selection.of(chunks, places), origins);
    }

    /** Whether {@link #as} is known to give rows, and quickly. */
    public boolean isReadyAs(Schema settled) {
        for (Part<T> part : parts) {
            Conformed known = part.latest;
            if (known == null || known.columns == null || !known.schema.equals(settled)) {
                return false;
            }
        }
        return true;
    }

    private Part<T> partOf(int row) {
        return parts.get(Selection.chunkAt(places[row]));
    }
}
