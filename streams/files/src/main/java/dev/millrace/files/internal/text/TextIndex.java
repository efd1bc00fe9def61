package dev.millrace.files.internal.text;

import java.util.NavigableMap;

/** How many rows a text file has, and where some of them start. */
public record TextIndex(long rows, NavigableMap<Long, Start> starts) {
    /** Where a row begins. Lines count from 1. */
    public record Start(long row, long line, long position) {
        public static final Start OF_FILE = new Start(0, 1, 0);
    }
}
