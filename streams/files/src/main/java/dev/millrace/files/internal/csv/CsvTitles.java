package dev.millrace.files.internal.csv;

import dev.millrace.rows.internal.text.Dates;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Tells a CSV file's header from the titles and comments above it. */
final class CsvTitles {
    private static final int MAX_TITLE_RECORDS = 20;
    private static final Pattern NUMBER = Pattern.compile("[-+]?[.,]?\\d[\\d.,]*([eE][-+]?\\d+)?");

    private CsvTitles() {}

    /** A title is lone cells and comments, or any rows that are narrower than the header and set off by a blank. */
    static int headerOf(List<CsvRecord> records) {
        int start = 0;
        long widestAbove = 0;
        for (int i = 0; i < Math.min(records.size(), MAX_TITLE_RECORDS); i++) {
            CsvRecord record = records.get(i);
            long filled = filled(record);
            // A header may leave its first name empty, as pandas does for an index.
            long width =
                    isComment(records, i) ? 0 : filled > 0 && record.field(0).isBlank() ? filled + 1 : filled;
            if (width > Math.max(1, widestAbove) && (widestAbove <= 1 || isSetOff(records, i))) {
                start = i;
            }
            widestAbove = Math.max(widestAbove, width);
        }
        return start;
    }

    /** Whether the lines above the header could be rows of one column, or the header itself could be a title. */
    static boolean isInDoubt(List<CsvRecord> records, int header) {
        int width = records.get(header).width();
        boolean bareTitle = !isSetOff(records, header)
                && IntStream.range(0, header)
                        .anyMatch(i -> filled(records.get(i)) > 0
                                && !isComment(records, i)
                                && records.get(i).width() < width);
        int next = header + 1;
        while (next < records.size() && filled(records.get(next)) == 0) {
            next++;
        }
        boolean secondHeader = next > header + 1
                && next + 1 < records.size()
                && headsValues(records, next)
                && filled(records.get(next + 1)) > 0;
        return secondHeader || (bareTitle && !headsValues(records, header));
    }

    static long filled(CsvRecord record) {
        return record.fields().stream().filter(field -> !field.isBlank()).count();
    }

    /** Whether a cell is a number or a date. */
    static boolean hasValue(List<String> cells) {
        return cells.stream()
                .map(String::strip)
                .anyMatch(cell -> NUMBER.matcher(cell).matches() || Dates.isDate(cell));
    }

    /** Whether the record is all names, with numbers or dates below them. */
    private static boolean headsValues(List<CsvRecord> records, int at) {
        CsvRecord names = records.get(at);
        return !hasValue(names.fields())
                && records.stream()
                        .skip(at + 1L)
                        .anyMatch(row -> IntStream.range(0, Math.min(row.width(), names.width()))
                                .anyMatch(column ->
                                        !names.field(column).isBlank() && hasValue(List.of(row.field(column)))));
    }

    /** NumPy writes its header as a comment, so one that is as wide as the table must have names below it. */
    private static boolean isComment(List<CsvRecord> records, int at) {
        CsvRecord record = records.get(at);
        int tableWidth =
                records.get(Math.min(records.size() - 1, MAX_TITLE_RECORDS)).width();
        return record.field(0).startsWith("#")
                && at + 1 < records.size()
                && (record.width() != tableWidth || (record.field(0).startsWith("# ") && headsValues(records, at + 1)));
    }

    private static boolean isSetOff(List<CsvRecord> records, int at) {
        return at > 0 && filled(records.get(at - 1)) == 0;
    }
}
