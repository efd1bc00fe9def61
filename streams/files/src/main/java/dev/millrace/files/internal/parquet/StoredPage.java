package dev.millrace.files.internal.parquet;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.jspecify.annotations.Nullable;

/** A page's header, and its contents once a reader has needed them. Thread-safe. */
@SuppressWarnings("ByteBufferBackingArray") // Each wraps a whole array.
final class StoredPage {
    /** The most bytes in a page, and the most entries. */
    private static final int MAX_SIZE = 1 << 30;

    private final PageHeader header;
    final long start;
    private @Nullable Contents contents;
    private int readers;
    private @Nullable Dictionary dictionary;

    /** A data page, decompressed. Each reader duplicates {@code values}. */
    record Contents(Levels levels, Encoding encoding, ByteBuffer values) {}

    StoredPage(PageHeader header, long start) {
        this.header = header;
        this.start = start;
    }

    PageType type() {
        return header.getType();
    }

    long end() {
        return start + checked(header.getCompressed_page_size());
    }

    int entries() {
        return checked(
                type() == PageType.DATA_PAGE_V2
                        ? header.getData_page_header_v2().getNum_values()
                        : header.getData_page_header().getNum_values());
    }

    synchronized Dictionary dictionary(PageInput input, Node.Leaf leaf, ParquetFooter.ColumnChunk chunk)
            throws IOException {
        if (dictionary == null) {
            ByteBuffer data = body(input, chunk, 0);
            dictionary = Dictionary.of(new Plain(leaf, data)
                    .next(checked(header.getDictionary_page_header().getNum_values())));
            input.buffers.give(data.array());
        }
        return dictionary;
    }

    synchronized Contents contents(PageInput input, Node.Leaf leaf, ParquetFooter.ColumnChunk chunk)
            throws IOException {
        if (contents == null) {
            contents =
                    type() == PageType.DATA_PAGE_V2 ? ofVersion2(input, leaf, chunk) : ofVersion1(input, leaf, chunk);
        }
        readers++;
        return contents;
    }

    /** Says that a reader has taken the last of the {@link #contents}. One that stops earlier leaves them for the next. */
    synchronized void release(PageInput input) {
        if (--readers == 0) {
            input.buffers.give(requireNonNull(contents).values.array());
            contents = null;
        }
    }

    private Contents ofVersion1(PageInput input, Node.Leaf leaf, ParquetFooter.ColumnChunk chunk) throws IOException {
        DataPageHeader own = header.getData_page_header();
        ByteBuffer data = body(input, chunk, 0);
        Levels repetitions = levels(data, leaf, own.getRepetition_level_encoding(), ValuesType.REPETITION_LEVEL);
        Levels definitions = levels(data, leaf, own.getDefinition_level_encoding(), ValuesType.DEFINITION_LEVEL);
        return new Contents(Levels.zip(repetitions, definitions), own.getEncoding(), data);
    }

    private Contents ofVersion2(PageInput input, Node.Leaf leaf, ParquetFooter.ColumnChunk chunk) throws IOException {
        DataPageHeaderV2 own = header.getData_page_header_v2();
        int repetitionBytes = checked(own.getRepetition_levels_byte_length());
        int definitionBytes = checked(own.getDefinition_levels_byte_length());
        ByteBuffer data = body(
                input,
                chunk,
                own.isIs_compressed() ? repetitionBytes + definitionBytes : header.getCompressed_page_size());
        Levels repetitions = levels(data, repetitionBytes, leaf.maxRepetition());
        Levels definitions = levels(data, definitionBytes, leaf.present());
        return new Contents(Levels.zip(repetitions, definitions), own.getEncoding(), data);
    }

    /** The first {@code raw} bytes are not compressed. */
    private ByteBuffer body(PageInput input, ParquetFooter.ColumnChunk chunk, int raw) throws IOException {
        int length = header.getCompressed_page_size();
        boolean compressed = chunk.codec() != CompressionCodec.UNCOMPRESSED && raw != length;
        byte[] body = input.read(start, length);
        if (header.isSetCrc()) {
            CRC32 checksum = new CRC32();
            checksum.update(body, 0, length);
            if ((int) checksum.getValue() != header.getCrc()) {
                throw new DataException("a page is damaged: it does not fit its checksum");
            }
        }
        if (compressed) {
            int size = checked(header.getUncompressed_page_size());
            if (raw < 0 || raw > Math.min(length, size) || size > chunk.uncompressedBytes()) {
                throw new DataException("a page is damaged: its sizes disagree");
            }
            byte[] stored = body;
            body = input.buffers.take(size + Runs.PADDING);
            System.arraycopy(stored, 0, body, 0, raw);
            Codecs.decompress(chunk.codec(), stored, raw, length - raw, body, raw, size - raw);
            input.buffers.give(stored);
            length = size;
        }
        return ByteBuffer.wrap(body, 0, length).order(ByteOrder.LITTLE_ENDIAN);
    }

    private Levels levels(ByteBuffer data, Node.Leaf leaf, Encoding encoding, ValuesType kind) throws IOException {
        int highest = kind == ValuesType.REPETITION_LEVEL ? leaf.maxRepetition() : leaf.present();
        if (highest == 0 || encoding == Encoding.RLE) {
            return levels(data, highest == 0 ? 0 : checked(data.getInt()), highest);
        }
        ValuesReader reader = Values.readerOf(encoding, leaf, kind);
        ByteBufferInputStream in = ByteBufferInputStream.wrap(data.slice());
        reader.initFromPage(entries(), in);
        data.position(data.position() + (int) in.position());
        Levels levels = new Levels();
        for (int i = entries(); i > 0; i--) {
            levels.add(0, reader.readInteger(), 1);
        }
        return levels;
    }

    private Levels levels(ByteBuffer data, int length, int highest) {
        int end = data.position() + length;
        Levels levels = highest == 0
                ? new Levels()
                : Runs.of(data, end, Integer.SIZE - Integer.numberOfLeadingZeros(highest))
                        .levels(entries());
        if (highest == 0) {
            levels.add(0, 0, entries());
        }
        data.position(end);
        return levels;
    }

    private static int checked(int size) {
        if (size < 0 || size > MAX_SIZE) {
            throw new DataException("a page is damaged, or larger than the limit of 2^30: it claims a size of " + size);
        }
        return size;
    }
}
