package dev.millrace.files.internal.jsonl;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.text.Indexer;
import dev.millrace.files.internal.text.TextIndex;
import dev.millrace.files.internal.text.TextInput;
import java.io.BufferedReader;
import java.io.FilterReader;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Cuts a JSON Lines file into blocks of lines. Blank lines are no rows. */
final class JsonLines implements AutoCloseable {
    private final DataFile file;
    private final Charset encoding;
    private final BufferedReader reader;
    private final long end;
    private final @Nullable Indexer indexer;
    private long line;
    private long row;
    private long readForLine;

    /** Rows of text, and the number of the line that each is on. */
    record Lines(long firstRow, List<String> texts, long[] numbers) {
        long characters() {
            return texts.stream().mapToLong(String::length).sum();
        }
    }

    /** Reads from a row up to the row {@code end}. */
    JsonLines(DataFile file, Charset encoding, TextIndex.Start first, long end, @Nullable Indexer indexer) {
        line = first.line() - 1;
        row = first.row();
        this.end = end;
        this.indexer = indexer;
        this.file = file;
        this.encoding = encoding;
        try {
            reader = new BufferedReader(new FilterReader(TextInput.open(file, encoding, first.position(), indexer)) {
                @Override
                public int read(char[] buffer, int offset, int length) throws IOException {
                    if (readForLine > TextInput.MAX_ROW) {
                        throw TextInput.rowTooLong(file, line + 1);
                    }
                    readForLine += length;
                    return super.read(buffer, offset, length);
                }
            });
        } catch (IOException e) {
            throw TextInput.explain(file, encoding, e);
        }
    }

    /** Returns null after the last block. */
    @Nullable
    Lines next() {
        List<String> texts = new ArrayList<>();
        long[] numbers = new long[TextInput.BLOCK_ROWS];
        try {
            for (int characters = 0; !TextInput.fillsBlock(texts.size(), characters) && row + texts.size() < end; ) {
                readForLine = 0;
                String text = reader.readLine();
                if (text == null) {
                    break;
                }
                if (++line == 1 && text.indexOf('\0') >= 0 && text.indexOf('\0') < 2) {
                    throw TextInput.wrongEncoding(file, encoding);
                }
                if (!text.isBlank()) {
                    if (indexer != null) {
                        indexer.rowStarts(row + texts.size(), line);
                    }
                    numbers[texts.size()] = line;
                    texts.add(text);
                    characters += text.length();
                }
            }
        } catch (IOException e) {
            throw TextInput.explain(file, encoding, e);
        }
        row += texts.size();
        return texts.isEmpty() ? null : new Lines(row - texts.size(), texts, numbers);
    }

    @Override
    public void close() {
        try {
            reader.close();
        } catch (IOException e) {
            throw file.cannotRead(e);
        }
    }
}
