package dev.millrace.files.internal.text;

import dev.millrace.spi.SplitInfo;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/** How many rows a text file has, and where some of them start. */
public record TextIndex(long rows, NavigableMap<Long, Start> starts) {
    /** Where a row begins. Lines count from 1. */
    public record Start(long row, long line, long position) {
        public static final Start OF_FILE = new Start(0, 1, 0);
    }

    /** Returns the last known start at or before a row. */
    public static Start before(@Nullable TextIndex index, long row) {
        Map.Entry<Long, Start> start = index == null ? null : index.starts.floorEntry(row);
        return start == null ? Start.OF_FILE : start.getValue();
    }

    public SplitInfo addTo(SplitInfo split) {
        return split.withRows(rows).seekableAt(List.copyOf(starts.keySet()));
    }
}
