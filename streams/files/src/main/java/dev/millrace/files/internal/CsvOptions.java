package dev.millrace.files.internal;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a user has said about the layout of CSV files. A null setting is to be found out, and empty {@code names} are the file's own. */
public record CsvOptions(
        @Nullable Character delimiter,
        char quote,
        boolean backslashes,
        @Nullable Character decimalMark,
        @Nullable Boolean header,
        List<String> names,
        @Nullable Integer skipLines) {
    /** Returns the settings that decide which row has which offset, or nothing if none is set. */
    Optional<String> describeRows() {
        return header == null && skipLines == null && quote == '"' && !backslashes
                ? Optional.empty()
                : Optional.of("header " + header + ", skipLines " + skipLines + ", quoted " + (quote == '"')
                        + (backslashes ? ", backslashEscapes" : ""));
    }
}
