package dev.millrace.files.internal.csv;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.files.FileSource;
import dev.millrace.files.internal.CsvOptions;
import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.text.RowCutter;
import dev.millrace.files.internal.text.TextInput;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How one CSV file is laid out, as found from its start.
 *
 * @param spaced whether a space follows each delimiter, which is then no part of the value
 * @param lastHeaderLine rows start after this line
 */
record CsvDialect(
        char delimiter, CsvOptions options, boolean spaced, long lastHeaderLine, Map<String, Integer> positions) {
    private static final Logger LOG = LoggerFactory.getLogger(FileSource.class);
    private static final int HEAD_CHARACTERS = 1 << 21;
    private static final int SAMPLE_RECORDS = 100;

    /** In order of preference when several fit alike. */
    private static final String DELIMITERS = "\t;,|";

    private static final Pattern EXCEL_HINT = Pattern.compile("\"?sep=(.)\"?\\R");

    static CsvDialect of(DataFile file, FileOptions options) {
        CsvOptions csv = options.csv();
        String head = head(file, options.encoding());
        Matcher hint = EXCEL_HINT.matcher(head);
        boolean hinted = hint.lookingAt();
        String candidates = csv.delimiter() != null
                ? csv.delimiter().toString()
                : hinted
                        ? hint.group(1)
                        : TextInput.contentExtensionOf(file.name()).equals("tsv") ? "\t" : DELIMITERS;
        int skipLines = Math.max(csv.skipLines() == null ? 0 : csv.skipLines(), hinted ? 1 : 0);
        boolean findTitle = csv.skipLines() == null && !Boolean.FALSE.equals(csv.header());
        boolean decimalCommas = Objects.equals(csv.decimalMark(), ',');
        char ifOneColumn = candidates.length() == 1 ? candidates.charAt(0) : decimalCommas ? ';' : ',';
        Sample best = candidates
                .chars()
                .mapToObj(delimiter -> Sample.of(head, (char) delimiter, csv, skipLines, findTitle))
                .filter(sample -> sample.fit() > 0
                        && !(decimalCommas && sample.delimiter == ',' && CsvTitles.hasValue(sample.fields())))
                .reduce((first, second) -> second.fit() > first.fit() ? second : first)
                .orElseGet(() -> Sample.of(head, ifOneColumn, csv, skipLines, false));
        if (best.header == best.records.size()) {
            throw new SourceException(
                    file.path()
                            + (head.lines().skip(skipLines).allMatch(line -> line.matches("[\\s,;|\"]*"))
                                    ? " is empty"
                                    : ": its first line is no CSV; check the quotes, or set quoted(false) if they are plain text"));
        }
        if (findTitle && CsvTitles.isInDoubt(best.records, best.header)) {
            throw noClearHeader(file);
        }

        if (best.records.subList(0, best.header).stream().anyMatch(record -> CsvTitles.filled(record) > 0)) {
            LOG.warn("{}: the text above line {} is taken for a title and left out", file.path(), best.line());
        }
        return best.dialect(file, csv);
    }

    private static SourceException noClearHeader(DataFile file) {
        return new SourceException(
                "%s: it is not clear which line is the header; set skipLines(...) to the number of lines above it, and delimiter(...) if there is only one column"
                        .formatted(file.path()));
    }

    List<String> names() {
        return List.copyOf(positions.keySet());
    }

    int positionOf(String name) {
        return requireNonNull(positions.get(name));
    }

    CsvFields splitter() {
        return new CsvFields(delimiter, options.quote(), options.backslashes(), spaced, positions.size());
    }

    /** Returns the first lines, of which the last may be cut off. */
    private static String head(DataFile file, Charset encoding) {
        try (Reader text = new InputStreamReader(TextInput.open(file, encoding, 0), UTF_8.newDecoder())) {
            StringBuilder head = new StringBuilder();
            char[] buffer = new char[1 << 13];
            long lines = 0;
            for (int read = text.read(buffer); read > 0; read = text.read(buffer)) {
                String piece = new String(buffer, 0, read);
                head.append(piece);
                lines += piece.lines().count() - 1;
                if (head.length() >= HEAD_CHARACTERS || lines > 10 * SAMPLE_RECORDS) {
                    break;
                }
            }
            if (!head.isEmpty() && head.charAt(0) == '\uFEFF') {
                head.deleteCharAt(0);
            }
            if (head.substring(0, Math.min(2, head.length())).contains("\0")) {
                throw TextInput.wrongEncoding(file, encoding);
            }
            return head.toString();
        } catch (IOException e) {
            throw TextInput.explain(file, encoding, e);
        }
    }

    /** The first records under one delimiter, and which of them is the header. */
    private record Sample(char delimiter, boolean spaced, List<CsvRecord> records, int header) {
        static Sample of(String head, char delimiter, CsvOptions csv, int skipLines, boolean findTitle) {
            Sample plain = of(head, delimiter, csv, false, skipLines, findTitle);
            List<String> fields = plain.header < plain.records.size() ? plain.fields() : List.of();
            boolean spaced = fields.size() > 1 && fields.stream().skip(1).allMatch(field -> field.startsWith(" "));
            return spaced ? of(head, delimiter, csv, true, skipLines, findTitle) : plain;
        }

        private static Sample of(
                String head, char delimiter, CsvOptions csv, boolean spaced, int skipLines, boolean findTitle) {
            List<CsvRecord> records = new ArrayList<>();
            byte[] text = head.getBytes(UTF_8);
            CsvFields fields = new CsvFields(delimiter, csv.quote(), csv.backslashes(), spaced, Integer.MAX_VALUE);
            for (int at = 0, line = 1; at < text.length && records.size() < SAMPLE_RECORDS; line += 1 + fields.breaks) {
                int end = fields.split(text, at, text.length);
                if (fields.fault == CsvFields.Fault.TEXT_AFTER_QUOTE) {
                    break;
                }
                if (line > skipLines) {
                    records.add(new CsvRecord(line, fields.strings()));
                }
                at = RowCutter.afterBreak(text, end, text.length);
            }
            int header = findTitle ? CsvTitles.headerOf(records) : 0;
            while (header < records.size() && CsvTitles.filled(records.get(header)) == 0) {
                header++;
            }
            return new Sample(delimiter, spaced, records, header);
        }

        List<String> fields() {
            return records.get(header).fields();
        }

        long line() {
            return records.get(header).line();
        }

        /** Returns how well the rows agree with the header, or 0 if this delimiter makes no table of them. */
        double fit() {
            if (header == records.size() || fields().size() < 2) {
                return 0;
            }
            List<CsvRecord> rows = records.stream()
                    .filter(record -> CsvTitles.filled(record) > 0)
                    .toList();
            long agreeing = rows.stream()
                    .filter(record -> record.width() == fields().size())
                    .count();
            // A header that is only found by skipping lines needs most rows on its side.
            return header > 0
                            && agreeing
                                    < 0.9
                                            * rows.stream()
                                                    .filter(row -> row.line() >= line())
                                                    .count()
                    ? 0
                    : (double) agreeing / rows.size();
        }

        CsvDialect dialect(DataFile file, CsvOptions csv) {
            List<String> cells =
                    new ArrayList<>(fields().stream().map(String::strip).toList());
            boolean named = csv.header() != null
                    ? csv.header()
                    : FirstRow.isHeader(file, records.subList(header, records.size()), csv.names());
            if (!named
                    && csv.header() == null
                    && records.subList(0, header).stream()
                            .anyMatch(above -> CsvTitles.filled(above) > 0
                                    && above.width() == cells.size()
                                    && !above.field(0).startsWith("#"))) {
                throw noClearHeader(file);
            }
            while (named && cells.get(cells.size() - 1).isEmpty() && !isFilled(cells.size() - 1)) {
                cells.remove(cells.size() - 1);
            }
            if (!csv.names().isEmpty() && csv.names().size() != cells.size()) {
                throw new SourceException("%s has %d columns, and columnNames(...) gives %d names"
                        .formatted(file.path(), cells.size(), csv.names().size()));
            }
            if (!named && csv.header() == null && csv.names().isEmpty()) {
                LOG.warn("{}: line {} is data, so the columns are column0, column1 and so on", file.path(), line());
            }
            return new CsvDialect(
                    delimiter,
                    csv,
                    spaced,
                    named ? line() : line() - 1,
                    names(
                            !csv.names().isEmpty()
                                    ? csv.names()
                                    : named ? cells : Collections.nCopies(cells.size(), "")));
        }

        private boolean isFilled(int column) {
            List<CsvRecord> rows = records.subList(header + 1, records.size());
            return rows.stream().allMatch(row -> row.width() > column || CsvTitles.filled(row) == 0)
                    && rows.stream()
                            .anyMatch(row ->
                                    row.width() > column && !row.field(column).isBlank());
        }

        private static Map<String, Integer> names(List<String> cells) {
            Set<String> written = Set.copyOf(cells);
            Map<String, Integer> names = new LinkedHashMap<>();

            for (String cell : cells) {
                String base = cell.isEmpty() ? "column" + names.size() : cell;
                String name = base;
                for (int copy = 2; (!name.equals(cell) && written.contains(name)) || names.containsKey(name); copy++) {
                    name = base + "_" + copy;
                }
                names.put(name, names.size());
            }
            return names;
        }
    }
}
