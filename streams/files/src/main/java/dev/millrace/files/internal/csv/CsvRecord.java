package dev.millrace.files.internal.csv;

import java.util.List;

/** A record near the start of a file, and the line that it starts on. */
record CsvRecord(long line, List<String> fields) {
    int width() {
        return fields.size();
    }

    String field(int position) {
        return fields.get(position);
    }
}
