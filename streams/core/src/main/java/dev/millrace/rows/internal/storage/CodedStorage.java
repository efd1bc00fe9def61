package dev.millrace.rows.internal.storage;

import dev.millrace.rows.ColumnType;

/** Strings as their places in a dictionary that many chunks share. A missing row has {@link #MISSING}. */
public record CodedStorage(TextDictionary dictionary, int[] codes, boolean hasMissing) implements Storage {
    public static final int MISSING = -1;

    @Override
    public ColumnType type() {
        return ColumnType.STRING;
    }

    @Override
    public int size() {
        return codes.length;
    }

    @Override
    public boolean isMissing(int row) {
        return codes[row] == MISSING;
    }

    @Override
    public String value(int row) {
        return dictionary.string(codes[row]);
    }

    @Override
    public long bytes(int row) {
        return isMissing(row) ? TextStorage.LEAST_BYTES : dictionary.texts.bytes(codes[row]);
    }

    @Override
    public long bytesOfEach() {
        return dictionary.texts.bytesOfEach();
    }
}
