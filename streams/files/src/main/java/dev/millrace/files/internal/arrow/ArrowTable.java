package dev.millrace.files.internal.arrow;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.AnnotatedTable;
import dev.millrace.files.internal.BinaryInput;
import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.RowsBlock;
import dev.millrace.files.internal.WritersNotes;
import dev.millrace.internal.Shown;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.spi.Block;
import dev.millrace.spi.InputFile;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import java.io.IOException;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Arrow files, joined by column name. Reading can start at any row, and in a compressed file cheaply at each batch. */
public final class ArrowTable implements AnnotatedTable.Stored {
    private static final long BLOCK_BYTES = 1 << 20;
    private static final int BLOCK_ROWS = 16_384;

    private final Map<InputFile, ArrowFile> files = new HashMap<>();
    private final Schema own;
    private final Schema schema;
    private final WritersNotes notes;

    public ArrowTable(List<DataFile> found, FileOptions options) {
        Schema all = Schema.empty();
        WritersNotes noted = WritersNotes.NONE;
        for (DataFile file : found) {
            try {
                ArrowFile inspected = ArrowFile.of(file);
                files.put(file, inspected);
                inspected.fields().stream()
                        .filter(field -> options.reads(field.name())
                                && ColumnType.contains(field.type(), ColumnType.OBJECT::equals))
                        .findFirst()
                        .ifPresent(field -> {
                            throw new DataException(
                                    "column " + Shown.quoted(field.name())
                                            + " holds unions, intervals, runs or list views; write it as a plain type, or leave it out with columns(...)");
                        });
                all = all.widen(ArrowField.schemaOf(inspected.fields()));
                noted = noted.and(ArrowNotes.of(inspected.fields()), file, options);
            } catch (IOException | RuntimeException e) {
                throw file.isNo("Arrow", e);
            }
        }
        own = all;
        notes = noted;
        schema = options.apply(all, found.get(0));
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public Schema own() {
        return own;
    }

    @Override
    public WritersNotes notes() {
        return notes;
    }

    @Override
    public SplitInfo describe(InputFile input, SplitInfo known) {
        ArrowFile file = requireNonNull(files.get(input));
        SplitInfo counted = known.withRows(file.rows());
        return file.batches().stream().allMatch(batch -> batch.heldBytes() == 0)
                ? counted.seekable()
                : counted.seekableAt(file.batches().stream()
                        .skip(1)
                        .map(ArrowFile.Batch::firstRow)
                        .toList());
    }

    @Override
    public long bytesToOpen() {
        return files.values().stream()
                .flatMap(file -> file.batches().stream())
                .mapToLong(ArrowFile.Batch::heldBytes)
                .max()
                .orElse(0);
    }

    @Override
    public SplitReader<Row> open(InputFile file, long from, long to) throws IOException {
        return open(file, from, to, schema);
    }

    @Override
    public SplitReader<Row> open(InputFile file, long from, long to, Schema wanted) throws IOException {
        return new Reader(requireNonNull(files.get(file)), wanted, from, to);
    }

    private static final class Reader implements SplitReader<Row> {
        private final ArrowFile file;
        private final Schema wanted;
        private final BinaryInput in;
        private final Iterator<ArrowFile.Batch> batches;
        private final long end;
        private long row;
        private @Nullable Open open;

        private record Open(ArrowFile.Batch batch, ArrowColumns columns, List<ArrowPlace> places) {}

        Reader(ArrowFile file, Schema wanted, long from, long to) throws IOException {
            this.file = file;
            this.wanted = wanted;
            batches = file.batches().stream()
                    .filter(batch -> batch.firstRow() + batch.rows() > from)
                    .iterator();
            row = from;
            end = Math.min(to, file.rows());
            in = new BinaryInput(file.file());
        }

        @Override
        public @Nullable Block<Row> next() {
            try {
                return row >= end
                        ? null
                        : read(open != null && row < open.batch.firstRow() + open.batch.rows() ? open : openNext());
            } catch (IOException | RuntimeException e) {
                throw file.file().isNo("Arrow", e);
            }
        }

        private Open openNext() throws IOException {
            ArrowFile.Batch batch = batches.next();
            ArrowBody body = new ArrowBody(in, batch.position());
            List<ArrowPlace> places = file.fields().stream()
                    .map(new ArrowPlace.Counter(body.batch)::next)
                    .toList();
            open = new Open(
                    batch,
                    new ArrowColumns(file, in, body, batch.dictionaries()),
                    places.stream()
                            .filter(place -> wanted.has(place.field().name()))
                            .sorted(Comparator.comparingInt(
                                    place -> wanted.positionOf(place.field().name())))
                            .toList());
            return open;
        }

        private Block<Row> read(Open from) throws IOException {
            ArrowFile.Batch batch = from.batch;
            long most = Math.max(1, Math.min(BLOCK_ROWS, BLOCK_BYTES / (1 + batch.bytes() / batch.rows())));
            int size = (int) Math.min(most, Math.min(end, batch.firstRow() + batch.rows()) - row);
            Map<String, Storage> columns = new LinkedHashMap<>();
            for (ArrowPlace place : from.places) {
                String name = place.field().name();
                columns.put(
                        name, from.columns.read(place, row - batch.firstRow(), size, wanted.type(name), new BitSet(0)));
            }

            row += size;
            return RowsBlock.of(file.file(), row - size, StructStorage.of(columns, size, new BitSet(0)), wanted);
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }
}
