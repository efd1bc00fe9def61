package dev.millrace.files.internal.parquet;

import dev.millrace.rows.DataException;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.util.zip.CRC32;
import org.apache.commons.io.input.BoundedInputStream;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/** Goes through the pages of one column chunk, holding its dictionary and no more. */
final class Pages {
    /** The most bytes in a page, and the most entries. */
    private static final int MAX_SIZE = 1 << 30;

    private static final int HEADER_BUFFER = 256;

    private final SeekableByteChannel channel;
    private final Node.Leaf leaf;
    private final ParquetFooter.ColumnChunk chunk;
    private long position;
    private long entriesLeft;
    private @Nullable Object dictionary;

    /**
     * A data page.
     *
     * @param repetitions null if every entry begins a row
     * @param definitions null if every entry has a value
     */
    record Page(int entries, byte @Nullable [] repetitions, byte @Nullable [] definitions, Values values) {}

    /** A data page that has not been read. {@code rows} is -1 if its header does not tell. */
    record Unread(PageHeader header, long start, int entries, int rows) {}

    Pages(SeekableByteChannel channel, Node.Leaf leaf, ParquetFooter.ColumnChunk chunk) {
        this.channel = channel;
        this.leaf = leaf;
        this.chunk = chunk;
        position = chunk.start();
        entriesLeft = chunk.values();
    }

    /** Returns the bytes with some zeros after them. */
    static byte[] read(SeekableByteChannel channel, long from, int length, int padding) throws IOException {
        if (from < 0 || length > channel.size() - from) {
            throw new DataException("it is cut short or damaged: a part lies outside the file");
        }
        byte[] bytes = new byte[length + padding];
        channel.position(from);
        for (ByteBuffer buffer = ByteBuffer.wrap(bytes, 0, length); buffer.hasRemaining(); ) {
            if (channel.read(buffer) < 0) {
                throw new EOFException();
            }
        }
        return bytes;
    }

    /** Returns null after the last. */
    @Nullable
    Unread next() throws IOException {
        while (entriesLeft > 0) {
            BoundedInputStream in = BoundedInputStream.builder()
                    .setInputStream(
                            new BufferedInputStream(Channels.newInputStream(channel.position(position)), HEADER_BUFFER))
                    .get();
            PageHeader header = Util.readPageHeader(in);
            long start = position + in.getCount();
            position = start + checked(header.getCompressed_page_size());
            if (header.getType() == PageType.DICTIONARY_PAGE) {
                dictionary = new Plain(leaf, bodyOf(header, start, 0))
                        .next(checked(header.getDictionary_page_header().getNum_values()));
            } else if (header.getType() != PageType.INDEX_PAGE) {
                DataPageHeaderV2 newer =
                        header.getType() == PageType.DATA_PAGE_V2 ? header.getData_page_header_v2() : null;
                int entries = checked(
                        newer != null
                                ? newer.getNum_values()
                                : header.getData_page_header().getNum_values());
                if (entries > entriesLeft) {
                    throw new DataException("a page is damaged: it has more values than its column");
                }
                entriesLeft -= entries;
                return new Unread(header, start, entries, leaf.maxRepetition() == 0 ? entries : -1);
            }
        }
        return null;
    }

    Page read(Unread page) throws IOException {
        DataPageHeaderV2 newer =
                page.header.getType() == PageType.DATA_PAGE_V2 ? page.header.getData_page_header_v2() : null;
        ByteBuffer data;
        byte[] repetitions;
        byte[] definitions;
        if (newer != null) {
            int repetitionBytes = checked(newer.getRepetition_levels_byte_length());
            int definitionBytes = checked(newer.getDefinition_levels_byte_length());
            data = bodyOf(
                    page.header,
                    page.start,
                    newer.isIs_compressed()
                            ? repetitionBytes + definitionBytes
                            : page.header.getCompressed_page_size());
            repetitions = levels(data, repetitionBytes, page.entries, leaf.maxRepetition(), 0);
            definitions = levels(data, definitionBytes, page.entries, leaf.present(), leaf.present());
        } else {
            DataPageHeader older = page.header.getData_page_header();
            data = bodyOf(page.header, page.start, 0);
            repetitions = levels(data, older.getRepetition_level_encoding(), page.entries, ValuesType.REPETITION_LEVEL);
            definitions = levels(data, older.getDefinition_level_encoding(), page.entries, ValuesType.DEFINITION_LEVEL);
        }
        // A page of nulls may have no values at all, not even the header of their encoding.
        Encoding encoding = !data.hasRemaining()
                ? Encoding.PLAIN
                : newer != null
                        ? newer.getEncoding()
                        : page.header.getData_page_header().getEncoding();
        return new Page(
                page.entries, repetitions, definitions, Values.of(encoding, leaf, data, page.entries, dictionary));
    }

    /** The first {@code raw} bytes are not compressed. */
    private ByteBuffer bodyOf(PageHeader header, long start, int raw) throws IOException {
        int length = header.getCompressed_page_size();
        byte[] body = read(channel, start, length, Runs.PADDING);
        if (header.isSetCrc()) {
            CRC32 checksum = new CRC32();
            checksum.update(body, 0, length);
            if ((int) checksum.getValue() != header.getCrc()) {
                throw new DataException("a page is damaged: it does not fit its checksum");
            }
        }
        if (chunk.codec() != CompressionCodec.UNCOMPRESSED && raw != length) {
            int size = checked(header.getUncompressed_page_size());
            if (raw < 0 || raw > Math.min(length, size) || size > chunk.uncompressedBytes()) {
                throw new DataException("a page is damaged: its sizes disagree");
            }
            byte[] stored = body;
            body = new byte[size + Runs.PADDING];
            System.arraycopy(stored, 0, body, 0, raw);
            Codecs.decompress(chunk.codec(), stored, raw, length - raw, body, raw, size - raw);
            length = size;
        }
        return ByteBuffer.wrap(body, 0, length).order(ByteOrder.LITTLE_ENDIAN);
    }

    private byte @Nullable [] levels(ByteBuffer data, Encoding encoding, int entries, ValuesType kind)
            throws IOException {
        int highest = kind == ValuesType.REPETITION_LEVEL ? leaf.maxRepetition() : leaf.present();
        if (highest == 0 || encoding == Encoding.RLE) {
            return levels(
                    data,
                    highest == 0 ? 0 : checked(data.getInt()),
                    entries,
                    highest,
                    kind == ValuesType.REPETITION_LEVEL ? 0 : highest);
        }
        ValuesReader reader = Values.readerOf(encoding, leaf, kind);
        ByteBufferInputStream in = ByteBufferInputStream.wrap(data.slice());
        reader.initFromPage(entries, in);
        data.position(data.position() + (int) in.position());
        byte[] levels = new byte[entries];
        for (int i = 0; i < entries; i++) {
            levels[i] = (byte) reader.readInteger();
        }
        return levels;
    }

    private static byte @Nullable [] levels(ByteBuffer data, int length, int entries, int highest, int usual) {
        int end = data.position() + length;
        byte[] levels = highest == 0
                ? null
                : Runs.of(data, end, Integer.SIZE - Integer.numberOfLeadingZeros(highest))
                        .levels(entries, usual);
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
