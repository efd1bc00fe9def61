package dev.millrace.files.internal.parquet;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.WritersNotes;
import dev.millrace.files.internal.arrow.ArrowNotes;
import dev.millrace.rows.DataException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;

/** What a Parquet file says of itself, without the statistics that make up most of it. */
record ParquetFooter(List<SchemaElement> schema, List<Group> groups, WritersNotes notes) {
    private static final String MAGIC = "PAR1";
    private static final int TAIL = Integer.BYTES + MAGIC.length();
    private static final int MAX_BYTES = 1 << 28;

    /** A row group, with a chunk for each leaf of the schema. */
    record Group(long firstRow, long rows, List<ColumnChunk> chunks) {}

    /** The pages of one leaf in one row group. {@code values} counts nulls and empty lists too. */
    record ColumnChunk(long start, long storedBytes, long values, long uncompressedBytes, CompressionCodec codec) {}

    static ParquetFooter of(DataFile file) throws IOException {
        FileMetaData meta;
        try (PageInput input = new PageInput(file, new SpareBuffers())) {
            long end = file.size() - TAIL;
            byte[] tail = end < MAGIC.length() ? new byte[TAIL] : input.read(end, TAIL);
            String magic = new String(tail, Integer.BYTES, MAGIC.length(), StandardCharsets.ISO_8859_1);
            int length = ByteBuffer.wrap(tail).order(ByteOrder.LITTLE_ENDIAN).getInt();
            if (!magic.equals(MAGIC)) {
                throw new DataException(
                        magic.equals("PARE")
                                ? "it is encrypted"
                                : "it has no footer, so it is cut short or is some other file");
            }
            if (length < 0 || length > Math.min(end, MAX_BYTES)) {
                throw new DataException("its footer claims " + length + " bytes");
            }
            meta = Util.readFileMetaData(new ByteArrayInputStream(input.read(end - length, length), 0, length));
        }
        List<Group> groups = new ArrayList<>();
        long rows = 0;
        for (RowGroup group : meta.getRow_groups()) {
            if (group.getNum_rows() < 0 || (group.getNum_rows() == 0 && hasValues(group))) {
                throw new DataException("a row group claims " + group.getNum_rows() + " rows");
            }
            if (group.getNum_rows() > 0) {
                groups.add(new Group(
                        rows,
                        group.getNum_rows(),
                        group.getColumns().stream().map(ParquetFooter::chunkOf).toList()));
            }
            rows = Math.addExact(rows, group.getNum_rows());
        }
        WritersNotes notes = Stream.ofNullable(meta.getKey_value_metadata())
                .flatMap(List::stream)
                .filter(entry -> entry.getKey().equals("ARROW:schema") && entry.isSetValue())
                .findFirst()
                .map(entry -> ArrowNotes.ofParquet(entry.getValue()))
                .orElse(WritersNotes.NONE);
        return new ParquetFooter(meta.getSchema(), groups, notes);
    }

    private static boolean hasValues(RowGroup group) {
        return group.getColumns().stream().anyMatch(chunk -> chunkOf(chunk).values > 0);
    }

    private static ColumnChunk chunkOf(org.apache.parquet.format.ColumnChunk chunk) {
        ColumnMetaData meta = chunk.getMeta_data();
        if (meta == null || chunk.isSetCrypto_metadata()) {
            throw new DataException("it has encrypted columns");
        }
        if (chunk.isSetFile_path() && !chunk.getFile_path().isEmpty()) {
            throw new DataException("it only lists the rows of other files");
        }
        // Some writers give an offset of 0 for no dictionary.
        long dictionary = meta.getDictionary_page_offset();
        long start =
                dictionary > 0 && dictionary < meta.getData_page_offset() ? dictionary : meta.getData_page_offset();
        return new ColumnChunk(
                start,
                meta.getTotal_compressed_size(),
                meta.getNum_values(),
                meta.getTotal_uncompressed_size(),
                meta.getCodec());
    }

    /** The footer's own count is wrong in the files of some writers. */
    long rows() {
        return groups.stream().mapToLong(Group::rows).sum();
    }
}
