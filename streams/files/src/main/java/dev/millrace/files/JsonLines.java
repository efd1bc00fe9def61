package dev.millrace.files;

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
    private long line;
    private long row;
    private long readForLine;

    /** Rows of text, and the number of the line that each is on. */
    record Lines(long firstRow, List<String> texts, long[] numbers) {}

    JsonLines(DataFile file, Charset encoding) {
        this.file = file;
        this.encoding = encoding;
        try {
            reader = new BufferedReader(new FilterReader(TextInput.open(file, encoding)) {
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
            for (int characters = 0; characters < TextInput.BLOCK_CHARACTERS && texts.size() < numbers.length; ) {
                readForLine = 0;
                String text = reader.readLine();
                if (text == null) {
                    break;
                }
                if (++line == 1 && text.indexOf('\0') >= 0 && text.indexOf('\0') < 2) {
                    throw TextInput.wrongEncoding(file, encoding);
                }
                if (!text.isBlank()) {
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
