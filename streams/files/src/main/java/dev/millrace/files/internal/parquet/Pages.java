package dev.millrace.files.internal.parquet;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageType;
import org.jspecify.annotations.Nullable;

/** Goes through the pages of one column chunk, holding its dictionary and no more. */
final class Pages {
    /** Enough for any file whose row groups are so few that reading starts inside them. */
    private static final int MOST_COUNTED = 1 << 16;

    private final Source source;
    private final Node.Leaf leaf;
    private final ParquetFooter.ColumnChunk chunk;
    private long position;
    private long entriesLeft;
    private @Nullable StoredPage dictionary;

    /**
     * Where the pages of a row group come from.
     *
     * @param rowsBegun for pages of lists that have been read before, by their start: no header can be trusted to say it
     */
    record Source(PageInput input, SharedPages.OfGroup shared, Map<Long, Integer> rowsBegun) {}

    /** A data page that is being read. Holding {@code stored} keeps it there for other readers. */
    record Page(StoredPage stored, Levels levels, Values values) {}

    Pages(Source source, Node.Leaf leaf, ParquetFooter.ColumnChunk chunk) {
        this.source = source;
        this.leaf = leaf;
        this.chunk = chunk;
        position = chunk.start();
        entriesLeft = chunk.values();
    }

    /** Returns the next data page, or null after the last. */
    @Nullable
    StoredPage next() throws IOException {
        while (entriesLeft > 0) {
            StoredPage page = source.shared.get(position);
            if (page == null) {
                page = source.input.pageAt(position);
                source.shared.put(position, page);
            }
            position = page.end();
            if (page.type() == PageType.DICTIONARY_PAGE) {
                dictionary = page;
            } else if (page.type() != PageType.INDEX_PAGE) {
                if (page.entries() > entriesLeft) {
                    throw new DataException("a page is damaged: it has more values than its column");
                }
                entriesLeft -= page.entries();
                return page;
            }
        }
        return null;
    }

    /** Returns how many rows begin in a page, or -1 if that takes reading it. */
    int rowsIn(StoredPage page) {
        return leaf.maxRepetition() == 0 ? page.entries() : source.rowsBegun.getOrDefault(page.start, -1);
    }

    Page read(StoredPage page) throws IOException {
        StoredPage.Contents contents = page.contents(source.input, leaf, chunk);
        if (rowsIn(page) < 0 && source.rowsBegun.size() < MOST_COUNTED) {
            source.rowsBegun.put(page.start, contents.levels().rowsBegun());
        }
        ByteBuffer data = contents.values().duplicate().order(ByteOrder.LITTLE_ENDIAN);
        // A page of nulls may have no values at all, not even the header of their encoding.
        Encoding encoding = data.hasRemaining() ? contents.encoding() : Encoding.PLAIN;
        Values values = encoding == Encoding.PLAIN_DICTIONARY || encoding == Encoding.RLE_DICTIONARY
                ? new Values.Coded(
                        requireNonNull(dictionary, "a page has codes, and its column no dictionary")
                                .dictionary(source.input, leaf, chunk),
                        Runs.of(data, data.limit(), data.get()),
                        source.input.codes)
                : Values.of(encoding, leaf, data, page.entries());
        return new Page(page, contents.levels(), values);
    }

    /** Takes back a page whose last value has been read. */
    void release(Page page) {
        page.stored.release(source.input);
    }
}
