package dev.millrace.rows.internal.storage;

/** Gives each string a number that depends on nothing else. Coders that are equal give the same numbers. */
public interface TextCoder {
    int code(String text);

    int code(byte[] utf8, int from, int to);
}
